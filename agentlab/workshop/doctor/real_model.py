"""What the real model can do, and so which labs' demonstrations it can run."""

import json
import secrets
from collections.abc import Iterator

from agentlab.core import Model, ModelError, Tool, ToolError, tool_result, user
from agentlab.course import catalog
from agentlab.providers import real_model
from agentlab.support.schemas import schema_problems
from agentlab.workshop.doctor.finding import Finding

TOOLS, SCHEMA = "tool calls", "JSON"  # as a lab's `model_needs` names them
TRIP = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "nights": {"type": "integer"}},
    "required": ["city", "nights"],
    "additionalProperties": False,
}


def abilities() -> Iterator[Finding]:
    """A model that gives no text is a fault. One that lacks an ability can still run some labs."""
    if (model := real_model()) is None:
        yield Finding("ok", "The labs use the mock model, which needs no key and no network.")
        return
    if not model.ask("Say OK.").strip():
        yield Finding("fault", f"{model.name} replied with no text. Choose another model.")
        return
    yield Finding("ok", f"{model.name} answered. Demonstrations use it; checks use the mock.")
    too_hard: set[str] = set()
    for ability, trial in {TOOLS: _use_a_tool, SCHEMA: _fill_a_schema}.items():
        try:
            trial(model)
        except (ModelError, ToolError) as error:
            too_hard |= {lab.id for lab in catalog.outlines() if ability in lab.model_needs}
            yield Finding("note", f"The test of {ability} failed. {error}")
        else:
            yield Finding("ok", f"The test of {ability} passed.")
    if too_hard:
        able = ", ".join(sorted(set(catalog.LABS) - too_hard))
        advice = f"not those of {', '.join(sorted(too_hard))}. Unset AGENTLAB_MODEL for these."
        yield Finding("note", f"It can run the demonstrations of labs {able}, but {advice}")
    else:
        yield Finding("ok", "It can run the demonstrations of every lab.")


def _use_a_tool(model: Model) -> None:
    code = str(1000 + secrets.randbelow(9000))  # so that only the tool's result can tell it
    city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    lookup = Tool("office_door_code", "Get the door code of the office in a city.", city, str)
    messages = [user("What is the door code of the office in Oslo?")]
    said = model.chat(messages, tools=[lookup]).message
    if not said.tool_calls:
        raise ModelError(f"It called no tool, and said: {said.content[:100]!r}")
    lookup.validate(said.tool_calls[0].arguments)
    messages += [said, *(tool_result(call, f"The code is {code}.") for call in said.tool_calls)]
    if code not in (answer := model.chat(messages, tools=[lookup])).text:
        raise ModelError(f"It did not use the tool's result: {str(answer.message)[:100]!r}")


def _fill_a_schema(model: Model) -> None:
    text = model.ask("I stay 3 nights in Lima. Give the city and the nights.", response_schema=TRIP)
    try:
        problems = schema_problems(TRIP, json.loads(text))
    except ValueError:
        problems = ["it is not JSON"]
    if problems:
        raise ModelError(f"The reply {text[:100]!r} does not fit: {'; '.join(problems)}.")
