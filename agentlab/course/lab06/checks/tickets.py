"""Lab 06's check of a side effect that is safe to repeat."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from agentlab.builds.types import ChecklistItem, Comparison, Finding
from agentlab.checking import Case, Exercise
from agentlab.course.shared.contracts.stand_ins import AREAS
from agentlab.course.shared.ticket_service import Crash, TicketService

filing = Exercise("file_tickets")


class WatchedTicketService(TicketService):
    def __init__(
        self, case: Case, crashes: Collection[int] = (), timeouts: Collection[int] = ()
    ) -> None:
        super().__init__(crashes, timeouts)
        self.case = case

    def open(self, text: str, key: str | None = None) -> str:
        self.case.fuse.count()
        self.case.trace.add("call", "desk.open", content=f"key={key!r}, text={text!r}")
        self.case.expect_type(text, str, "The ticket's text")
        if key is not None:
            self.case.expect_type(key, str, "The key")
        return super().open(text, key)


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
    try:
        tickets: dict[str, str] = case.call(answer, desk, session, comparisons)
    except TimeoutError:
        case.fail("It gave up on a ticket before the third try.")
    case.expect_type(tickets, dict)
    areas = [c.item.policy_area for c in comparisons if c.finding is not Finding.MEETS]
    case.expect(sorted(tickets), sorted(areas), "The result's keys are the areas with a ticket.")
    if len(desk.tickets) > total:
        advice = "The desk has too many tickets. Does a repeat have the same key?"
    else:
        advice = "The desk has too few tickets. Do two different tickets share a key?"
    case.expect(len(desk.tickets), total, advice)
    for area, ticket in tickets.items():
        case.require(
            isinstance(ticket, str) and area in desk.tickets.get(ticket, ""),
            f"The result gives {ticket!r} for {area}. No ticket with that id names that area.",
        )
    return tickets


@contextmanager
def as_in_a_new_process(answer: Any) -> Iterator[None]:
    """Each process has its own `hash` of a string, so give the answer's code another one."""
    names = getattr(answer, "__globals__", {})

    def other_hash(value: object) -> int:
        return hash((value, "another process"))

    names.setdefault("hash", other_hash)
    try:
        yield
    finally:
        if names["hash"] is other_hash:
            del names["hash"]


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


@filing.criterion
def survives_a_crash(answer: Any, case: Case) -> None:
    """Run again after a crash, opens the rest and none twice."""
    call = case.number + 1
    review = some_review(case, f"the process dies just after ticket {call}; a new one runs it")
    desk = WatchedTicketService(case, crashes=[call])
    with suppress(Crash):
        case.call(answer, desk, *review)
    with as_in_a_new_process(answer):
        expect_filed(answer, case, desk, *review)


@filing.criterion
def ignores_rewording(answer: Any, case: Case) -> None:
    """Knows a repeat even when the model's words, its findings and the order have changed."""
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
    expect_filed(answer, case, desk, f"other-{session}", comparisons, total=6)


@filing.criterion
def retries_a_timeout(answer: Any, case: Case) -> None:
    """Tries again after a time-out, without a second ticket."""
    lost = [[1], [2, 3], [1, 2, 4, 5, 7, 8]][case.number]
    review = some_review(case, f"calls {lost} reach the desk, but their replies are lost")
    expect_filed(answer, case, WatchedTicketService(case, timeouts=lost), *review)


@filing.criterion
def gives_up(answer: Any, case: Case) -> None:
    """Lets the `TimeoutError` out after a ticket's third try."""
    desk = WatchedTicketService(case, timeouts=range(1, 1000))
    case.expect_raises(TimeoutError, answer, desk, *some_review(case, "every call times out"))
    case.expect(desk.calls, 3, "The number of calls before it gave up:")
