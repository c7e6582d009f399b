"""Two ways for a contract review to go wrong, for use as mock.model(name, fault)."""

import json
from dataclasses import replace

from agentlab.core import Request
from agentlab.course.shared.contracts.requirements import wording_that_meets
from agentlab.course.shared.contracts.roles import comparison, material_of, requirement_in
from agentlab.mock import Answer, Fault, Role, play


def invents_quote(area: str | None = None, *, stubborn: bool = False) -> Fault:
    """The executor makes up a clause that meets the policy, for one area or for all.

    It corrects itself when it gets feedback, unless it is stubborn.
    """

    def fault(role: Role) -> Role:
        def inventing(request: Request) -> Answer | str:
            material = material_of(request)
            asked, requirement = requirement_in(material)
            if area not in (None, asked) or (material.get("feedback") and not stubborn):
                return role(request)
            quote = wording_that_meets(asked, requirement)
            return comparison("meets", quote, "The clause gives what the policy requires.")

        return inventing

    return fault


def misnumbers_sections() -> Fault:
    """The planner names the section next to the right one, as if it had read an older draft."""

    def fault(role: Role) -> Role:
        def misnumbering(request: Request) -> Answer:
            answer = play(role, request)
            ids = list(material_of(request)["contract"])
            # Each becomes the one before it. The first has none, so it becomes the second.
            neighbour = dict(zip(ids, ids[1:2] + ids[:-1], strict=False))
            plan = json.loads(answer.text)
            for item in plan["items"]:
                item["contract_section_id"] = neighbour.get(item["contract_section_id"])
            return replace(answer, text=json.dumps(plan, ensure_ascii=False))

        return misnumbering

    return fault
