"""The campsite's booking agent: three tools, a loop, and two errands with known routes."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from agentlab.apps.observing import SpanRecord, receiving, tracing
from agentlab.core import (
    Message,
    Model,
    Reply,
    Tool,
    ToolCall,
    ToolError,
    system,
    tool_result,
    user,
)

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

PROMPT = "You move bookings for a campsite."
FULL_DAYS = {"14 July", "15 July"}
MOST_TURNS = 8

Calls = list[tuple[str, dict[str, Any]]]


@dataclass(frozen=True)
class Errand:
    """A request, and what a good run would say and do."""

    question: str
    expected_answer: str
    expected_calls: Calls

    @property
    def route(self) -> list[str]:
        return [name for name, _ in self.expected_calls]


@dataclass
class DeskRun:
    """What the agent said and did on one errand."""

    errand: Errand
    answer: str = ""
    calls: Calls = field(default_factory=list)
    trace_id: str = ""
    spans: list[SpanRecord] = field(default_factory=list, repr=False)


def errand(booking: str, day: str) -> Errand:
    question = f"Please move booking {booking} to {day}."
    looks: Calls = [("find_booking", {"booking": booking}), ("check_day", {"day": day})]
    if day in FULL_DAYS:
        return Errand(question, f"Sorry, {day} is full, so nothing has changed.", looks)
    move = ("move_booking", {"booking": booking, "day": day})
    return Errand(question, f"Booking {booking} is moved to {day}.", [*looks, move])


ERRANDS = {"free day": errand("B-104", "12 July"), "full day": errand("B-207", "14 July")}


def _tool(name: str, description: str, function: Callable[..., str], *names: str) -> Tool:
    properties = {argument: {"type": "string"} for argument in names}
    schema = {"type": "object", "properties": properties, "required": list(names)}
    return Tool(name, description, schema | {"additionalProperties": False}, function)


TOOLS = [
    _tool("find_booking", "Look a booking up.", lambda booking: f"{booking}: one tent", "booking"),
    _tool(
        "check_day",
        "Say whether a day, such as '3 May', is free or full.",
        lambda day: "full" if day in FULL_DAYS else "free",
        "day",
    ),
    _tool("move_booking", "Move a booking to a day.", lambda **_: "moved", "booking", "day"),
]


def _untraced(tracer: "Tracer", model: Model, messages: list[Message], **options: Any) -> Reply:
    return model.chat(messages, **options)


def run_desk(
    model: Model,
    errand: Errand,
    prompt: str = PROMPT,
    tracer: "Tracer | None" = None,
    chat: Callable[..., Reply] = _untraced,
) -> DeskRun:
    """Lab 02's tool loop, at temperature 1, with a span for the run and one for each tool."""
    from opentelemetry.trace import NoOpTracer

    tracer = tracer or NoOpTracer()
    messages = [system(prompt), user(errand.question)]
    facts = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "desk"}
    with tracer.start_as_current_span("invoke_agent desk", attributes=facts) as span:
        run = DeskRun(errand, trace_id=f"{span.get_span_context().trace_id:032x}")
        for _ in range(MOST_TURNS):
            said = chat(tracer, model, messages, tools=TOOLS, temperature=1.0).message
            if not said.tool_calls:
                run.answer = said.content
                break
            messages += [said, *(tool_result(c, _use(c, run, tracer)) for c in said.tool_calls)]
    run.answer = run.answer or "(no answer)"
    return run


def _use(call: ToolCall, run: DeskRun, tracer: "Tracer") -> str:
    facts = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.name,
        "gen_ai.tool.call.arguments": call.arguments,
    }
    try:
        with tracer.start_as_current_span(f"execute_tool {call.name}", attributes=facts):
            tool = next((tool for tool in TOOLS if tool.name == call.name), None)
            if tool is None:
                raise ToolError(f"There is no tool {call.name}.")
            result = str(tool.run(call.arguments))
    except ToolError as error:
        return str(error)
    run.calls.append((call.name, json.loads(call.arguments)))
    return result


def traced_runs(models: Iterable[Model], errand: Errand) -> list[DeskRun]:
    """One run for each model, with the spans that the Langfuse SDK sent to a local receiver."""
    with receiving() as receiver, tracing("campsite", receiver.url, local_only=True) as traced:
        runs = [run_desk(model, errand, tracer=traced.tracer) for model in models]
    for run in runs:
        run.spans = [span for span in receiver.spans if span.trace_id == run.trace_id]
    return runs
