"""Lab 18's first exercise: a workflow that summarises notes, and survives failed calls."""

import asyncio
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import Unmet
from agentlab.course.lab18.parts.office import call_notes
from agentlab.course.lab18.roles import ROLES, fails_on
from agentlab.course.shared.clients import llamaindex_llm
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Fault, Mock, faults

MODEL = "mock-note-taker"
QUIET_POLLS = 100  # a workflow that makes no call in this many polls counts as stuck
STUCK = (
    "The workflow never finished. Does every path end in an event, and finally in a StopEvent? "
    "Does a step sleep before a retry?"
)
IN_ORDER = "The result should be the text of each reply, in the order of the notes."

summariser = Exercise("build_summariser", cases=1, max_calls=30, seconds=20)


async def expect_summaries(
    answer: Any,
    case: Case,
    failures: list[int],
    *more: Fault,
    status: int = 500,
    stuck: str = STUCK,
) -> tuple[Any, Mock, list[str]]:
    """Run the workflow on notes whose calls fail this many times each."""
    from llama_index.core.workflow import Workflow

    notes = call_notes(len(failures), case.rng.random())
    errors = f"; the number of calls that fail with HTTP {status} for each: {failures}"
    case.given(f"{len(notes)} notes{errors * any(failures)}")
    mock = mock_in(case, ROLES)
    at = mock.endpoint(MODEL, fails_on(dict(zip(notes, failures, strict=True)), status), *more)
    workflow = await case.acall(answer, llamaindex_llm(at, max_retries=0))
    case.require(isinstance(workflow, Workflow), "Return an instance of your Workflow class.")
    result = await result_of(workflow.run(notes=list(notes)), mock, case, stuck)

    calls = [[call for call in mock.calls if note in call.request.text] for note in notes]
    case.require(
        all(sum(note in call.request.text for note in notes) == 1 for call in mock.calls),
        "Each request should contain exactly one complete note.",
    )
    attempts = [min(count + 1, 3) for count in failures]
    case.expect([len(made) for made in calls], attempts, "The number of calls per note is wrong.")
    replies = [made[-1].reply.text if made[-1].reply else None for made in calls]
    case.expect(result, replies, IN_ORDER)
    return workflow, mock, notes


async def result_of(handler: Any, mock: Mock, case: Case, stuck: str) -> Any:
    """The wait is counted in turns of the event loop, so a busy machine does not shorten it."""
    running = asyncio.ensure_future(handler)
    calls, quiet = 0, 0
    while quiet < QUIET_POLLS:
        if (await asyncio.wait([running], timeout=0.02))[0]:
            return running.result()
        calls, quiet = len(mock.calls), quiet + 1 if calls == len(mock.calls) else 0
    await handler.cancel_run()
    await asyncio.gather(running, return_exceptions=True)
    raise Unmet(stuck)


@summariser.criterion
async def summarises_each(answer: Any, case: Case) -> None:
    """Returns the model's summary of each note, from one call each."""
    workflow, mock, notes = await expect_summaries(answer, case, [0] * case.rng.randint(4, 5))
    case.given("a second run of the same workflow, on 3 notes, the first and last of them equal")
    notes = [notes[1], notes[0], notes[1]]
    result = await result_of(workflow.run(notes=list(notes)), mock, case, STUCK)
    case.expect(len(result), len(notes), "The result should have one summary for each note.")
    for note, summary in zip(notes, result, strict=True):
        replies = [c.reply.text for c in mock.calls if c.reply and note in c.request.text]
        case.require(summary in replies, f"{IN_ORDER} For {note!r}, yours has {summary!r}")


@summariser.criterion
async def overlaps_calls(answer: Any, case: Case) -> None:
    """Sends three notes to the model at the same time."""
    gate = faults.meets(3)
    serial = "The model waited for three calls at the same time, but they never came."
    await expect_summaries(answer, case, [0, 0, 0], gate, stuck=serial)
    case.require(gate.met, serial)


@summariser.criterion(status=[500, 429])
async def retries_in_place(answer: Any, case: Case, status: int) -> None:
    """Retries only the note that failed, and keeps the order."""
    await expect_summaries(answer, case, case.pick([2, 0, 1], [2, 2]), status=status)


@summariser.criterion(failures=[[99, 0], [99]])
async def gives_up(answer: Any, case: Case, failures: list[int]) -> None:
    """Gives a note `None` after three failures, and keeps the others."""
    await expect_summaries(answer, case, failures)


@summariser.criterion
async def ends_with_no_notes(answer: Any, case: Case) -> None:
    """Returns an empty list on a day with no notes."""
    await expect_summaries(answer, case, [])
