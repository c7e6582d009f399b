"""Lab 23's checks."""

import json
import threading
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab23.checks.front_end import (
    ApprovalsClient,
    ServedApp,
    play,
    resolved,
    shown,
    some_call,
    some_words,
    text_events,
)
from agentlab.course.lab23.parts.chat import http_client
from agentlab.course.lab23.parts.greenhouse import Refusal
from agentlab.course.lab23.parts.screen import Json, Screen
from agentlab.course.lab_folder import build_lab
from agentlab.support.hosting import hosted

HELD_BACK_SECONDS = 5

reply = Exercise("reply_events", cases=2)


@reply.criterion
def streams_text(answer: Any, case: Case) -> None:
    """Makes one message of the text, and sends each piece before it takes the next."""
    screen, words, seen = Screen(), [*some_words(case), " ", "!", "!"], []

    def pieces() -> Iterator[str]:
        for word in words:
            yield word
            seen.append("".join(map(str, shown(screen))))

    case.given(f"The pieces {words}, from a generator.")
    play(case, screen, case.call(answer, pieces()))
    case.expect(shown(screen), ["".join(words)], "The messages on the screen are wrong.")
    growing = ["".join(words[: n + 1]) for n in range(len(words))]
    case.expect(seen, growing, "Each piece must be on the screen before you take the next.")


@reply.criterion
def frames_tool_calls(answer: Any, case: Case) -> None:
    """Ends the open message before a tool call, and starts none without text."""
    (one, two), first, second = some_words(case, 2), some_call(case), some_call(case)
    text = ["TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END"]
    call = ["TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END"]
    replies: list[list[Any]] = [[one, first], [first, second], [one, first, two], []]
    for pieces in replies:
        case.given(f"The pieces {pieces}.")
        screen = Screen()
        kinds = play(case, screen, case.call(answer, iter(pieces)))
        case.expect(shown(screen), pieces, "The messages and calls on the screen are wrong.")
        expected = [kind for piece in pieces for kind in (text if isinstance(piece, str) else call)]
        case.expect(kinds, expected, "The order of the events is wrong.")


@reply.criterion
def uses_new_ids(answer: Any, case: Case) -> None:
    """Gives each message a new id, even in a later reply."""
    screen, words = Screen(), some_words(case, 1) * 2
    case.given(f"Two replies in one conversation, each with the pieces {words[:1]}.")
    for word in words:
        play(case, screen, case.call(answer, iter([word])))
    case.expect(shown(screen), words, "The messages on the screen are wrong.")


serve = Exercise("agent_app", cases=1, seconds=30)


@serve.criterion
def streams_a_run(answer: Any, case: Case) -> None:
    """Sends the agent's events as they happen, between a start and a finish with the run's ids."""
    words, arrived, in_time = some_words(case), threading.Event(), []

    def agent(run: Any) -> Iterator[Any]:
        yield from text_events([run.messages[-1].content, *words])
        in_time.append(arrived.wait(HELD_BACK_SECONDS))

    def watch() -> None:
        if screen.events[-1]["type"] == "TEXT_MESSAGE_END":
            arrived.set()

    case.given(f"An agent that repeats the user's 'Hi', adds {words}, and then keeps working.")
    served = ServedApp(answer, case, agent)
    screen, served.chat.on_event = served.chat.screen, watch
    last = served.ending("Hi", "RUN_FINISHED")
    case.expect(
        shown(screen), ["Hi", "Hi" + "".join(words)], "The messages on the screen are wrong."
    )
    ids = [served.chat.sent["threadId"], served.chat.sent["runId"]]
    for event in screen.events[0], last:
        case.expect([event["threadId"], event["runId"]], ids, f"{event['type']} has other ids.")
    case.require(all(in_time), "The events were not sent until the agent had finished.")


@serve.criterion
def refuses_bad_requests(answer: Any, case: Case) -> None:
    """Answers a body that is not a RunAgentInput with HTTP 400, and serves the next request."""
    served = ServedApp(answer, case, lambda run: text_events(["Hello"]))
    bodies = [b'{"threadId": "t', b"[]", b'{"threadId": "t", "messages": []}', b"\xff"]
    with hosted(served) as url, http_client(20) as http:
        for body in bodies:
            case.given(f"POST / with the body {body!r}")
            status = http.post(url, content=body).status_code
            case.expect(status, 400, f"The status is wrong.{served.crash}")
    case.given("A good request, after four bad ones.")
    served.ending("Hi", "RUN_FINISHED")


