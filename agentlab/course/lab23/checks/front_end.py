"""What lab 23's checks try an answer with. They read bytes, as any other client would."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from agentlab.checking import Case
from agentlab.checking.case import show
from agentlab.core import ToolCall
from agentlab.course.lab23.parts.chat import Chat
from agentlab.course.lab23.parts.screen import Json, Screen, StreamError

MOST_EVENTS = 200
WORDS = ("Soil", " dry", " 18°C", " figs", "\n\n", " vents", " open", " at", " noon", ' "now"')


def some_words(case: Case, count: int = 3) -> list[str]:
    return case.rng.sample(WORDS, count)


def some_call(case: Case) -> ToolCall:
    name, number = case.rng.choice(["water", "feed", "mist"]), case.rng.randrange(10**6)
    return ToolCall(f"call_{number}", name, f'{{"litres": {case.rng.randint(2, 99)}}}')


def play(case: Case, screen: Screen, events: Any) -> list[str]:
    """Put an answer's events on `screen` as one run, each as it comes. Return their types."""
    from ag_ui.core import BaseEvent, RunFinishedEvent, RunStartedEvent
    from ag_ui.encoder import EventEncoder

    case.require(isinstance(events, Iterable), f"It should yield events. It gave {show(events)}.")

    def run() -> Iterator[BaseEvent]:
        yield RunStartedEvent(thread_id="t", run_id="r")
        for event in islice(events, MOST_EVENTS):
            case.expect_type(event, BaseEvent, "Something that it yielded")
            yield event
        yield RunFinishedEvent(thread_id="t", run_id="r")

    chunks = (EventEncoder().encode(event).encode() for event in run())
    try:
        return [event["type"] for event in screen.follow(chunks)][1:-1]
    except StreamError as error:
        case.fail(f"The client refused the events (RUN_STARTED counts as event 1). {error}")


def shown(screen: Screen) -> list[Any]:
    """The screen's messages, as text and ToolCalls."""
    return [
        ToolCall(m["toolCalls"][0]["id"], **m["toolCalls"][0]["function"])
        if "toolCalls" in m
        else m["content"]
        for m in screen.messages
    ]


def text_events(words: Iterable[str], message_id: str = "m") -> Iterator[Any]:
    from ag_ui.core import TextMessageContentEvent, TextMessageEndEvent, TextMessageStartEvent

    yield TextMessageStartEvent(message_id=message_id)
    for word in words:
        yield TextMessageContentEvent(message_id=message_id, delta=word)
    yield TextMessageEndEvent(message_id=message_id)


class ServedApp:
    """The app that an answer builds for `agent`. It records exceptions that a server would hide."""

    def __init__(self, answer: Any, case: Case, agent: Callable[[Any], Iterator[Any]]) -> None:
        from starlette.applications import Starlette

        self.case, self.crash = case, ""
        self.app = case.call(answer, agent)
        case.expect_type(self.app, Starlette)
        self.chat = Chat(self, seconds=20)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await self.app(scope, receive, send)
        except Exception as error:
            self.crash = f" Your app raised {show(error)}."
            raise

    def ending(self, text: str, expected: str) -> Json:
        """Run once, require a valid stream that ends as expected, and return its last event."""
        self.chat.say(text)
        screen = self.chat.screen
        last = screen.events[-1] if screen.events else {}
        if screen.error and screen.error != f"The agent reports: {last.get('message')}":
            self.case.fail(screen.error + self.crash)
        self.case.expect(last["type"], expected, f"The last event is wrong. {screen.error}".strip())
        return last


class ApprovalsClient:
    """Uses an answer's `Approvals`, which is given a tool that records its calls."""

    def __init__(self, answer: Any, case: Case) -> None:
        self.case, self.thread = case, f"thread-{case.rng.randrange(10**6)}"
        self.execute = case.spy("execute", lambda call: f"Did {call.id}.")
        self.message_ids: set[str] = set()
        self.approvals = case.call(answer, self.execute)
        case.require(hasattr(self.approvals, "settle"), "It should have `ask` and `settle`.")

    def ask(self, call: ToolCall, thread: str = "") -> Any:
        from ag_ui.core import Interrupt

        interrupt = self.case.call(self.approvals.ask, thread or self.thread, call)
        self.case.expect_type(interrupt, Interrupt, "What `ask` returns")
        return interrupt

    def request(self, resume: list[Json] | None, thread: str = "") -> Any:
        from ag_ui.core import RunAgentInput

        body = {"threadId": thread or self.thread, "runId": "r", "messages": [], "resume": resume}
        return RunAgentInput.model_validate(body)

    def settle(self, resume: list[Json] | None, thread: str = "") -> dict[str, Any]:
        """The content of each result, by the id of its call."""
        from ag_ui.core import ToolCallResultEvent

        results = self.case.call(self.approvals.settle, self.request(resume, thread))
        self.case.expect_type(results, list, "What `settle` returns")
        for result in results:
            self.case.expect_type(result, ToolCallResultEvent, "A result")
            is_new = result.message_id not in self.message_ids
            self.case.require(is_new, f"The message id {result.message_id!r} was used before.")
            self.message_ids.add(result.message_id)
        return {result.tool_call_id: result.content for result in results}


def resolved(interrupt_id: str, approved: object = True) -> Json:
    return {"interruptId": interrupt_id, "status": "resolved", "payload": {"approved": approved}}
