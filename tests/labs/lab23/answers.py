import json
from copy import copy, deepcopy
from itertools import groupby
from uuid import uuid4

from ag_ui import core as ag
from ag_ui.encoder import EventEncoder
from jsonpatch import make_patch
from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

from agentlab.course.lab23.parts.greenhouse import Refusal
from agentlab.workshop.authoring.samples import right, wrong


@right("reply_events")
def by_groups(pieces, new_id=lambda: str(uuid4()), ends=True):
    for is_text, group in groupby(pieces, lambda piece: isinstance(piece, str)):
        if is_text:
            message_id = new_id()
            yield ag.TextMessageStartEvent(message_id=message_id, role="assistant")
            for word in group:
                yield ag.TextMessageContentEvent(message_id=message_id, delta=word)
            if ends:
                yield ag.TextMessageEndEvent(message_id=message_id)
        else:
            for call in group:
                yield ag.ToolCallStartEvent(tool_call_id=call.id, tool_call_name=call.name)
                yield ag.ToolCallArgsEvent(tool_call_id=call.id, delta=call.arguments)
                yield ag.ToolCallEndEvent(tool_call_id=call.id)


@wrong("reply_events", fails="streams_text", hard_coded=True)
def says_good_morning(pieces):
    return by_groups(["Good", " morning."])


@wrong("reply_events", fails="streams_text")
def waits_for_every_piece(pieces):
    return by_groups(list(pieces))


@wrong("reply_events", fails="streams_text")
def never_ends_a_message(pieces):
    return by_groups(pieces, ends=False)


@wrong("reply_events", fails="frames_tool_calls")
def drops_the_calls(pieces):
    return by_groups(piece for piece in pieces if isinstance(piece, str))


@wrong("reply_events", fails="uses_new_ids")
def counts_from_one(pieces):
    return by_groups(pieces, iter("123456").__next__)


@wrong("reply_events", fails="streams_text")
def skips_white_space(pieces):
    return by_groups(piece for piece in pieces if not isinstance(piece, str) or piece.strip())


@wrong("reply_events", fails="uses_new_ids")
def names_a_message_after_its_text(pieces):
    seen = []
    return by_groups((seen.append(p) or p for p in pieces), lambda: str(hash(seen[-1])))


@right("agent_app")
def with_a_handler(agent, flaw=""):
    every_interrupt = []
    caught = (Refusal, OSError) if flaw == "one kind of error" else Exception

    def stream(run):
        ids = {"threadId": run.thread_id, "runId": "r1" if flaw == "ids" else run.run_id}
        asked = every_interrupt if flaw == "shared" else []
        yield ag.RunStartedEvent(**ids)
        try:
            for item in list(agent(run)) if flaw == "list" else agent(run):
                if isinstance(item, ag.BaseEvent):
                    if not (asked and flaw == "silent after asking"):
                        yield item
                else:
                    asked.append(item)
        except caught as error:
            public = flaw == "leak" or isinstance(error, Refusal)
            yield ag.RunErrorEvent(message=str(error) if public else "Sorry.", code="failed")
            if flaw != "two endings":
                return
        outcome = {"type": "interrupt", "interrupts": asked} if asked else {"type": "success"}
        yield ag.RunFinishedEvent(**ids, outcome=outcome)

    async def endpoint(request):
        run = ag.RunAgentInput.model_validate(await request.json())
        lines = (EventEncoder().encode(event) for event in stream(run))
        return StreamingResponse(lines, media_type=EventEncoder().get_content_type())

    handlers = {ValueError: lambda request, error: JSONResponse({"error": "bad body"}, 400)}
    return Starlette(
        routes=[Route("/", endpoint, methods=["POST"])],
        exception_handlers={} if flaw == "trusting" else handlers,
    )


def flawed_app(flaw, fails, hard_coded=False):
    def answer(agent):
        return with_a_handler(agent, flaw)

    answer.__name__ = flaw
    wrong("agent_app", fails, hard_coded)(answer)


flawed_app("ids", "streams_a_run", hard_coded=True)
flawed_app("list", "streams_a_run")
flawed_app("trusting", "refuses_bad_requests")
flawed_app("leak", "reports_failure")
flawed_app("two endings", "reports_failure")
flawed_app("one kind of error", "reports_failure")
flawed_app("silent after asking", "ends_with_interrupts")
flawed_app("shared", "ends_with_interrupts")