@serve.criterion
def reports_failure(answer: Any, case: Case) -> None:
    """Ends a failed run with RUN_ERROR, which shows the text of a Refusal only."""
    from ag_ui.core import Interrupt

    detail = f"valve {case.rng.randrange(10**6)}"
    errors = {"refuse": Refusal(f"Not {detail}."), "crash": OSError(f"no answer from {detail}")}
    errors |= {"bug": KeyError(detail), "bad value": ValueError(detail)}

    def agent(run: Any) -> Iterator[Any]:
        yield next(text_events([], run.run_id))
        yield Interrupt(id=run.run_id, reason="confirmation")
        raise errors[run.messages[-1].content]

    served = ServedApp(answer, case, agent)
    for text, error in errors.items():
        case.given(f"The agent starts a message, yields an Interrupt, and raises {error!r}.")
        message = served.ending(text, "RUN_ERROR")["message"]
        if isinstance(error, Refusal):
            case.expect(message, str(error), "The user should be told why.")
        else:
            case.require(detail.encode() not in served.chat.wire, "Its private text was sent.")


@serve.criterion
def ends_with_interrupts(answer: Any, case: Case) -> None:
    """Puts a run's interrupts in the outcome of that run's RUN_FINISHED only."""
    from ag_ui.core import Interrupt

    asked = [{"id": some_call(case).id, "reason": "confirmation"} for _ in range(2)]
    to_ask = [Interrupt.model_validate(each) for each in asked]

    def agent(run: Any) -> Iterator[Any]:
        while to_ask:
            yield to_ask.pop(0)
        yield from text_events(["Done"], run.run_id)

    served = ServedApp(answer, case, agent)
    for story, expected in {
        "The agent yields two Interrupts and a message.": asked,
        "A run had two Interrupts. In the next run, the agent yields only a message.": [],
    }.items():
        case.given(story)
        served.ending("Hi", "RUN_FINISHED")
        case.expect(served.chat.screen.interrupts, expected, "Wrong interrupts in the outcome.")
        case.expect(shown(served.chat.screen)[-1:], ["Done"], "The agent's message was not sent.")


share = Exercise("state_events", cases=2)
PLAN = "Sow in March and thin in May."


def changing_state(case: Case) -> Iterator[Json]:
    """One dict, changed in place five times. One step changes nothing."""
    figs: Json = {"soil": case.rng.randint(1, 40), "plan": PLAN}
    state: Json = {"plan": PLAN, "beds": {"figs": figs, "kale": 9}, "log": []}
    yield state
    figs["soil"] += case.rng.randint(1, 50)
    yield state
    state["log"].append("watered")
    yield state
    yield state
    state["beds"]["peas/beans"] = case.rng.randint(41, 90)
    yield state
    del state["beds"]["kale"]
    yield state


def follow_changing_state(answer: Any, case: Case, in_place: bool) -> Screen:
    screen = Screen()

    def states() -> Iterator[Json]:
        for number, state in enumerate(changing_state(case), 1):
            how = "the same dict, changed in place" if in_place else "a new dict each time"
            case.given(f"State {number} of 6 ({how}): {state}")
            expected.append(deepcopy(state))
            yield state if in_place else deepcopy(state)
            case.expect(screen.state, expected[-1], "The screen should have this state by now.")

    expected: list[Json] = []
    play(case, screen, case.call(answer, states()))
    case.expect(len(expected), 6, "It should read all six states.")
    return screen


@share.criterion
def follows_each_state(answer: Any, case: Case) -> None:
    """The screen has each state before the next is taken."""
    follow_changing_state(answer, case, in_place=False)


@share.criterion
def sees_changes_in_place(answer: Any, case: Case) -> None:
    """The screen is also up to date when the agent changes one dict in place."""
    follow_changing_state(answer, case, in_place=True)


@share.criterion
def sends_only_changes(answer: Any, case: Case) -> None:
    """Sends one snapshot, then a delta for each change, and nothing that is unchanged."""
    events = follow_changing_state(answer, case, in_place=False).events[1:-1]
    case.given("Six states, of which the fourth equals the third.")
    kinds = ["STATE_SNAPSHOT", *["STATE_DELTA"] * 4]
    case.expect([event["type"] for event in events], kinds, "The events are wrong.")
    case.require(PLAN not in json.dumps(events[1:]), "A delta resends the unchanged 'plan'.")
    states: list[Json] = [{}, {"tank": 1}, {}, {"tank": 1}]
    case.given(f"The states {states}.")
    sent = play(case, Screen(), case.call(answer, iter(states)))
    case.expect(sent, kinds[:4], "An empty dict is a state too, and a state may come back.")


approve = Exercise("approvals", cases=2)


@approve.criterion
def asks_before_acting(answer: Any, case: Case) -> None:
    """Returns an interrupt that shows the call, and executes nothing yet."""
    client, call = ApprovalsClient(answer, case), some_call(case)
    case.given(f"ask({client.thread!r}, {call})")
    interrupt = client.ask(call)
    case.expect(interrupt.reason, "tool_call", "The reason is wrong.")
    case.expect(interrupt.tool_call_id, call.id, "The tool_call_id is wrong.")
    message = interrupt.message or ""
    arguments = json.loads(call.arguments)
    case.require(
        all(str(word) in message for word in (call.name, *arguments, *arguments.values())),
        f"The person must see the call's name and arguments. The message is {message!r}.",
    )
    case.expect(client.execute.received, [], "Nobody has approved yet.")
    case.given("A run with no resume, on another thread, where nothing waits.")
    case.expect(client.settle(None, "elsewhere"), {}, "There is nothing to settle.")


