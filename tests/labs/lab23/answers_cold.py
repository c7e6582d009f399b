"""Answers written from the learner's notebook alone."""

import json
from copy import deepcopy
from itertools import groupby
from uuid import uuid4

from ag_ui.core import (
    Interrupt,
    RunAgentInput,
    RunErrorEvent,
    RunFinishedEvent,
    RunFinishedInterruptOutcome,
    RunStartedEvent,
    StateDeltaEvent,
    StateSnapshotEvent,
    TextMessageContentEvent,
    TextMessageEndEvent,
    TextMessageStartEvent,
    ToolCallArgsEvent,
    ToolCallEndEvent,
    ToolCallResultEvent,
    ToolCallStartEvent,
)
from ag_ui.encoder import EventEncoder
from jsonpatch import make_patch
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from agentlab.course.lab23.parts.greenhouse import Refusal
from agentlab.workshop.authoring.samples import right, wrong


@right("reply_events")
def first_reply(pieces):
    open_id = None
    for piece in pieces:
        if isinstance(piece, str):
            if open_id is None:
                open_id = uuid4().hex
                yield TextMessageStartEvent(message_id=open_id)
            yield TextMessageContentEvent(message_id=open_id, delta=piece)
        else:
            if open_id:
                yield TextMessageEndEvent(message_id=open_id)
                open_id = None
            yield ToolCallStartEvent(tool_call_id=piece.id, tool_call_name=piece.name)
            yield ToolCallArgsEvent(tool_call_id=piece.id, delta=piece.arguments)
            yield ToolCallEndEvent(tool_call_id=piece.id)
    if open_id:
        yield TextMessageEndEvent(message_id=open_id)


@right("reply_events")
def grouped(pieces):
    for kind, group in groupby(pieces, type):
        if kind is str:
            name = str(uuid4())
            yield TextMessageStartEvent(message_id=name, role="assistant")
            yield from (TextMessageContentEvent(message_id=name, delta=text) for text in group)
            yield TextMessageEndEvent(message_id=name)
        else:
            for call in group:
                yield ToolCallStartEvent(tool_call_id=call.id, tool_call_name=call.name)
                yield ToolCallArgsEvent(tool_call_id=call.id, delta=call.arguments)
                yield ToolCallEndEvent(tool_call_id=call.id)


@wrong("reply_events", fails="frames_tool_calls")
def arguments_dumped_again(pieces):
    for event in first_reply(pieces):
        if isinstance(event, ToolCallArgsEvent):
            event.delta = json.dumps(event.delta)
        yield event


@wrong("reply_events", fails="streams_text")
def a_message_for_each_word(pieces):
    for piece in pieces:
        yield from first_reply([piece])


def app_of(events):
    async def endpoint(request):
        try:
            run = RunAgentInput.model_validate_json(await request.body())
        except ValidationError:
            return Response(status_code=400)
        return StreamingResponse(
            map(EventEncoder().encode, events(run)), media_type="text/event-stream"
        )

    return Starlette(routes=[Route("/", endpoint, methods=["POST"])])


@right("agent_app")
def first_app(agent):
    def events(run):
        yield RunStartedEvent(thread_id=run.thread_id, run_id=run.run_id)
        interrupts = []
        try:
            for event in agent(run):
                if isinstance(event, Interrupt):
                    interrupts.append(event)
                else:
                    yield event
        except Refusal as error:
            yield RunErrorEvent(message=str(error))
        except Exception:
            yield RunErrorEvent(message="Something went wrong.")
        else:
            outcome = RunFinishedInterruptOutcome(interrupts=interrupts) if interrupts else None
            yield RunFinishedEvent(thread_id=run.thread_id, run_id=run.run_id, outcome=outcome)

    return app_of(events)


@right("agent_app")
def async_all_through(agent):
    async def endpoint(request):
        try:
            run = RunAgentInput(**await request.json())
        except (ValueError, TypeError):
            return Response(status_code=400)
        ids, encode = {"thread_id": run.thread_id, "run_id": run.run_id}, EventEncoder().encode

        async def lines():
            yield encode(RunStartedEvent(**ids))
            held = []
            try:
                for event in agent(run):
                    if type(event) is Interrupt:
                        held.append(event)
                        continue
                    yield encode(event)
                extra = {"outcome": RunFinishedInterruptOutcome(interrupts=held)} if held else {}
                yield encode(RunFinishedEvent(**ids, **extra))
            except Exception as error:
                yield encode(
                    RunErrorEvent(message=str(error) if isinstance(error, Refusal) else "Sorry.")
                )

        return StreamingResponse(lines(), media_type="text/event-stream")

    return Starlette(routes=[Route("/", endpoint, methods=["POST"])])


