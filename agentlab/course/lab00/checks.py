"""Lab 00's checks."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Message, assistant, system, user
from agentlab.course.lab00.roles import ROLES
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Call, Mock
from agentlab.mock.directives import recognise
from agentlab.mock.scripts import script

PLACES = ("library", "museum", "station", "clinic", "harbour", "school")
NAMES = ("Ada", "Bo", "Chen", "Dara", "Emeka", "Farah")


def only_call(mock: Mock, case: Case) -> Call:
    case.expect(len(mock.calls), 1, "It should call the model that it is given, exactly once.")
    return mock.calls[0]


summary = Exercise("summarise")


def run_summary(answer: Any, case: Case, limit: int, mock: Mock) -> tuple[str, Call, Any]:
    """Returns the text to summarise, the model call, and the answer's result."""
    place = case.rng.choice(PLACES)
    text = (
        f"The {place} closes for {case.rng.randint(2, 9)} weeks while its roof is repaired. "
        f"Rain has come through the roof of the {place} since the spring.\n"
        "Staff will work from the town hall, which is open from Monday to Friday."
    )
    case.given(f"max_words={limit}, text={text!r}")
    result = case.call(answer, mock.model("mock-assistant"), text, limit)
    return text, only_call(mock, case), result


@summary.criterion(limit=[9, 14, 60])
def sends_the_text(answer: Any, case: Case, limit: int) -> None:
    """Sends the text to the model, and asks for a summary."""
    text, call, _ = run_summary(answer, case, limit, mock_in(case, ROLES))
    is_whole = all(line in call.request.text for line in text.splitlines())
    case.require(is_whole, "The prompt does not contain the whole text.")
    reply = call.reply.text if call.reply else ""
    if not any(opening in reply for opening in ("The ", "Rain ", "Staff ")):
        message = "The mock did not see what you want. Use the word “summarise” or “summary”."
        case.fail(message, "a summary", repr(reply))


@summary.criterion
def states_the_limit(answer: Any, case: Case) -> None:
    """Tells the model the word limit."""
    limit = case.pick(8, 14, 60) + case.rng.randint(0, 2)
    _, call, _ = run_summary(answer, case, limit, mock_in(case, ROLES))
    seen = recognise(call.request).word_limit
    if seen not in (limit, limit - 1):  # "under 12 words" allows 11
        found = f"a limit of {seen} words" if seen else "no word limit"
        case.fail(
            "The model was not told this limit.",
            f"a prompt that says something like “at most {limit} words”",
            f"a prompt in which the mock found {found}",
        )


@summary.criterion(reply=["It is closed.", "It is closed for some weeks.\nThe staff will move."])
def returns_the_reply(answer: Any, case: Case, reply: str) -> None:
    """Returns the model's reply, as text."""
    mock = mock_in(case, {"mock-assistant": script(reply)})
    _, call, result = run_summary(answer, case, 8, mock)
    case.expect_type(result, str)
    message = "Return the reply as the model wrote it, even if it is over the limit."
    case.expect(result, call.reply and call.reply.text, message)


turn = Exercise("take_turn")


def run_turn(answer: Any, case: Case) -> tuple[list[Message], Call, Any]:
    """Returns the conversation that should be sent, the model call, and the answer's result."""
    text = case.rng.choice(["What is my name?", "Who am I?", "Where do I work?"])
    earlier = [user(f"My name is {case.rng.choice(NAMES)}."), assistant("Noted.")]
    later = [user(text), assistant("Sorry?")] * 5
    history = case.pick(earlier, [], [system("Be brief."), *earlier, *later])
    case.given(f"history={lines_of(history)}, text={text!r}")
    mock, conversation = mock_in(case, ROLES), [*history, user(text)]
    result = case.call(answer, mock.model("mock-assistant"), history, text)
    return conversation, only_call(mock, case), result


def lines_of(messages: Any) -> list[str]:
    return [f"{message.role}: {message.content}" for message in messages]


@turn.criterion
def sends_everything(answer: Any, case: Case) -> None:
    """Sends the whole history, then the new message."""
    conversation, call, _ = run_turn(answer, case)
    sent = lines_of(call.request.messages)
    message = "Send the model all of `history`, and then `user(text)`."
    case.expect(sent, lines_of(conversation), message)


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
    advice = "The new list should hold `history`, then `user(text)`, then `reply.message`."
    case.expect(lines_of(result), lines_of(expected), advice)


@turn.criterion
def leaves_history_alone(answer: Any, case: Case) -> None:
    """Leaves the list that it was given as it was."""
    run_turn(answer, case)
    case.expect_unchanged()


LAB = build_lab(__name__, [summary, turn])
