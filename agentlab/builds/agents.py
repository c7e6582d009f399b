"""The three agents. Each is a prompt, a model call and a parser."""

from dataclasses import asdict, dataclass
from typing import NamedTuple

from agentlab.builds import prompts
from agentlab.builds.parsing import UNREADABLE, parse_comparison, parse_plan, parse_review
from agentlab.builds.types import (
    ChecklistItem,
    Comparison,
    Contract,
    Policy,
    Report,
    ReviewResult,
    Verdict,
)
from agentlab.core import Model


@dataclass(frozen=True)
class Planner:
    """The agent that splits the review into a checklist."""

    model: Model
    policy: Policy

    def decompose(self, contract: Contract) -> list[ChecklistItem]:
        """Return one item for each policy area, with the section that deals with that area."""
        reply = self.model.chat(prompts.to_planner(self.policy, contract), response_schema={})
        return parse_plan(reply.text, self.policy)


@dataclass(frozen=True)
class Executor:
    """The agent that compares one section of the contract with one area of the policy."""

    model: Model
    policy: Policy

    def review(
        self, item: ChecklistItem, contract: Contract, feedback: str | None = None
    ) -> Comparison:
        """Review one item. On a retry, `feedback` is the critic's reason for rejecting it."""
        prompt = prompts.to_executor(self.policy, asdict(item), contract, feedback)
        return parse_comparison(self.model.chat(prompt, response_schema={}).text, item)


@dataclass(frozen=True)
class Critic:
    """The agent that checks the executor's work against the contract."""

    model: Model
    policy: Policy

    def evaluate(self, comparison: Comparison, contract: Contract) -> ReviewResult:
        """Approve or reject the comparison. A reply that cannot be read counts as a rejection."""
        if comparison.explanation == UNREADABLE:
            return ReviewResult(Verdict.REJECT, comparison, UNREADABLE)
        reply = self.model.chat(prompts.to_critic(self.policy, asdict(comparison), contract))
        try:
            return parse_review(reply.text, comparison)
        except ValueError as error:
            return ReviewResult(Verdict.REJECT, comparison, f"Unreadable verdict: {error}.")


class Team(NamedTuple):
    """The three agents. Pass them all at once with review_contract(contract, *team)."""

    planner: Planner
    executor: Executor
    critic: Critic


def hire(policy: Policy, planner: Model, executor: Model, critic: Model) -> Team:
    """Make a planner, an executor and a critic from three models and a policy."""
    return Team(Planner(planner, policy), Executor(executor, policy), Critic(critic, policy))


def synthesize_report(approved: list[Comparison], escalated: list[ReviewResult]) -> Report:
    """Make the final report. This needs no judgement, so it uses no model."""
    return Report(list(approved), list(escalated))
