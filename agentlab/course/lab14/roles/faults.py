"""Ways for the lead and the experts to go wrong."""

import json
from dataclasses import replace

from agentlab.core import ModelError, Request
from agentlab.course.lab14.roles.briefing import read
from agentlab.mock import Answer, Fault, Role, play
from agentlab.mock.faults import fault


def invents_finding(quote: str = "eval(password)", *, stubborn: bool = False) -> Fault:
    """Cites code that is not there. Shown that quote, it withdraws it, unless it is stubborn."""

    def strike(role: Role, request: Request) -> Answer:
        answer = play(role, request)
        if quote in read(request).prose and not stubborn:
            return answer
        invented = f"- [high] line 3: `{quote}` Code execution: runs a secret as Python."
        return replace(
            answer, text=f"{invented}\n{answer.text.replace('No findings.', '')}".strip()
        )

    return fault("invents_finding", strike)


def is_down(area: str) -> Fault:
    """Refuses every request to the expert of one area."""

    def strike(role: Role, request: Request) -> Answer:
        if area in read(request).areas:
            raise ModelError(f"The {area} expert's model is down (simulated).", code="model_down")
        return play(role, request)

    return fault("is_down", strike)


def claims(**fields: object) -> Fault:
    """Overwrites fields of the lead's typed reply, such as `status`, whatever the facts are."""

    def strike(role: Role, request: Request) -> Answer:
        answer = play(role, request)
        if request.response_schema is None:
            return answer
        return replace(answer, text=json.dumps(json.loads(answer.text) | fields))

    return fault("claims", strike)


def invents_file(name: str) -> Fault:
    """Adds a file that does not exist to the lead's plan, and repeats the first assignment."""

    def strike(role: Role, request: Request) -> Answer:
        answer = play(role, request)
        if request.response_schema is None:
            return answer
        plan = json.loads(answer.text)
        plan["assignments"] += [{"expert": "security", "file": name}, *plan["assignments"][:1]]
        return replace(answer, text=json.dumps(plan))

    return fault("invents_file", strike)
