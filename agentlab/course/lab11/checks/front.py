"""Lab 11's exercises at the front of the house: the host and the inbox."""

from dataclasses import replace
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Request
from agentlab.course.lab11.checks.running import FUSE, SECONDS, Trial
from agentlab.course.lab11.parts.inbox import Desk, staff
from agentlab.course.shared.reservations import Guest, Restaurant
from agentlab.mock import Answer, Fault, Role, play

MOST_HOST_CALLS = 6

host = Exercise("make_host", cases=1, max_calls=FUSE, seconds=SECONDS)


async def serve(
    answer: Any, trial: Trial, *faults: Fault, fits: bool = True
) -> tuple[Restaurant, Guest, str]:
    restaurant = Restaurant(trial.seed)
    guest = restaurant.guest(fits)
    trial.case.given(f"{guest}{' The model keeps asking for the same tool.' if faults else ''}")
    agent = await trial.case.acall(answer, trial.client("mock-host", *faults), restaurant.tools)
    return restaurant, guest, await trial.last_message(agent, str(guest))


@host.criterion
async def books(answer: Any, case: Case) -> None:
    """Finds a table and books it, in one run."""
    restaurant, guest, _ = await serve(answer, Trial(case))
    ran = [run.name for run in restaurant.log]
    case.expect(ran, ["find_table", "book_table"], "These are the given tools that ran.")
    booked = [(made.guest_name, made.date, made.time) for made in restaurant.bookings]
    case.expect(booked, [(guest.name, guest.date, guest.time)], "The booking differs.")


@host.criterion
async def replies(answer: Any, case: Case) -> None:
    """Ends on the model's own reply, whether there was a table or not."""
    for fits in (True, False):
        trial = Trial(case)
        *_, said = await serve(answer, trial, fits=fits)
        if not said or said != trial.last_reply:
            message = "The run ended before the model could reply. Allow it one more request."
            case.fail(message, "the model's words to the guest", said)


def keeps_looking(role: Role) -> Role:
    """A fault: whatever the tools have said, the model starts again."""

    def looking(request: Request) -> Answer:
        asked = [message for message in request.messages if message.role == "user"]
        return play(role, replace(request, messages=asked))

    return looking


@host.criterion
async def is_bounded(answer: Any, case: Case) -> None:
    """Stops a model that calls tools for ever, within six requests."""
    trial = Trial(case)
    await serve(answer, trial, keeps_looking)
    if not 0 < (calls := len(trial.mock.calls)) <= MOST_HOST_CALLS:
        case.fail("Count the requests.", f"1 to {MOST_HOST_CALLS}", str(calls))


inbox = Exercise("make_inbox", cases=1, max_calls=FUSE, seconds=SECONDS)


async def ask_inbox(answer: Any, case: Case, *questions: tuple[int, int]) -> Trial:
    """Put questions to one team. Each is a desk's number and the number of one of its own."""
    trial = Trial(case)
    desks = staff(trial.seed)
    selector, clerk = trial.client("mock-inbox-selector"), trial.client("mock-inbox-clerk")
    team = await case.acall(answer, selector, clerk, list(desks))
    asked = []
    for desk_number, question_number in questions:
        desk = list(desks)[desk_number]
        question, fact = list(desks[desk].items())[question_number]
        asked.append(f"“{question}” (for the desk {desk.name})")
        case.given(", and then ".join(asked))
        before = len(trial.mock.calls)
        said = await trial.last_message(team, question)
        if fact not in said:
            calls = trial.mock.calls[before:]
            prompts = [call.request.text for call in calls if call.model == "mock-inbox-clerk"]
            case.fail(why_unanswered(prompts, desk, list(desks)), fact, said)
    return trial


def why_unanswered(prompts: list[str], wanted: Desk, desks: list[Desk]) -> str:
    """The likely cause, from what the desks' model was sent for one question."""
    if not prompts:
        return "No desk replied on `clerk_client`. A limit on messages counts the task as one."
    if len(prompts) > 1:
        return f"{len(prompts)} replies were made. The run must end after the first."
    informed = [desk for desk in desks if desk.notes in prompts[0]]
    if not informed:
        return "The desk that replied was sent no notes. Its model reads its `system_message`."
    if wanted not in informed:
        return f"The desk {informed[0].name} was picked. What was the selector offered, and told?"
    return "The run must end on the desk's answer."


@inbox.criterion
async def routes(answer: Any, case: Case) -> None:
    """The selector's model picks the desk, and that desk answers from its notes."""
    trial = await ask_inbox(answer, case, (2, 0), (1, 1))
    case.require(trial.calls_to("mock-inbox-selector") > 0, "The selector's model was not asked.")


@inbox.criterion
async def one_desk(answer: Any, case: Case) -> None:
    """Only one desk replies, and it is sent no other desk's notes."""
    trial = await ask_inbox(answer, case, (1, 0))
    case.expect(trial.calls_to("mock-inbox-clerk"), 1, "Count the desks' replies.")
    sent = trial.mock.calls[-1].request.text
    known = sum(desk.notes in sent for desk in staff(trial.seed))
    case.expect(known, 1, "Count the desks whose notes are in its prompt.")


@inbox.criterion
async def same_desk_twice(answer: Any, case: Case) -> None:
    """Two questions in a row can go to the same desk."""
    await ask_inbox(answer, case, (1, 0), (1, 1))
