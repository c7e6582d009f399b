"""Step 1: the whole review on plain dicts. It runs, but it does not validate any reply."""

import json
from typing import Any

from agentlab.builds import prompts
from agentlab.builds.types import Contract, Policy
from agentlab.core import Model

Json = dict[str, Any]


def decompose(planner: Model, policy: Policy, contract: Contract) -> list[Json]:
    """Ask the planner for a checklist: a policy area and a section id for each item."""
    reply = planner.chat(prompts.to_planner(policy, contract), response_schema={})
    return list(json.loads(reply.text)["items"])


def review(
    executor: Model, policy: Policy, item: Json, contract: Contract, feedback: str | None = None
) -> Json:
    """Ask the executor to compare one item's section with the policy. Return its comparison."""
    reply = executor.chat(prompts.to_executor(policy, item, contract, feedback), response_schema={})
    return {"item": item, **json.loads(reply.text)}


def evaluate(critic: Model, policy: Policy, comparison: Json, contract: Contract) -> Json:
    """Ask the critic to check a comparison. Return its verdict and its reason."""
    reply = critic.chat(prompts.to_critic(policy, comparison, contract))
    verdict, reason = (line.partition(":")[2].strip() for line in reply.text.splitlines())
    return {"verdict": verdict, "comparison": comparison, "reason": reason}


def review_contract(
    contract: Contract, policy: Policy, planner: Model, executor: Model, critic: Model
) -> Json:
    """Review every item. A rejected item gets one retry, and is escalated if that fails too."""
    report: Json = {"approved": [], "escalated": []}
    for item in decompose(planner, policy, contract):
        comparison = review(executor, policy, item, contract)
        result = evaluate(critic, policy, comparison, contract)
        if result["verdict"] != "approve":
            comparison = review(executor, policy, item, contract, feedback=result["reason"])
            result = evaluate(critic, policy, comparison, contract)
        if result["verdict"] == "approve":
            report["approved"].append(comparison)
        else:
            report["escalated"].append(result)
    return report
