"""Lab 00's checks."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Message, assistant, system, user
from agentlab.course.lab00.roles import ROLES
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Call, Mock
from agentlab.mock.directives import recognise

PLACES = ("library", "museum", "station", "clinic", "harbour", "school")
NAMES = ("Ada", "Bo", "Chen", "Dara", "Emeka", "Farah")


def new_mock(case: Case) -> Mock:
    return mock_in(case, ROLES)


def only_call(mock: Mock, case: Case) -> Call:
    case.expect(len(mock.calls), 1, "It should call the model that it is given, exactly once.")
    return mock.calls[0]


summary = Exercise("summarise")


def run_summary(answer: Any, case: Case) -> tuple[str, int, Call, Any]:
    place, limit = case.rng.choice(PLACES), 8 + 3 * case.number + case.rng.randint(0, 2)
    text = (
        f"The {place} closes for {case.rng.randint(2, 9)} weeks while its roof is repaired. "
        f"Rain has come through the roof of the {place} since the spring. "
        "Staff will work from the town hall."
    )
    case.given(f"max_words={limit}, text={text!r}")
    mock = new_mock(case)
    result = case.call(answer, mock.model("mock-assistant"), text, limit)
    return text, limit, only_call(mock, case), result


@summary.criterion
def sends_the_text(answer: Any, case: Case) -> None:
    """Sends the text to the model, and asks for a summary."""
    text, _, call, _ = run_summary(answer, case)
    case.require(text in call.request.text, "The prompt does not contain the whole text.")
    reply = call.reply.text if call.reply else ""
    if not any(opening in reply for opening in ("The ", "Rain ", "Staff ")):
        message = "The mock did not see what you want. Use the word “summarise” or “summary”."
        case.fail(message, "a summary", repr(reply))


@summary.criterion
def states_the_limit(answer: Any, case: Case) -> None:
    """Tells the model the word limit."""
    _, limit, call, _ = run_summary(answer, case)
    seen = recognise(call.request).word_limit
    if seen not in (limit, limit - 1):  # "under 12 words" allows 11
        found = f"a limit of {seen} words" if seen else "no word limit"
        case.fail(
            "The model was not told this limit.",
            f"a prompt that says something like “at most {limit} words”",
            f"a prompt in which the mock found {found}",
        )


@summary.criterion
def returns_the_reply(answer: Any, case: Case) -> None:
    """Returns the model's reply, as text."""
    _, _, call, result = run_summary(answer, case)
    case.expect_type(result, str)
    case.expect(result, call.reply and call.reply.text, "Return the reply as the model wrote it.")


turn = Exercise("take_turn")


def run_turn(answer: Any, case: Case) -> tuple[list[Message], Call, Any]:
    """Returns the conversation that should be sent, the call, and the answer's result."""
    name, place = case.rng.choice(NAMES), case.rng.choice(PLACES)
    earlier = [user(f"My name is {name}."), assistant("Noted.")]
    later = [user(f"I work at the {place}."), assistant("Noted.")]
    history = [earlier, [], [system("Be brief."), *earlier, *later]][case.number]
    text = case.rng.choice(["What is my name?", "Who am I?", "Where do I work?"])
    case.given(f"history={lines_of(history)}, text={text!r}")
    mock, conversation = new_mock(case), [*history, user(text)]
    result = case.call(answer, mock.model("mock-assistant"), history, text)
    return conversation, only_call(mock, case), result


def lines_of(messages: Any) -> list[str]:
    return [f"{message.role}: {message.content}" for message in messages]


@turn.criterion
def sends_everything(answer: Any, case: Case) -> None:
    """Sends the whole history, then the new message."""
    conversation, call, _ = run_turn(answer, case)
    sent = lines_of(call.request.messages)
    case.expect(sent, lines_of(conversation), "The model was sent other messages.")


@turn.criterion
def returns_longer_history(answer: Any, case: Case) -> None:
    """Returns the history, followed by the new message and the model's reply."""
    conversation, call, result = run_turn(answer, case)
    case.expect_type(result, list)
    for message in result:
        if not isinstance(message, Message):
            advice = "Use `user(text)` for the question, and `reply.message` for the reply."
            case.fail(advice, "a list of messages", f"a {type(message).__name__} in the list")
    expected = [*conversation, *([call.reply.message] if call.reply else [])]
    case.expect(lines_of(result), lines_of(expected), "The new history is not complete.")


@turn.criterion
def leaves_history_alone(answer: Any, case: Case) -> None:
    """Leaves the list that it was given as it was."""
    run_turn(answer, case)
    case.expect_unchanged()


LAB = build_lab(__name__, [summary, turn])
