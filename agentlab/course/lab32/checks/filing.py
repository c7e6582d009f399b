"""Exercise 6: one ticket and one page, even if the process is killed."""

from dataclasses import replace
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab32.checks.samples import STEPS, some_alert
from agentlab.course.lab32.parts.practice_desk import PowerCut, PracticeDesk

ticketing = Exercise("file_ticket", off_limits=STEPS)


def expect_desk(case: Case, desk: PracticeDesk, result: Any, tickets: int, pages: int) -> None:
    case.expect(len(desk.tickets), tickets, "The number of tickets is wrong.")
    case.expect(len(desk.pages), pages, "The number of pages is wrong.")
    case.expect(result, desk.tickets[-1], "Return the up-to-date Incident.")


@ticketing.criterion(severity=["warning", "critical", "warning"], urgent=[True, False, False])
def files_new_alert(answer: Any, case: Case, severity: str, urgent: bool) -> None:
    """Opens a ticket under the alert's episode, and pages only if it is urgent."""
    desk, alert = PracticeDesk(), some_alert(case, 60, severity=severity)
    case.given(f"a new {severity} alert, urgent={urgent}")
    expect_desk(case, desk, case.call(answer, desk, alert, urgent, None), 1, int(urgent))
    case.require(desk.find(alert.episode) is not None, "Use alert.episode as the key.")


@ticketing.criterion(urgent=[[True] * 3, [False] * 3, [False, True, False]])
def repeats_nothing(answer: Any, case: Case, urgent: list[bool]) -> None:
    """Does nothing twice for the same alert, but opens a new ticket for its next episode."""
    desk, alert = PracticeDesk(), some_alert(case, 60)
    case.given(f"the same alert, filed three times, with urgent={urgent}")
    results = [case.call(answer, desk, alert, is_urgent, None) for is_urgent in urgent]
    expect_desk(case, desk, results[-1], 1, int(any(urgent)))
    desk = PracticeDesk()
    desk.page(desk.create(alert.episode, alert), alert)
    case.given("an urgent alert that an earlier process has already filed and paged")
    expect_desk(case, desk, case.call(answer, desk, alert, True, None), 1, 1)
    case.given("an urgent alert, and then the same labels a week later")
    expect_desk(case, desk, case.call(answer, desk, replace(alert, starts=6e5), True, None), 2, 2)


@ticketing.criterion
def joins_incident(answer: Any, case: Case) -> None:
    """Joins a given incident, and pages for it once, when it becomes urgent."""
    desk = PracticeDesk()
    desk.create("earlier", some_alert(case, 0))
    for n, urgent in enumerate([False, True, True, False]):
        case.given(f"urgent={urgent}, incident={desk.tickets[0]}")
        result = case.call(answer, desk, some_alert(case, 60 + n), urgent, desk.tickets[0])
        expect_desk(case, desk, result, 1, min(n, 1))
    alert, given = some_alert(case, 90), desk.tickets[0]
    desk.create(alert.episode, alert)
    case.given(f"an alert that already has a ticket of its own, and incident={given}")
    case.expect(case.call(answer, desk, alert, False, given), given, "It should join `incident`.")


@ticketing.criterion(dies_after=["create", "page", "find"])
def survives_power_cut(answer: Any, case: Case, dies_after: str) -> None:
    """Ends with one ticket and one page, whichever call the process was killed after."""
    desk, alert = PracticeDesk(dies_after), some_alert(case, 60)
    case.given(f"an urgent alert; the process dies after desk.{dies_after}, and runs again")
    case.attempt(PowerCut, answer, desk, alert, True, None)
    expect_desk(case, desk, case.call(answer, desk, alert, True, None), 1, 1)
