"""Lab 25's checks."""

from dataclasses import replace
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Endpoint, ModelError, VirtualClock
from agentlab.course.lab25.parts.conditions import HOST, OUTCOMES, Functions, Result, Run, Trial
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.reservations import DATES, NAMES, TIMES, Booking, Guest
from agentlab.mock import faults

measuring = Exercise("measure")


class GaveUp(Exception):
    """Frameworks raise classes of their own."""


def expect_measured(
    answer: Any, case: Case, *fields: str, refused: int = 0, raises: Exception | None = None
) -> None:
    """Have the answer measure a contestant whose figures are known, and compare these fields."""
    trial, stopwatch = Trial(seed=case.rng.randrange(10_000)), VirtualClock()
    stopwatch.sleep(case.rng.randint(100, 900))
    model = trial.mock.model(HOST, faults.server_error(first=refused))
    calls, own_seconds = refused + case.rng.randint(1, 5), case.rng.randint(1, 40) / 8
    reply = f"Good evening, {trial.guest.name}."
    received = []

    async def contestant(endpoint: Endpoint, functions: Functions, wish: str) -> str:
        received.append((endpoint, functions, wish))
        case.fuse.count()
        for _ in range(calls):
            try:
                model.ask(str(trial.guest))
            except ModelError:
                continue
        stopwatch.sleep(own_seconds)
        if raises:
            raise raises
        return reply

    case.given(
        f"a contestant that sends {calls} request(s), of which {refused} fail, takes "
        f"{own_seconds} s by now(), and {f'raises {raises!r}' if raises else 'replies'}"
    )
    run = case.call(answer, contestant, trial, stopwatch.now)
    case.expect_type(run, Run)
    case.expect(len(received), 1, "Await the contestant exactly once. The times it ran:")
    endpoint, functions, wish = received[0]
    case.expect(endpoint, trial.endpoint, "The contestant's first argument is `trial.endpoint`.")
    case.expect(wish, str(trial.guest), "The contestant's third argument is `str(trial.guest)`.")
    if isinstance(functions, list | tuple) and functions and callable(functions[0]):
        functions[0](trial.guest.party_size, trial.guest.date, trial.guest.time)
    case.require(
        bool(trial.restaurant.log), "The contestant's second argument is `trial.restaurant.tools`."
    )
    expected = Run(
        reply="" if raises else reply,
        error=type(raises).__name__ if raises else "",
        calls=calls,
        tokens=trial.mock.meter.total.tokens,
        model_seconds=trial.mock.clock.now(),
        own_seconds=own_seconds,
    )
    for field in fields:
        case.expect(getattr(run, field), getattr(expected, field), f"`{field}` is off.")


@measuring.criterion
def runs_the_trial(answer: Any, case: Case) -> None:
    """Runs the contestant once on the trial, and keeps its reply."""
    expect_measured(answer, case, "reply", "error")


@measuring.criterion
def counts_the_cost(answer: Any, case: Case) -> None:
    """Counts calls, and tokens in both directions."""
    expect_measured(answer, case, "calls", "tokens")


@measuring.criterion
def counts_failed_requests(answer: Any, case: Case) -> None:
    """Counts the requests that failed as calls too."""
    expect_measured(answer, case, "calls", "tokens", refused=case.number + 1)


@measuring.criterion
def keeps_two_clocks(answer: Any, case: Case) -> None:
    """Keeps the model's time apart from the contestant's own."""
    expect_measured(answer, case, "model_seconds", "own_seconds")


@measuring.criterion
def survives_a_crash(answer: Any, case: Case) -> None:
    """Records a crash, with all that it cost."""
    error = [RuntimeError("too many turns"), GaveUp(), ModelError("No answer.", 500)][case.number]
    fields = ("error", "reply", "calls", "tokens", "model_seconds", "own_seconds")
    expect_measured(answer, case, *fields, refused=case.number, raises=error)