@approve.criterion
def follows_each_answer(answer: Any, case: Case) -> None:
    """Executes the approved call, declines the others, and gives a result for each."""
    client, (before, wanted, after) = ApprovalsClient(answer, case), map(some_call, [case] * 3)
    first, second, third = (client.ask(call).id for call in (wanted, before, after))
    resume = [resolved(second, False), resolved(first), resolved(third, False)]
    case.given(f"Three calls wait, and only {wanted.id} is approved: resume={resume}")
    results = client.settle(resume)
    case.expect(client.execute.received, [wanted], "It should execute only the approved call.")
    expected = {wanted.id: f"Did {wanted.id}.", before.id: "Declined.", after.id: "Declined."}
    case.expect(results, expected, "Wrong results for these call ids.")


@approve.criterion
def only_true_is_yes(answer: Any, case: Case) -> None:
    """Declines on a cancellation, and on any payload whose "approved" is not true."""
    client = ApprovalsClient(answer, case)
    payloads: list[Any] = [{"approved": "false"}, {"approved": 1}, {}, None, "approved"]
    payloads += [{"approved": "true"}, True]
    changes: list[Json] = [{"status": "cancelled"}, *({"payload": each} for each in payloads)]
    for change in changes:
        call = some_call(case)
        entry = resolved(client.ask(call).id) | change
        case.given(f"resume=[{entry}]")
        case.expect(client.settle([entry]), {call.id: "Declined."}, "This is not an approval.")
        case.expect(client.execute.received, [], "A declined call must not be executed.")


@approve.criterion
def refuses_stray_answers(answer: Any, case: Case) -> None:
    """Refuses answers that are missing, repeated, unknown or on another thread. Keeps waiting."""
    client, calls = ApprovalsClient(answer, case), [some_call(case), some_call(case)]
    first, second = (resolved(client.ask(call).id) for call in calls)
    requests = {
        "has no resume": client.request(None),
        "answers only one": client.request([first]),
        "has an empty resume": client.request([]),
        "answers the first twice": client.request([first, first]),
        "answers one, and an invented id": client.request([first, resolved("invented")]),
        "answers both, and the first again": client.request([first, second, first]),
        "answers both, and an invented id": client.request([first, second, resolved("invented")]),
        "answers both, but is on another thread": client.request([first, second], "elsewhere"),
    }
    for story, request in requests.items():
        case.given(f"Two calls wait. The run {story}.")
        case.expect_raises(Refusal, client.approvals.settle, request)
        case.expect(client.execute.received, [], "A refused run should execute nothing.")
    case.given("Two calls wait. After several refused runs, one approves both.")
    with case.expect_no(Refusal, "It was refused too. A refusal should leave the calls waiting."):
        client.settle([first, second])
    case.expect(sorted(client.execute.received, key=calls.index), calls, "Execute both calls.")


@approve.criterion
def acts_once(answer: Any, case: Case) -> None:
    """Refuses an approval that is sent a second time, even if the same call waits again."""
    client, call = ApprovalsClient(answer, case), some_call(case)
    resume = [resolved(client.ask(call).id)]
    case.given("The same approval arrives twice.")
    client.settle(resume)
    case.expect_raises(Refusal, client.approvals.settle, client.request(resume))
    case.given("The same call is then asked about again, and the old approval arrives once more.")
    again = client.ask(call).id
    case.require(again != resume[0]["interruptId"], f"The interrupt id {again!r} was used before.")
    case.expect_raises(Refusal, client.approvals.settle, client.request(resume))
    case.expect(client.execute.received, [call], "It should be executed exactly once.")
    case.given("The same call is asked about a second time, and gets a new approval.")
    client.settle([resolved(again)])


@approve.criterion
def keeps_threads_apart(answer: Any, case: Case) -> None:
    """Settling one thread leaves another thread's call waiting."""
    client, calls = (
        ApprovalsClient(answer, case),
        {"north": some_call(case), "south": some_call(case)},
    )
    asked = {thread: client.ask(call, thread).id for thread, call in calls.items()}
    case.given("A call waits on 'north'. A second Approvals object gets a run on that thread.")
    with case.expect_no(Refusal, "Two objects share their calls. Store them on `self`."):
        ApprovalsClient(answer, case).settle(None, "north")
    for thread, call in calls.items():
        case.given(f"A call waits on each of {list(calls)}, approved in turn. Now: {thread!r}.")
        with case.expect_no(Refusal, "It was refused. A run must affect only its own thread."):
            results = client.settle([resolved(asked[thread])], thread)
        case.expect(results, {call.id: f"Did {call.id}."}, "Wrong results for these call ids.")


LAB = build_lab(__name__, [reply, serve, share, approve])
