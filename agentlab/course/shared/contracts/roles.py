"""The mock planner, executor and critic. Each knows only what its request contains."""

import json
from typing import Any

from agentlab.core import Request
from agentlab.course.shared.contracts.requirements import judge
from agentlab.course.shared.contracts.search import find_clause
from agentlab.mock import Role, cannot


def planner(request: Request) -> str:
    material = material_of(request)
    contract = _texts(material, "contract")
    items = []
    for area in _texts(material, "policy"):
        clause = find_clause(area, contract)
        items.append({"policy_area": area, "contract_section_id": clause and clause.section_id})
    return json.dumps({"items": items}, ensure_ascii=False)


def executor(request: Request) -> str:
    material = material_of(request)
    area, requirement = requirement_in(material)
    clause = find_clause(area, _texts(material, "contract"))
    if clause is None:
        return comparison("missing", None, "The text I was sent has no such clause.")
    finding, why = judge(requirement, clause.quote)
    # The format has no word for "not judged", and only this one asks for a person's attention.
    return comparison(finding or "deviates", clause.quote, why)


def critic(request: Request) -> str:
    approved, reason = _criticise(material_of(request))
    return f"VERDICT: {'approve' if approved else 'reject'}\nREASON: {' '.join(reason.split())}"


def _criticise(material: dict[str, Any]) -> tuple[bool, str]:
    area, requirement = requirement_in(material)
    work = material.get("comparison")
    if not isinstance(work, dict):
        raise cannot('the request has no "comparison" to check. Use agentlab.builds.prompts.')
    finding, quote = work.get("finding"), work.get("quote")
    contract = _texts(material, "contract") if "contract" in material else None
    if finding == "missing":
        if clause := find_clause(area, contract or {}):
            return False, f"The clause is not missing: see section {clause.section_id}."
        return True, "I was shown no such clause."
    if not isinstance(quote, str) or not quote.strip():
        return False, "The finding has no quote to support it."
    words = " ".join(quote.split())
    if contract is not None and not any(words in " ".join(s.split()) for s in contract.values()):
        return False, "The quote is not in the contract. Quote it word for word."
    expected, why = judge(requirement, words)
    if expected is None:
        return False, why
    if finding != expected:
        return False, f"The finding should be {expected}. {why}"
    if contract is None:
        return True, "The finding follows from the quote."
    return True, "The quote is in the contract, and the finding follows from it."


def comparison(finding: str, quote: str | None, explanation: str) -> str:
    fields = {"finding": finding, "quote": quote, "explanation": explanation}
    return json.dumps(fields, ensure_ascii=False)


def material_of(request: Request) -> dict[str, Any]:
    """The JSON object in the latest user message that holds one."""
    for message in reversed(request.messages):
        if message.role == "user":
            try:
                material = json.loads(message.content)
            except (ValueError, RecursionError):
                continue
            if isinstance(material, dict):
                return material
    raise cannot("this role reads a user message in JSON, as agentlab.builds.prompts writes it.")


def requirement_in(material: dict[str, Any]) -> tuple[str, str]:
    policy = _texts(material, "policy")
    if len(policy) != 1:
        raise cannot(f"this role takes one policy area at a time, and was sent {len(policy)}.")
    return next(iter(policy.items()))


def _texts(material: dict[str, Any], key: str) -> dict[str, str]:
    texts = material.get(key)
    if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
        raise cannot(f'the request needs "{key}": an object that maps names to text.')
    return texts


ROLES: dict[str, Role] = {"mock-planner": planner, "mock-executor": executor, "mock-critic": critic}
