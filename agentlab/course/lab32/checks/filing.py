"""Exercise 6: one ticket and one page, whenever the power goes."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab32.checks.samples import STEPS, some_alert
from agentlab.course.lab32.parts.practice_desk import PowerCut, PracticeDesk

ticketing = Exercise("file_ticket", off_limits=STEPS)


def expect_desk(case: Case, desk: PracticeDesk, result: Any, tickets: int, pages: int) -> None:
    case.expect(len(desk.tickets), tickets, "The number of tickets:")
    case.expect(len(desk.pages), pages, "The number of pages:")
    case.expect(result, desk.tickets[-1], "It should return the Incident as it is now.")


@ticketing.criterion
def files_new_alert(answer: Any, case: Case) -> None:
    """Opens a ticket under the alert's episode, and pages only if it is urgent."""
    severity, urgent = [("warning", True), ("critical", False), ("warning", False)][case.number]
    desk, alert = PracticeDesk(), some_alert(case, 60, severity=severity)
    case.given(f"a new {severity} alert, urgent={urgent}")
    expect_desk(case, desk, case.call(answer, desk, alert, urgent, None), 1, int(urgent))
    case.require(desk.find(alert.episode) is not None, "Use alert.episode as the key.")


@ticketing.criterion
def repeats_nothing(answer: Any, case: Case) -> None:
    """Does nothing twice for the same alert, but files its next episode afresh."""
    desk, alert = PracticeDesk(), some_alert(case, 60)
    case.given("the same urgent alert, filed three times")
    results = [case.call(answer, desk, alert, True, None) for _ in range(3)]
    expect_desk(case, desk, results[-1], 1, 1)
    case.given("an urgent alert, and then the same labels a week later")
    expect_desk(case, desk, case.call(answer, desk, replace(alert, starts=6e5), True, None), 2, 2)


@ticketing.criterion
def joins_incident(answer: Any, case: Case) -> None:
    """Joins a given incident, and pages for it once, when it turns urgent."""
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


@ticketing.criterion
def survives_power_cut(answer: Any, case: Case) -> None:
    """Ends with one ticket and one page, whichever call it died after."""
    desk, alert = PracticeDesk(["create", "page", "find"][case.number]), some_alert(case, 60)
    case.given(f"an urgent alert; the process dies after desk.{desk.dies_after}, and runs again")
    with suppress(PowerCut):
        case.call(answer, desk, alert, True, None)
    expect_desk(case, desk, case.call(answer, desk, alert, True, None), 1, 1)