@wrong("agent_app", fails="reports_failure")
def finishes_after_an_error(agent):
    def events(run):
        yield RunStartedEvent(thread_id=run.thread_id, run_id=run.run_id)
        held = []
        try:
            for event in agent(run):
                if isinstance(event, Interrupt):
                    held.append(event)
                else:
                    yield event
        except Exception as error:
            yield RunErrorEvent(message=str(error) if isinstance(error, Refusal) else "Sorry.")
        outcome = RunFinishedInterruptOutcome(interrupts=held) if held else None
        yield RunFinishedEvent(thread_id=run.thread_id, run_id=run.run_id, outcome=outcome)

    return app_of(events)


@wrong("agent_app", fails="streams_a_run")
def always_an_outcome(agent):
    def events(run):
        yield RunStartedEvent(thread_id=run.thread_id, run_id=run.run_id)
        yield from agent(run)
        outcome = RunFinishedInterruptOutcome(interrupts=[])
        yield RunFinishedEvent(thread_id=run.thread_id, run_id=run.run_id, outcome=outcome)

    return app_of(events)


@right("state_events")
def first_states(states):
    last = None
    for state in states:
        if last is None:
            yield StateSnapshotEvent(snapshot=state)
        elif patch := make_patch(last, state).patch:
            yield StateDeltaEvent(delta=patch)
        last = deepcopy(state)


@right("state_events")
def pairs_of_copies(states):
    copies = map(deepcopy, states)
    old = next(copies)
    yield StateSnapshotEvent(snapshot=old)
    for new in copies:
        if new != old:
            yield StateDeltaEvent(delta=list(make_patch(old, new)))
        old = new


@wrong("state_events", fails="follows_each_state")
def always_against_the_first(states):
    copies = map(deepcopy, states)
    old = next(copies)
    yield StateSnapshotEvent(snapshot=old)
    for new in copies:
        if new != old:
            yield StateDeltaEvent(delta=make_patch(old, new).patch)


@right("approvals")
class FirstApprovals:
    def __init__(self, execute):
        self.execute = execute
        self.waiting = {}

    def ask(self, thread_id, call):
        message = f"Run {call.name} with {call.arguments}?"
        interrupt = Interrupt(
            id=uuid4().hex, reason="tool_call", tool_call_id=call.id, message=message
        )
        self.waiting.setdefault(thread_id, {})[interrupt.id] = call
        return interrupt

    def approved(self, answer):
        payload = answer.payload
        return (
            answer.status == "resolved"
            and isinstance(payload, dict)
            and payload.get("approved") is True
        )

    def settle(self, run):
        answers = run.resume or []
        waiting = self.waiting.get(run.thread_id, {})
        if sorted(a.interrupt_id for a in answers) != sorted(waiting):
            raise Refusal("Answer each open question once.")
        events = []
        for answer in answers:
            call = waiting.pop(answer.interrupt_id)
            content = self.execute(call) if self.approved(answer) else "Declined."
            events.append(
                ToolCallResultEvent(message_id=uuid4().hex, tool_call_id=call.id, content=content)
            )
        return events


@right("approvals")
class OneFlatList:
    def __init__(self, execute):
        self.execute, self.open, self.count = execute, [], 0

    def ask(self, thread_id, call):
        self.count += 1
        self.open.append((thread_id, f"i{self.count}", call))
        return Interrupt(
            id=f"i{self.count}", reason="tool_call", tool_call_id=call.id, message=str(call)
        )

    def settle(self, run):
        mine = {key: call for thread, key, call in self.open if thread == run.thread_id}
        given = {answer.interrupt_id: answer for answer in run.resume or ()}
        if given.keys() != mine.keys() or len(given) != len(run.resume or ()):
            raise Refusal("No.")
        self.open = [row for row in self.open if row[0] != run.thread_id]
        events = []
        for key, call in mine.items():
            match given[key].status, given[key].payload:
                case "resolved", {"approved": True}:
                    content = self.execute(call)
                case _:
                    content = "Declined."
            events.append(
                ToolCallResultEvent(message_id=f"r-{key}", tool_call_id=call.id, content=content)
            )
        return events


@wrong("approvals", fails="only_true_is_yes")
class PayloadTakenForADict(FirstApprovals):
    def approved(self, answer):
        return answer.status == "resolved" and (answer.payload or {}).get("approved") is True


@wrong("approvals", fails="refuses_stray_answers")
class NoResumeNoQuestions(FirstApprovals):
    def settle(self, run):
        return [] if run.resume is None else super().settle(run)


@wrong("approvals", fails="keeps_threads_apart")
class ForgetsEveryThread(FirstApprovals):
    def settle(self, run):
        events = super().settle(run)
        self.waiting.clear()
        return events


@wrong("approvals", fails="acts_once")
class InterruptNamedAfterItsCall(FirstApprovals):
    def ask(self, thread_id, call):
        self.waiting.setdefault(thread_id, {})[call.id] = call
        return Interrupt(id=call.id, reason="tool_call", tool_call_id=call.id, message=str(call))


@right("approvals")
class ShowsParsedArguments(FirstApprovals):
    def ask(self, thread_id, call):
        interrupt = super().ask(thread_id, call)
        interrupt.message = f"{call.name}({json.loads(call.arguments)})"
        return interrupt
