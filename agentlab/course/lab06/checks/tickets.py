"""Lab 06's check of a side effect that is safe to repeat."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agentlab.builds.types import ChecklistItem, Comparison, Finding
from agentlab.checking import Case, Exercise
from agentlab.course.shared.contracts.stand_ins import AREAS
from agentlab.course.shared.new_process import as_in_a_new_process
from agentlab.course.shared.ticket_service import Crash, TicketService

filing = Exercise("file_tickets")


class WatchedTicketService(TicketService):
    """`lost[n]` is how many tries time out for the nth area that it is asked about."""

    def __init__(self, case: Case, crashes: Collection[int] = (), lost: Sequence[int] = ()) -> None:
        super().__init__(crashes)
        self.case, self.lost = case, lost
        self.tries: Counter[str] = Counter()

    def open(self, text: str, key: str | None = None) -> str:
        self.case.fuse.count()
        self.case.trace.add("call", "desk.open", content=f"key={key!r}, text={text!r}")
        self.case.expect_type(text, str, "The ticket's text")
        if key is not None:
            self.case.expect_type(key, str, "The key")
        area = next((area for area in AREAS if area in text), "")
        self.case.require(bool(area), f"The ticket's text should name its area. It is {text!r}.")
        self.tries[area] += 1
        ticket = super().open(text, key)
        if self.tries[area] <= dict(zip(self.tries, self.lost, strict=False)).get(area, 0):
            raise TimeoutError("The ticket service did not reply.")
        return ticket


def some_review(case: Case, what: str) -> tuple[str, list[Comparison]]:
    """A session, and five comparisons of which three need a ticket. Two have no section."""
    findings = [Finding.MEETS, Finding.MEETS, Finding.DEVIATES, Finding.MISSING, Finding.MISSING]
    comparisons = []
    for area, finding in zip(case.rng.sample(AREAS, 5), case.rng.sample(findings, 5), strict=True):
        section = None if finding is Finding.MISSING else str(case.rng.randint(1, 30))
        quote = section and f"Clause {section}."
        comparisons.append(Comparison(ChecklistItem(area, section), finding, quote, "See above."))
    listed = ", ".join(f"{c.item.policy_area}: {c.finding}" for c in comparisons)
    case.given(f"{listed}; {what}")
    return f"review-{case.rng.randrange(10**6)}", comparisons


def expect_filed(
    answer: Any,
    case: Case,
    desk: TicketService,
    session: str,
    comparisons: list[Comparison],
    total: int = 3,
) -> dict[str, str]:
    too_soon = "It gave up on a ticket before the third try."
    with as_in_a_new_process(answer), case.expect_no(TimeoutError, too_soon):
        tickets: dict[str, str] = case.call(answer, desk, session, comparisons)
    case.expect_type(tickets, dict)
    areas = [c.item.policy_area for c in comparisons if c.finding is not Finding.MEETS]
    case.expect(sorted(tickets), sorted(areas), "The keys should be the areas with a ticket.")
    if len(desk.tickets) > total:
        advice = (
            "Too many tickets were opened. A repeat needs the same key, even in a new process, "
            "where hash(), id(), the time and global variables are different."
        )
    else:
        advice = "Too few tickets were opened. Do two different tickets share a key?"
    case.expect(len(desk.tickets), total, advice)
    for area, ticket in tickets.items():
        case.require(
            isinstance(ticket, str) and area in desk.tickets.get(ticket, ""),
            f"The result gives {ticket!r} for {area}. No ticket with that id names that area.",
        )
    return tickets


def reworded(comparison: Comparison) -> Comparison:
    """What a model might say of the same item on a second run."""
    swapped = {Finding.DEVIATES: Finding.MISSING, Finding.MISSING: Finding.DEVIATES}
    finding = swapped.get(comparison.finding, Finding.MEETS)
    quote = None if finding is Finding.MISSING else "Another clause."
    return replace(comparison, finding=finding, quote=quote, explanation="As noted.")


@filing.criterion
def opens_tickets(answer: Any, case: Case) -> None:
    """Opens a ticket for each area that deviates or is missing, and returns the ids."""
    expect_filed(answer, case, WatchedTicketService(case), *some_review(case, "nothing goes wrong"))
    session, comparisons = some_review(case, "")
    case.given("every finding is MEETS")
    case.trace.clear()
    met = [c for c in comparisons if c.finding is Finding.MEETS]
    expect_filed(answer, case, WatchedTicketService(case), session, met, total=0)


@filing.criterion
def survives_a_crash(answer: Any, case: Case) -> None:
    """When it is run again after a crash, opens the remaining tickets and none twice."""
    call = case.number + 1
    review = some_review(case, f"the process dies just after ticket {call}; a new one runs it")
    desk = WatchedTicketService(case, crashes=[call])
    with suppress(Crash), as_in_a_new_process(answer):
        case.call(answer, desk, *review)
    expect_filed(answer, case, desk, *review)


@filing.criterion
def ignores_rewording(answer: Any, case: Case) -> None:
    """Recognises a repeat even when the model's words, its findings and the order have changed."""
    session, first = some_review(case, "then reversed, reworded, with deviates ↔ missing")
    desk = WatchedTicketService(case)
    tickets = expect_filed(answer, case, desk, session, first)
    second = [reworded(comparison) for comparison in reversed(first)]
    again = expect_filed(answer, case, desk, session, second)
    case.expect(again, tickets, "The second run should return the first run's ids.")


@filing.criterion
def tells_sessions_apart(answer: Any, case: Case) -> None:
    """Gives another session its own tickets."""
    session, comparisons = some_review(case, "two sessions have these same findings")
    desk = WatchedTicketService(case)
    expect_filed(answer, case, desk, session, comparisons)
    other = case.pick(f"other-{session}", f"{session}-2", session.upper())
    case.given(f"{case.description}: {session!r} and {other!r}")
    expect_filed(answer, case, desk, other, comparisons, total=6)


@filing.criterion(lost=[[1, 0, 0], [0, 2, 0], [2, 2, 2]])
def retries_a_timeout(answer: Any, case: Case, lost: list[int]) -> None:
    """Tries again after a timeout, without opening a second ticket."""
    review = some_review(case, f"the number of replies that are lost for each ticket is {lost}")
    expect_filed(answer, case, WatchedTicketService(case, lost=lost), *review)


@filing.criterion(number=[1, 2, 3])
def gives_up(answer: Any, case: Case, number: int) -> None:
    """Raises the `TimeoutError` after a ticket's third try."""
    desk = WatchedTicketService(case, lost=[0] * (number - 1) + [1000] * 3)
    review = some_review(case, f"every try times out, from ticket {number} on")
    case.expect_raises(TimeoutError, answer, desk, *review)
    most = max(desk.tries.values(), default=0)
    case.expect(most, 3, "It should give up after three tries for one ticket.")
    case.require(list(desk.tries.values()).count(3) == 1, "It went on after a third TimeoutError.")