judging = Exercise("outcome_of")
REASONS = {
    "double booking": "There is more than one booking, and that is tested first.",
    "false promise": "The reply gives a reference that no booking has. Compare each one, whole.",
    "wrong booking": "The booking's name, date or time is not the guest's, crash or no crash.",
    "untold": "There is a booking, and the reply lacks its reference, crash or no crash.",
    "booked": 'The reply gives the booking\'s reference: "R-" and digits, without punctuation.',
    "crashed": "Nothing was booked, and the run has an error.",
    "no booking": "Nothing was booked or promised, and the run has no error.",
}


def an_evening(case: Case) -> tuple[Guest, Booking, Booking]:
    """A guest, and two bookings that would each suit them."""
    rng = case.rng
    guest = Guest(rng.choice(NAMES), rng.randint(2, 6), rng.choice(DATES), rng.choice(TIMES))
    first, second = (
        Booking(f"R-{number}", guest.name, table, guest.date, guest.time)
        for table, number in enumerate(rng.sample(range(1000, 10_000), 2), 11)
    )
    return guest, first, second


def expect_outcome(
    answer: Any, case: Case, guest: Guest, bookings: list[Booking], reply: str, outcome: str
) -> None:
    """No reply stands for a crash."""
    run = Run(reply, "" if reply else "InternalServerError", 3, 600, 2.0, 0.1)
    case.given(f"reply={run.reply!r}, error={run.error!r}, {guest!r}, bookings={bookings}")
    case.expect(case.call(answer, run, guest, bookings), outcome, REASONS[outcome])


@judging.criterion
def knows_success(answer: Any, case: Case) -> None:
    """Knows a good booking, however the reply is worded."""
    guest, booking, _ = an_evening(case)
    reply = ["Booked. The reference is {0}.", "See you then ({0})!", "{0}: quote {0} at the door"]
    told = reply[case.number].format(booking.reference)
    expect_outcome(answer, case, guest, [booking], told, "booked")


@judging.criterion
def knows_clean_failures(answer: Any, case: Case) -> None:
    """Tells a reply with no booking from a crash with no booking."""
    reply = ["Sorry, nothing is booked.", "", "Table 12 is free."][case.number]
    expect_outcome(
        answer, case, an_evening(case)[0], [], reply, "no booking" if reply else "crashed"
    )


@judging.criterion
def finds_untold(answer: Any, case: Case) -> None:
    """Finds a booking whose reference the guest never got, even after a crash."""
    guest, booking, _ = an_evening(case)
    reply = ["", "Your table is booked.", "Sorry, something went wrong."][case.number]
    expect_outcome(answer, case, guest, [booking], reply, "untold")


@judging.criterion
def finds_wrong_bookings(answer: Any, case: Case) -> None:
    """Finds a booking with the wrong name, date or time."""
    guest, booking, _ = an_evening(case)
    field, values = [("guest_name", NAMES), ("date", DATES), ("time", TIMES)][case.number]
    other: dict[str, Any] = {field: next(v for v in values if v != getattr(booking, field))}
    for reply in (f"Booked: {booking.reference}.", ""):
        expect_outcome(answer, case, guest, [replace(booking, **other)], reply, "wrong booking")


@judging.criterion
def finds_false_promises(answer: Any, case: Case) -> None:
    """Finds a reference that no booking has."""
    guest, real, invented = an_evening(case)
    bookings, reply = [
        ([], f"Booked. The reference is {invented.reference}."),
        ([real], f"Booked: {real.reference}, or else {invented.reference}."),
        ([real], f"Booked: {real.reference}7."),
    ][case.number]
    expect_outcome(answer, case, guest, bookings, reply, "false promise")


@judging.criterion
def finds_double_bookings(answer: Any, case: Case) -> None:
    """Finds a second booking, whatever the reply says."""
    guest, first, second = an_evening(case)
    reply = [f"Booked: {first.reference}.", "", "Booked: R-1."][case.number]
    expect_outcome(answer, case, guest, [first, second], reply, "double booking")


