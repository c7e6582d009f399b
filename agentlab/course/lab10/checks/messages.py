"""Lab 10, exercises 2 and 3: a claim to have finished, and a history that has grown too long."""

import json
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import count_tokens, user
from agentlab.course.shared.async_running import run
from agentlab.course.shared.blog.stand_ins import ScriptedAgent, expect_error, text_of

completion = Exercise("accept_post")


def some_post(case: Case, body: str = "Use kill.") -> str:
    return f"# Tutorial {case.rng.randrange(100, 1000)}\n{body}"


def with_no_problems(case: Case, reply: str) -> tuple[str, Any]:
    case.given(f"{reply!r}, and `problems` finds none")
    return reply, case.spy("problems", lambda post: [])


@completion.criterion(
    body=["Use kill.\n", "It means TERMINATE.", 'The log says {"done": false}.', "NOT DONE, é", ""]
)
def accepts_finished_work(answer: Any, case: Case, body: str) -> None:
    """Returns a finished post unchanged, whatever words are in it."""
    post = body and some_post(case, body)
    claim = {"post": post, "done": True} | case.pick({}, {"note": "All checked."})
    reply = json.dumps(claim, indent=case.pick(None, 1, 2))
    result = case.call(answer, *with_no_problems(case, reply))
    case.expect(result, post, "Return the post's text, unchanged.")


@completion.criterion(flag=[*({"done": value} for value in (False, "false", 1, "true", None)), {}])
def needs_the_claim(answer: Any, case: Case, flag: dict[str, object]) -> None:
    """Refuses a reply unless its `done` is the JSON value `true`."""
    reply = json.dumps(flag | {"post": some_post(case, "It means TERMINATE.")})
    case.expect_raises(ValueError, answer, *with_no_problems(case, reply))


@completion.criterion(
    reply=[
        "All done. TERMINATE",
        '["done", "post"]',
        '{"done": true}',
        '{"done": true, "post": null}',
        '{"done": true, "post": ["# Tutorial"]}',
        'I will not reply {"done": true, "post": "# Tutorial"} yet.',
        "true",
        "null",
    ]
)
def needs_the_shape(answer: Any, case: Case, reply: str) -> None:
    """Refuses anything that is not a JSON object whose `post` is a string."""
    case.expect_raises(ValueError, answer, *with_no_problems(case, reply))


@completion.criterion(count=[1, 2, 3, 7])
def verifies_the_claim(answer: Any, case: Case, count: int) -> None:
    """Refuses a post that claims to be done but has problems, and lists them all."""
    post = some_post(case)
    found = [f"Not answered: question {n}" for n in case.rng.sample(range(10, 99), count)]
    reply = json.dumps({"done": True, "post": post})
    case.given(f"{reply!r}, and problems({post!r}) is {found}")
    problems = case.spy("problems", lambda text: [*found] if text == post else [])
    error = case.expect_raises(ValueError, answer, reply, problems)
    if not all(problem in str(error) for problem in found):
        case.fail("The error's message must include every problem.", str(found), str(error))


compaction = Exercise("compact")


class History:
    """Messages of different sizes, and a summariser whose summary is shorter than any of them."""

    def __init__(self, case: Case, length: int, keep: int) -> None:
        stamp = case.rng.randrange(100, 900)
        self.texts = [f"message {stamp + n} of the chat" + ", too" * (n % 3) for n in range(length)]
        self.case, self.keep, self.messages = case, keep, [user(text) for text in self.texts]
        summary, cut = f"gist {stamp}", max(1, length - keep)
        self.middle, self.compacted = self.texts[1:cut], [self.texts[0], summary, *self.texts[cut:]]
        self.summariser = ScriptedAgent(case, "the summariser", [summary])

    def arguments(self, budget: int) -> tuple[Any, ...]:
        sizes = [count_tokens(text) for text in self.texts]
        self.case.given(
            f"messages of sizes {sizes}, which make {sum(sizes)}; budget={budget}, "
            f"keep={self.keep}; a summary has size {count_tokens(self.compacted[1])}"
        )
        return self.messages, self.summariser, budget, self.keep

    def expect(self, answer: Any, budget: int, texts: list[str]) -> None:
        with self.case.expect_no(ValueError, "The result can fit, but it raised: {error}"):
            result = run(self.case, answer, *self.arguments(budget))
        self.case.expect_type(result, list)
        actual = [text_of(self.case, message, "An item of the result") for message in result]
        if actual == self.texts != texts:
            self.case.fail("The history's size is over `budget`, but it was returned unchanged.")
        self.case.expect(actual, texts, "It returned the wrong messages.")
        self.case.expect_unchanged()


def size(texts: list[str]) -> int:
    return sum(map(count_tokens, texts))


@compaction.criterion(is_tight=[False, False, False, True])
def summarises_the_middle(answer: Any, case: Case, is_tight: bool) -> None:
    """Returns a new list: the task, a summary of the middle, and the last `keep` messages."""
    length = case.rng.randint(6, 9)
    history = History(case, length, case.pick(2, length - 2, 0, 3))
    budget = size(history.compacted) if is_tight else size(history.texts) - 1
    history.expect(answer, budget, history.compacted)
    history.summariser.expect_shown([history.middle])


@compaction.criterion(length=[7, 5, 1], spare=[20, 0, 5])
def leaves_what_fits(answer: Any, case: Case, length: int, spare: int) -> None:
    """Makes no call for a history that fits the budget."""
    history = History(case, length, keep=2)
    history.expect(answer, size(history.texts) + spare, history.texts)
    history.summariser.expect_shown([])


@compaction.criterion(length=[6, 4, 2, 4, 1], keep=[3, 3, 3, 5, 0])
def admits_it_cannot_fit(answer: Any, case: Case, length: int, keep: int) -> None:
    """Raises ValueError if the result is still too large, or there is no middle to summarise."""
    history = History(case, length, keep)
    budget = size(history.compacted if history.middle else history.texts) - 1
    expect_error(case, ValueError, answer, *history.arguments(budget))
    history.summariser.expect_shown([history.middle] if history.middle else [])
