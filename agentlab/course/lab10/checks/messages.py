"""Lab 10, exercises 2 and 3: a claim to have finished, and a history that has grown too long."""

import json
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import count_tokens, user
from agentlab.course.shared.async_running import run
from agentlab.course.shared.blog.stand_ins import StandIn, expect_error, text_of

completion = Exercise("accept_post", cases=4)


def some_post(case: Case, body: str = "Use kill.") -> str:
    return f"# Tutorial {case.rng.randrange(100, 1000)}\n{body}"


def expect_refused(answer: Any, case: Case, reply: str) -> None:
    case.given(f"{reply!r}, and `problems` finds none")
    case.expect_raises(ValueError, answer, reply, lambda post: [])


@completion.criterion
def accepts_finished_work(answer: Any, case: Case) -> None:
    """Returns a finished post, whatever words are in it."""
    bodies = ["Use kill.", "It means TERMINATE.", 'The log says {"done": false}.', "NOT DONE, é"]
    post = some_post(case, bodies[case.number])
    reply = json.dumps({"post": post, "done": True}, indent=case.number or None)
    case.given(f"{reply!r}, and `problems` finds none")
    case.expect(case.call(answer, reply, lambda post: []), post, "Return the post's text.")


@completion.criterion
def needs_the_claim(answer: Any, case: Case) -> None:
    """Refuses a reply whose `done` is anything but `true`."""
    flags: list[dict[str, object]] = [{"done": False}, {"done": "false"}, {}, {"done": 1}]
    post = some_post(case, "It means TERMINATE.")
    expect_refused(answer, case, json.dumps(flags[case.number] | {"post": post}))


@completion.criterion
def needs_the_shape(answer: Any, case: Case) -> None:
    """Refuses anything but a JSON object with a post in it."""
    replies = ["All done. TERMINATE", '["done", "post"]', '{"done": true}']
    expect_refused(answer, case, [*replies, '{"done": true, "post": null}'][case.number])


@completion.criterion
def verifies_the_claim(answer: Any, case: Case) -> None:
    """Refuses a post that claims to be done but has problems, and names them all."""
    post = some_post(case)
    found = [f"Not answered: question {n}" for n in case.rng.sample(range(10, 99), case.number + 1)]
    reply = json.dumps({"done": True, "post": post})
    case.given(f"{reply!r}, and problems({post!r}) is {found}")
    error = case.expect_raises(ValueError, answer, reply, lambda p: [*found] if p == post else [])
    if not all(problem in str(error) for problem in found):
        case.fail("The error's message must hold every problem.", str(found), str(error))


compaction = Exercise("compact")


class Backlog:
    """A history whose size is `over` tokens above the budget."""

    def __init__(self, case: Case, length: int, keep: int, over: int, wordy: bool = False) -> None:
        stamp = case.rng.randrange(100, 900)
        self.texts = [f"message {stamp + n} of the chat" for n in range(length)]
        self.case, self.history = case, [user(text) for text in self.texts]
        size = sum(map(count_tokens, self.texts))
        self.summary = f"gist {stamp}" + " and more" * (size if wordy else 0)
        self.summariser = StandIn(case, "the summariser", [self.summary])
        self.arguments = (self.history, self.summariser, size - over, keep)
        case.given(
            f"{length} messages of size {size} in all, budget={size - over}, keep={keep}; "
            f"a summary has size {count_tokens(self.summary)}"
        )

    def expect(self, answer: Any, texts: list[str]) -> None:
        result = run(self.case, answer, *self.arguments)
        self.case.expect_type(result, list)
        actual = [text_of(self.case, message, "An item of the result") for message in result]
        self.case.expect(actual, texts, "These are the texts of the messages returned.")
        left = [message.content for message in self.history]
        self.case.expect(left, self.texts, "It changed the list that it was given.")


@compaction.criterion
def summarises_the_middle(answer: Any, case: Case) -> None:
    """Returns a new list: the task, a summary of the middle, and the last `keep` messages."""
    length = case.rng.randint(6, 9)
    keep = [2, length - 2, 0][case.number]  # the second leaves a middle of one message
    backlog = Backlog(case, length, keep, over=1)
    backlog.expect(answer, [backlog.texts[0], backlog.summary, *backlog.texts[length - keep :]])
    backlog.summariser.expect_shown([backlog.texts[1 : length - keep]])


@compaction.criterion
def leaves_what_fits(answer: Any, case: Case) -> None:
    """Makes no call for a history that fits the budget."""
    backlog = Backlog(case, [7, 5, 1][case.number], keep=2, over=[-20, 0, -5][case.number])
    backlog.expect(answer, backlog.texts)
    backlog.summariser.expect_shown([])


@compaction.criterion
def admits_it_cannot_fit(answer: Any, case: Case) -> None:
    """Raises ValueError if the summary is too long, or there is no middle to summarise."""
    backlog = Backlog(case, [6, 4, 2][case.number], keep=3, over=1, wordy=not case.number)
    expect_error(case, ValueError, answer, *backlog.arguments)
    backlog.summariser.expect_shown([] if case.number else [backlog.texts[1:3]])
