"""Step 2: the same loop on dataclasses, where a misspelt field name raises an error."""

from agentlab.builds.agents import Critic, Executor, Planner, synthesize_report
from agentlab.builds.types import Contract, Report, Verdict


def review_contract(
    contract: Contract, planner: Planner, executor: Executor, critic: Critic, max_retries: int = 1
) -> Report:
    """Review every item of the plan, in order, and return the report.

        planner.decompose(contract)                    -> list of ChecklistItem
        executor.review(item, contract, feedback=None) -> Comparison
        critic.evaluate(comparison, contract)          -> ReviewResult
        synthesize_report(approved, escalated)         -> Report

    Plan once. The critic sees every comparison, with the contract.
    - Approved: add the comparison to `approved`.
    - Rejected: ask the executor again, with the critic's latest reason as `feedback`.
      Each item gets at most `max_retries` retries. Its first attempt has no feedback.
    - Rejected with no retry left: add that last ReviewResult to `escalated`, and continue.
    """
    approved, escalated = [], []
    for item in planner.decompose(contract):
        feedback = None
        for _attempt in range(1 + max_retries):
            comparison = executor.review(item, contract, feedback=feedback)
            result = critic.evaluate(comparison, contract)
            if result.verdict is Verdict.APPROVE:
                approved.append(comparison)
                break
            feedback = result.reason
        else:  # no break: every attempt was rejected
            escalated.append(result)
    return synthesize_report(approved, escalated)
