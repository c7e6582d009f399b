"""Lab 10, exercises 1 and 4: loops between agents that must end, and say how."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.course.shared.async_running import run
from agentlab.course.shared.blog.stand_ins import StandIn, some_task, text_of


def parts_of(case: Case, result: Any, *names: str) -> Any:
    if not isinstance(result, tuple | list) or len(result) != len(names):
        case.fail("The result has the wrong shape.", f"({', '.join(names)})", show(result))
    return result


rework = Exercise("rework")


class Dispute:
    """A writer who repeats itself after `cycle` drafts, and a reviewer who objects `noes` times."""

    def __init__(self, case: Case, max_reworks: int, noes: int = 99, cycle: int = 99) -> None:
        self.case, self.task, self.max_reworks = case, some_task(case), max_reworks
        stamp = case.rng.randrange(100, 900)
        drafts = [f"draft {stamp + n}" for n in range(cycle)]
        reviews = [f"NOT APPROVED: fix point {stamp + n}" for n in range(noes)] + ["APPROVED"]
        self.writer = StandIn(case, "the writer", drafts, runaway="Endless debate")
        self.reviewer = StandIn(case, "the reviewer", reviews, runaway="Endless debate")
        approves = "never approves" if noes == 99 else f"approves draft number {noes + 1}"
        repeats = "" if cycle == 99 else f"; draft number {cycle + 1} repeats the first"
        case.given(f"max_reworks={max_reworks}; the reviewer {approves}{repeats}")

    def expect(self, answer: Any, ending: str, drafts: int, reviews: int) -> None:
        case = self.case
        result = run(case, answer, self.task, self.writer, self.reviewer, self.max_reworks)
        said, draft = parts_of(case, result, "ending", "draft")
        case.expect(said, ending, "The ending differs.")
        case.expect(len(self.writer.said), drafts, "This is how many drafts were written.")
        case.expect(len(self.reviewer.said), reviews, "This is how many reviews were asked for.")
        case.expect(text_of(case, draft, "The draft"), self.writer.said[-1], "Return the last one.")


@rework.criterion
def ends_an_endless_debate(answer: Any, case: Case) -> None:
    """Ends an endless debate after `max_reworks` reworks, and says so."""
    limit = [case.rng.randint(2, 5), 0, 1][case.number]
    Dispute(case, limit).expect(answer, "out of reworks", limit + 1, limit + 1)


@rework.criterion
def stops_at_approval(answer: Any, case: Case) -> None:
    """Returns an approved draft at once, even on the last rework."""
    limit = case.rng.randint(2, 5)
    noes = [0, 1, limit][case.number]
    Dispute(case, limit, noes).expect(answer, "approved", noes + 1, noes + 1)


@rework.criterion
def carries_the_review(answer: Any, case: Case) -> None:
    """Shows the reviewer the latest draft, and the writer that draft and its review."""
    noes = case.number + 1
    dispute = Dispute(case, 5, noes)
    dispute.expect(answer, "approved", noes + 1, noes + 1)
    task, drafts, reviews = dispute.task.content, dispute.writer.said, dispute.reviewer.said
    dispute.reviewer.expect_shown([[task, draft] for draft in drafts])
    dispute.writer.expect_shown([[task], *([task, drafts[n], reviews[n]] for n in range(noes))])


@rework.criterion
def notices_a_repeat(answer: Any, case: Case) -> None:
    """Stops as stuck, with no further review, when any earlier draft comes back."""
    cycle = case.number + 1
    Dispute(case, [6, 6, 3][case.number], cycle=cycle).expect(answer, "stuck", cycle + 1, cycle)


handoffs = Exercise("follow_handoffs")


class Relay:
    """`length` desks in a row. The last says `last`, or hands back to the desk at that position."""

    def __init__(self, case: Case, length: int, last: str | int) -> None:
        beats = ["money", "law", "safety", "harvest", "tools", "plants", "weather", "health"]
        names = case.rng.sample(beats, len(beats))
        self.case, self.route, self.question = case, names[:length], some_task(case)
        self.last = f"HANDOFF {names[last]}" if isinstance(last, int) else last
        lines = [*(f"HANDOFF {name}" for name in self.route[1:]), self.last]
        says = dict(zip(self.route, lines, strict=True))
        self.desks = {
            name: StandIn(case, name, [says.get(name, "Not me.")], runaway="Circular delegation")
            for name in sorted(names)
        }
        case.given(f"first={names[0]!r}; the desks say {says}")

    def expect(self, answer: Any, ending: str) -> None:
        case = self.case
        result = run(case, answer, self.question, dict(self.desks), self.route[0])
        said, route, reply = parts_of(case, result, "ending", "route", "reply")
        case.expect(said, ending, "The ending differs.")
        for name, desk in self.desks.items():
            desk.expect_shown([[self.question.content]] if name in self.route else [])
        case.expect(route, self.route, "The route lists the desks that were asked, in order.")
        case.expect(text_of(case, reply, "The reply"), self.last, "Return the last reply.")


@handoffs.criterion
def ends_circular_delegation(answer: Any, case: Case) -> None:
    """Ends circular delegation before any desk is asked twice."""
    length, back_to = [(3, 0), (5, 2), (1, 0)][case.number]
    Relay(case, length, back_to).expect(answer, "circle")


@handoffs.criterion
def reaches_the_answer(answer: Any, case: Case) -> None:
    """Follows handoffs to an answer, however long the route."""
    reply = f"It takes {case.rng.randint(2, 40)} days."
    Relay(case, [2, 1, 8][case.number], reply).expect(answer, "answered")


@handoffs.criterion
def reads_only_the_signal(answer: Any, case: Case) -> None:
    """Takes a reply that only mentions a handoff for an answer."""
    replies = ["No HANDOFF needed: yes.", "To move a case, type HANDOFF law", "HANDOFFS are free."]
    Relay(case, 2, replies[case.number]).expect(answer, "answered")


@handoffs.criterion
def reports_a_stranger(answer: Any, case: Case) -> None:
    """Says so when a handoff names a desk that does not exist."""
    name = ["insurance", "insurance", "law or money"][case.number]
    Relay(case, case.number + 1, f"HANDOFF {name}").expect(answer, "no such desk")