@right("state_events")
def through_json(states, copy=lambda state: json.loads(json.dumps(state)), always=False):
    states = iter(states)
    last = copy(next(states))
    yield ag.StateSnapshotEvent(snapshot=last)
    for state in states:
        if always or state != last:
            yield ag.StateDeltaEvent(delta=list(make_patch(last, state)))
            last = copy(state)


@wrong("state_events", fails="follows_each_state", hard_coded=True)
def waters_the_basil(states):
    return through_json([{"beds": {"basil": 18}}, {"beds": {"basil": 33}}])


@wrong("state_events", fails="sees_changes_in_place")
def copies_the_top_only(states):
    return through_json(states, copy=dict)


@wrong("state_events", fails="sends_only_changes")
def sends_empty_deltas(states):
    return through_json(states, always=True)


@wrong("state_events", fails="sends_only_changes")
def sends_only_snapshots(states):
    return (ag.StateSnapshotEvent(snapshot=state) for state in states)


@wrong("state_events", fails="sees_changes_in_place")
def copies_two_levels(states):
    return through_json(states, copy=lambda state: {k: copy(v) for k, v in state.items()})


@wrong("state_events", fails="sends_only_changes")
def takes_an_empty_state_for_none(states):
    last = None
    for state in states:
        if not last:
            yield ag.StateSnapshotEvent(snapshot=state)
        elif state != last:
            yield ag.StateDeltaEvent(delta=make_patch(last, state).patch)
        last = deepcopy(state)


@right("approvals")
class Ledger:
    def __init__(self, execute):
        self.execute, self.rows = execute, {}

    def ask(self, thread_id, call):
        key = str(uuid4())
        self.rows[key] = thread_id, call
        return ag.Interrupt(id=key, reason="tool_call", toolCallId=call.id, message=self.show(call))

    def show(self, call):
        return f"{call.name}: {call.arguments}"

    def open_on(self, thread_id):
        return [key for key, (thread, _) in self.rows.items() if thread == thread_id]

    def take(self, key):
        return self.rows.pop(key)[1]

    def is_yes(self, entry):
        match entry.status, entry.payload:
            case "resolved", {"approved": True}:
                return True
        return False

    def settle(self, run):
        entries = {entry.interrupt_id: entry for entry in run.resume or ()}
        keys = self.open_on(run.thread_id)
        if set(keys) != set(entries) or len(entries) != len(run.resume or ()):
            raise Refusal("No.")
        return [self.result(self.take(key), entries[key]) for key in keys]

    def result(self, call, entry):
        content = self.execute(call) if self.is_yes(entry) else "Declined."
        return ag.ToolCallResultEvent(messageId=str(uuid4()), toolCallId=call.id, content=content)


@wrong("approvals", fails="asks_before_acting", hard_coded=True)
class AlwaysAsksAboutBasil(Ledger):
    def show(self, call):
        return 'Allow water with {"bed": "basil", "litres": 5}?'


@wrong("approvals", fails="follows_each_answer")
class TakesResolvedForYes(Ledger):
    def is_yes(self, entry):
        return entry.status == "resolved"


@wrong("approvals", fails="only_true_is_yes")
class TakesTruthyForYes(Ledger):
    def is_yes(self, entry):
        return entry.status == "resolved" and entry.payload["approved"]


@wrong("approvals", fails="refuses_stray_answers")
class IgnoresTheThread(Ledger):
    def open_on(self, thread_id):
        return list(self.rows)


@wrong("approvals", fails="acts_once")
class NeverForgets(Ledger):
    def take(self, key):
        return self.rows[key][1]


@wrong("approvals", fails="keeps_threads_apart")
class SharesCallsBetweenObjects(Ledger):
    def __init__(self, execute, rows={}):  # noqa: B006
        self.execute, self.rows = execute, rows


@wrong("approvals", fails="only_true_is_yes")
class AcceptsTrueAsText(Ledger):
    def is_yes(self, entry):
        return super().is_yes(entry) or entry.payload == {"approved": "true"}


@wrong("approvals", fails="refuses_stray_answers")
class CountsTheAnswers(Ledger):
    def settle(self, run):
        entries, keys = run.resume or [], self.open_on(run.thread_id)
        if len(entries) != len(keys) or any(e.interrupt_id not in keys for e in entries):
            raise Refusal("No.")
        return [self.result(self.take(entry.interrupt_id), entry) for entry in entries]


@wrong("approvals", fails="acts_once")
class NamesAResultAfterItsCall(Ledger):
    def result(self, call, entry):
        return super().result(call, entry).model_copy(update={"message_id": call.id})