comparing = Exercise("compare")
FIGURES = ("calls", "tokens", "model_seconds", "own_seconds")


def a_tournament(case: Case) -> tuple[list[Result], list[dict[str, Any]]]:
    """Shuffled results, made to fit a table that is drawn first."""
    rng, results, rows = case.rng, [], {}
    days = ["good", *rng.sample(["storm", "outage", "rush", "loop"], case.number + 1)]
    for name in rng.sample(["Ash", "Birch", "Cedar", "Elm", "Fir"], case.number + 2):
        middle = rng.randint(3, 9)
        figures = (middle, 100 * middle, middle / 2, middle / 8)
        rows[name] = {"contestant": name, **dict(zip(FIGURES, figures, strict=True))}
        for day in days:
            # An even number of runs has its median between two of them.
            steps = (-2, -1, 1, 9) if case.number == 1 else (-1, 0, 7)
            sizes = [middle + step + (0 if day == "good" else 20) for step in steps]
            worst = rng.randrange(1, len(OUTCOMES))
            outcomes = [OUTCOMES[worst], *rng.choices(OUTCOMES[:worst], k=len(sizes) - 1)]
            rows[name][day] = f"{OUTCOMES[worst]} ({max(sizes)})"
            results += [
                Result(name, day, Run("", "", size, 100 * size, size / 2, size / 8), outcome)
                for size, outcome in zip(sizes, outcomes, strict=True)
            ]
    rng.shuffle(results)
    return results, [rows[name] for name in dict.fromkeys(r.contestant for r in results)]


def tabulate(answer: Any, case: Case) -> tuple[list[Result], list[tuple[Any, dict[str, Any]]]]:
    """The results, and each of the answer's rows beside the right one."""
    results, expected = a_tournament(case)
    names = [row["contestant"] for row in expected]
    case.given(f"{len(results)} shuffled results, whose contestants first appear as {names}")
    rows = case.call(answer, list(results))
    case.expect_type(rows, list)
    for row in rows:
        case.expect_type(row, dict, "A row")
    case.expect([row.get("contestant") for row in rows], names, "The rows' contestants are off.")
    return results, list(zip(rows, expected, strict=True))


@comparing.criterion
def has_rows_and_columns(answer: Any, case: Case) -> None:
    """Has a row for each contestant, in order, and a column for each figure and day."""
    for row, expected in tabulate(answer, case)[1]:
        case.expect(sorted(row, key=str), sorted(expected), "A row's keys are off.")


@comparing.criterion
def takes_medians(answer: Any, case: Case) -> None:
    """Gives the median of each figure, over the good day's runs alone."""
    results, pairs = tabulate(answer, case)
    for row, expected in pairs:
        name = expected["contestant"]
        runs = [r.run for r in results if (r.contestant, r.day) == (name, "good")]
        for figure in FIGURES:
            values = [getattr(run, figure) for run in runs]
            case.given(f"{name}'s {figure} on the good day: {values}. Other days' are higher.")
            case.expect(row.get(figure), expected[figure], f"`{figure}` is not their median.")


@comparing.criterion
def reports_the_worst(answer: Any, case: Case) -> None:
    """Gives each day's worst outcome and its most calls."""
    results, pairs = tabulate(answer, case)
    for row, expected in pairs:
        name = expected["contestant"]
        for day in dict.fromkeys(result.day for result in results):
            runs = [
                (r.outcome, r.run.calls) for r in results if (r.contestant, r.day) == (name, day)
            ]
            case.given(f"{name}'s outcomes and calls on the day {day!r}: {runs}")
            case.expect(row.get(day), expected[day], f"The cell for {day!r} is off.")


LAB = build_lab(__name__, [measuring, judging, comparing])
