"""The mock models of the reference system. Each knows only what its request contains."""

import json
import re
from dataclasses import replace

from agentlab.apps.reference.fleet import Cast
from agentlab.core import Model, Request, user
from agentlab.course.shared.contracts import roles as contracts
from agentlab.mock import Mock, Role, cannot
from agentlab.mock.serving import endpoint
from agentlab.mock.sharing import calls_added_tools

EXECUTOR, REPORTER, JUDGE = "mock-crew-executor", "mock-review-reporter", "mock-note-judge"
HEADINGS = {"deviates": "Deviates", "missing": "Missing", "escalated": "Escalated to you"}
JUDGED = re.compile(r"(?s)(?>.*?\nInput:\n)(?>(\[.*?\]) \n\nActual Output:\n)(.*)\nParameters:")


def crew_executor(request: Request) -> str:
    """`mock-executor`, for a job that CrewAI has wrapped in words of its own."""
    for message in reversed(request.messages):
        if message.role == "user" and (start := message.content.find("{")) >= 0:
            try:
                _, end = json.JSONDecoder().raw_decode(message.content, start)
            except ValueError:
                continue
            return contracts.executor(replace(request, messages=[user(message.content[start:end])]))
    raise cannot("the task must hold a job in JSON, as agentlab.builds.prompts writes it.")


def reporter(request: Request) -> str:
    outcomes = contracts.material_of(request).get("outcomes")
    if not isinstance(outcomes, dict):
        raise cannot('the request needs "outcomes": an object from policy area to outcome.')
    if not all(outcome in ("meets", *HEADINGS) for outcome in outcomes.values()):
        raise cannot(f"each outcome must be one of: meets, {', '.join(HEADINGS)}.")
    met = list(outcomes.values()).count("meets")
    sentences = [f"The contract meets the policy in {met} of {len(outcomes)} areas."]
    for outcome, heading in HEADINGS.items():
        if areas := [area for area in outcomes if outcomes[area] == outcome]:
            sentences.append(f"{heading}: {', '.join(areas)}.")
    return " ".join(sentences)


def note_judge(request: Request) -> str:
    """Answer G-Eval's prompt by counting the input's areas that the output names."""
    case = JUDGED.match(request.text)
    if not case:
        raise cannot("this role reads G-Eval's prompt, with a JSON list of areas as the input.")
    areas = json.loads(case[1])
    left_out = [area for area in areas if area.casefold() not in case[2].casefold()]
    if not left_out:
        return json.dumps({"score": 10, "reason": "It names every area that needs attention."})
    score = 10 * (len(areas) - len(left_out)) // len(areas)
    return json.dumps({"score": score, "reason": f"It leaves out {', '.join(left_out)}."})


ROLES: dict[str, Role] = contracts.ROLES | {
    EXECUTOR: calls_added_tools(crew_executor),
    REPORTER: reporter,
    JUDGE: note_judge,
}


def cast_from(mock: Mock, real: Model | None = None) -> Cast:
    """The mock in every part, or the real model if there is one."""
    names = ("mock-planner", EXECUTOR, "mock-critic", REPORTER, JUDGE)
    planner, executor, critic, reporter, judge = (real or mock.model(name) for name in names)
    return Cast(planner, endpoint(executor), endpoint(critic), reporter, judge)
