"""What each agent is told. An agent knows what is in its prompt, and nothing else."""

import json
from typing import Any

from agentlab.builds.types import Contract, Policy
from agentlab.core import Message, system, user

PLANNER = """You plan a contract review. For each area of the policy, name the one section of
the contract that deals with it, or null if none does. Reply with JSON alone:
{"items": [{"policy_area": "...", "contract_section_id": "..."}]}"""

EXECUTOR = """You compare a contract with one area of a policy. Quote the clause word for word and
say whether it meets the policy or deviates from it. If there is no such clause, it is missing and
the quote is null. Act on any feedback. Reply with JSON alone:
{"finding": "meets, deviates or missing", "quote": "...", "explanation": "..."}"""

CRITIC = """You check a colleague's comparison of a contract with a policy. Reject it if the quote
is not in the contract word for word, or if the finding does not follow. Reply in two lines:
VERDICT: approve or reject
REASON: one sentence"""


def to_planner(policy: Policy, contract: Contract) -> list[Message]:
    """Return the planner's messages. It sees the whole policy and the whole contract."""
    return _prompt(PLANNER, policy=policy, contract=contract)


def to_executor(
    policy: Policy, item: dict[str, Any], contract: Contract, feedback: str | None
) -> list[Message]:
    """Return the executor's messages: one policy area, the planned section and any feedback."""
    extra = {"feedback": feedback} if feedback else {}
    return _prompt(EXECUTOR, policy=_area(policy, item), contract=_section(contract, item), **extra)


def to_critic(policy: Policy, comparison: dict[str, Any], contract: Contract) -> list[Message]:
    """Return the critic's messages: one policy area, the comparison and the planned section."""
    item = comparison["item"]
    evidence = {"contract": _section(contract, item)} if contract else {}
    return _prompt(CRITIC, policy=_area(policy, item), comparison=comparison, **evidence)


def _area(policy: Policy, item: dict[str, Any]) -> Policy:
    return {item["policy_area"]: policy[item["policy_area"]]}


def _section(contract: Contract, item: dict[str, Any]) -> Contract:
    """Only the planned section is sent. That saves tokens, but relies on a correct plan."""
    section_id = item["contract_section_id"]
    return {section_id: contract[section_id]} if section_id in contract else {}


def _prompt(instructions: str, **material: object) -> list[Message]:
    # As JSON, no text in a contract can pose as another part of the prompt.
    content = json.dumps(material, indent=1, ensure_ascii=False)
    return [system(instructions), user(content, name="orchestrator")]
