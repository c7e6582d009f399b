"""Lab 10, exercises 1 and 4: loops between agents that must end, and report how they ended."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.course.shared.async_running import run
from agentlab.course.shared.blog.stand_ins import ScriptedAgent, some_task, text_of


def parts_of(case: Case, result: Any, *names: str) -> Any:
    if not isinstance(result, tuple | list) or len(result) != len(names):
        case.fail("The result has the wrong shape.", f"({', '.join(names)})", show(result))
    return result


rework = Exercise("rework")
NEVER = 99  # more turns than any case allows
REJECTIONS = (
    "NOT APPROVED: fix {}",
    "APPROVED if you fix {}",
    "Point {} is NOT APPROVED",
    "approved",
)
RULES = {
    "approved": 'Only a review that is exactly "APPROVED" approves a draft.',
    "stuck": "A draft is a repeat only if its text equals an earlier draft's in the same call.",
}


class ReviewLoop:
    """A writer and a reviewer. With `repeat=(3, 1)`, the draft at position 3 repeats that at 1."""

    def __init__(
        self, case: Case, max_reworks: int, rejections: int, repeat: tuple[int, int] | None = None
    ) -> None:
        self.case, self.task, self.max_reworks = case, some_task(case), max_reworks
        # The first drafts differ only slightly. Every case has them, to expose state that is kept.
        drafts = ["Bees fly far.", "Bees fly", "bees fly", *(f"draft {n}" for n in range(4, 30))]
        drafts[3] += f" of {self.task.content}"
        forms = case.pick(REJECTIONS, REJECTIONS[:1], REJECTIONS[::-1])
        point = case.rng.randrange(100, 900)
        reviews = [forms[n % len(forms)].format(point) for n in range(rejections)] + ["APPROVED"]
        if repeat:
            drafts[repeat[0]] = drafts[repeat[1]]
        self.writer = ScriptedAgent(case, "the writer", drafts, runaway="Endless debate")
        self.reviewer = ScriptedAgent(case, "the reviewer", reviews, runaway="Endless debate")
        count = min(max_reworks, repeat[0] if repeat else rejections) + 1
        shown = f"the drafts are {drafts[:count]}; the reviews are {reviews[:count]}"
        case.given(f"max_reworks={max_reworks}; {shown}")

    def expect(self, answer: Any, ending: str, drafts: int, reviews: int) -> None:
        case = self.case
        result = run(case, answer, self.task, self.writer, self.reviewer, self.max_reworks)
        said, draft = parts_of(case, result, "ending", "draft")
        rule = RULES.get(str(said), "")
        case.expect(said, ending, f"The ending is wrong. {rule}".strip())
        case.expect(len(self.writer.said), drafts, "It asked for the wrong number of drafts.")
        case.expect(len(self.reviewer.said), reviews, "It asked for the wrong number of reviews.")
        last = self.writer.said[-1]
        case.expect(text_of(case, draft, "The draft"), last, "Return the last draft.")


@rework.criterion
def ends_an_endless_debate(answer: Any, case: Case) -> None:
    """Ends an endless debate after `max_reworks` reworks, with the ending "out of reworks"."""
    limit = case.pick(case.rng.randint(3, 6), 0, 1)
    ReviewLoop(case, limit, NEVER).expect(answer, "out of reworks", limit + 1, limit + 1)


@rework.criterion(rejections=[0, 2, 4, 0], limit=[3, 5, 4, 0])
def stops_at_approval(answer: Any, case: Case, rejections: int, limit: int) -> None:
    """Returns an approved draft at once, even on the last rework."""
    ReviewLoop(case, limit, rejections).expect(answer, "approved", rejections + 1, rejections + 1)


@rework.criterion(count=[1, 2, 3])
def carries_the_review(answer: Any, case: Case, count: int) -> None:
    """Shows the reviewer the latest draft, and shows the writer that draft and its review."""
    loop = ReviewLoop(case, 5, count)
    loop.expect(answer, "approved", count + 1, count + 1)
    task, drafts, reviews = loop.task.content, loop.writer.said, loop.reviewer.said
    loop.reviewer.expect_shown([[task, draft] for draft in drafts])
    loop.writer.expect_shown([[task], *([task, drafts[n], reviews[n]] for n in range(count))])


@rework.criterion(repeat=[(1, 0), (2, 0), (3, 0), (6, 1)], limit=[6, 6, 3, 8])
def notices_a_repeat(answer: Any, case: Case, repeat: tuple[int, int], limit: int) -> None:
    """Ends as "stuck", with no further review, when a draft repeats any earlier one."""
    ReviewLoop(case, limit, NEVER, repeat).expect(answer, "stuck", repeat[0] + 1, repeat[0])


handoffs = Exercise("follow_handoffs")
DESK_NAMES = [
    *("money", "law", "safety", "harvest", "tools", "plants", "weather", "health"),
    *("FAQ", "HR", "Orders", "wax_sales"),
]


class HandoffChain:
    """`length` desks in a row. The last says `last`, or hands back to the desk at that position."""

    def __init__(self, case: Case, length: int, last: str | int) -> None:
        names = case.rng.sample(DESK_NAMES, len(DESK_NAMES))
        self.case, self.route, self.question = case, names[:length], some_task(case)
        self.last = f"HANDOFF {names[last]}" if isinstance(last, int) else last
        lines = [*(f"HANDOFF {name}" for name in self.route[1:]), self.last]
        says = dict(zip(self.route, lines, strict=True))
        runaway = "Circular delegation"
        self.desks = {
            name: ScriptedAgent(case, name, [says.get(name, "Not me.")], 1, runaway)
            for name in sorted(names)
        }
        case.given(f"first={names[0]!r}; there are {len(names)} desks, and these reply: {says}")

    def expect(self, answer: Any, ending: str) -> None:
        case = self.case
        result = run(case, answer, self.question, dict(self.desks), self.route[0])
        said, route, reply = parts_of(case, result, "ending", "route", "reply")
        case.expect(said, ending, "The ending is wrong.")
        for name, desk in self.desks.items():
            desk.expect_shown([[self.question.content]] if name in self.route else [])
        case.expect(route, self.route, "The route should list the desks asked, in order.")
        case.expect(text_of(case, reply, "The reply"), self.last, "Return the last reply.")


@handoffs.criterion(length=[3, 5, 1, len(DESK_NAMES)], back_to=[0, 2, 0, 1])
def ends_circular_delegation(answer: Any, case: Case, length: int, back_to: int) -> None:
    """Ends circular delegation before any desk is asked twice."""
    HandoffChain(case, length, back_to).expect(answer, "circle")


@handoffs.criterion(length=[2, 1, len(DESK_NAMES)])
def reaches_the_answer(answer: Any, case: Case, length: int) -> None:
    """Follows handoffs to an answer, however long the route is."""
    reply = f"It takes {case.rng.randint(2, 40)} days."
    HandoffChain(case, length, reply).expect(answer, "answered")


@handoffs.criterion(
    reply=[
        "No HANDOFF needed: yes.",
        "To move a case, type HANDOFF law",
        "HANDOFFS are free.",
        "Handoff times are on the website.",
        "",
    ]
)
def reads_only_the_signal(answer: Any, case: Case, reply: str) -> None:
    """Treats a reply as an answer unless it starts with HANDOFF, in capitals, and a space."""
    HandoffChain(case, 2, reply).expect(answer, "answered")


@handoffs.criterion(length=[1, len(DESK_NAMES), 3], name=["insurance", "insurance", "law or money"])
def reports_a_stranger(answer: Any, case: Case, length: int, name: str) -> None:
    """Ends with "no such desk" when a handoff names a desk that does not exist."""
    HandoffChain(case, length, f"HANDOFF {name}").expect(answer, "no such desk")
