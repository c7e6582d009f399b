"""Lab 18's first exercise: a workflow that summarises notes, and survives failed calls."""

import asyncio
from collections import Counter
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import Unmet
from agentlab.core import ModelError, Request
from agentlab.course.lab18.parts.office import call_notes
from agentlab.course.lab18.roles import ROLES
from agentlab.course.shared.clients import llamaindex_llm
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Answer, Mock, Role, faults
from agentlab.mock.role import Fault, play

MODEL = "mock-note-taker"
GLANCES = 100  # at a workflow that makes no call, before it counts as stuck
STUCK = (
    "The workflow went quiet and never stopped. Is a step waiting: before a retry, or for an "
    "event that no step sends?"
)

summariser = Exercise("build_summariser", cases=1, max_calls=30, seconds=20)


def fails_on(failures: dict[str, int]) -> Fault:
    """A fault: HTTP 500 for the first so many requests that hold each text."""
    left = Counter(failures)

    def strike(role: Role, request: Request) -> Answer:
        for text in left:
            if text in request.text and left[text] > 0:
                left[text] -= 1
                raise ModelError("The server had an error (simulated).", 500, "server_error")
        return play(role, request)

    return faults.fault("fails_on", strike)


async def expect_summaries(
    answer: Any, case: Case, failures: list[int], *more: Fault, stuck: str = STUCK
) -> None:
    """Run the workflow on notes whose calls fail so many times each."""
    from llama_index.core.workflow import Workflow

    notes = call_notes(len(failures), case.rng.random())
    case.given(f"{len(notes)} notes; the model fails this many times on each: {failures}")
    mock = mock_in(case, ROLES)
    at = mock.endpoint(MODEL, fails_on(dict(zip(notes, failures, strict=True))), *more)
    workflow = await case.acall(answer, llamaindex_llm(at, max_retries=0))
    case.expect_type(workflow, Workflow)
    result = await result_of(workflow.run(notes=list(notes)), mock, case, stuck)

    calls = [[call for call in mock.calls if note in call.request.text] for note in notes]
    case.require(
        all(sum(note in call.request.text for note in notes) == 1 for call in mock.calls),
        "Each request should hold one note, whole.",
    )
    attempts = [min(count + 1, 3) for count in failures]
    case.expect([len(made) for made in calls], attempts, "The number of calls for each note:")
    replies = [made[-1].reply.text if made[-1].reply else None for made in calls]
    case.expect(result, replies, "The result should be the replies' text, in the notes' order.")


async def result_of(handler: Any, mock: Mock, case: Case, stuck: str) -> Any:
    """Patience is counted in turns of the event loop, so a busy machine does not use it up."""
    running = asyncio.ensure_future(handler)
    calls, quiet = 0, 0
    while quiet < GLANCES:
        if (await asyncio.wait([running], timeout=0.02))[0]:
            return running.result()
        calls, quiet = len(mock.calls), quiet + 1 if calls == len(mock.calls) else 0
    await handler.cancel_run()
    await asyncio.gather(running, return_exceptions=True)
    raise Unmet(stuck)


@summariser.criterion
async def summarises_each(answer: Any, case: Case) -> None:
    """Returns the model's summary of each note, from one call each."""
    await expect_summaries(answer, case, [0] * case.rng.randint(2, 4))


@summariser.criterion
async def overlaps_calls(answer: Any, case: Case) -> None:
    """Has three notes with the model at once."""
    gate = faults.meets(3)
    serial = "The model held its replies until three calls were open, and that never happened."
    await expect_summaries(answer, case, [0, 0, 0], gate, stuck=serial)
    case.require(gate.met, serial)


@summariser.criterion
async def retries_in_place(answer: Any, case: Case) -> None:
    """Retries only the note that failed, and keeps the order."""
    await expect_summaries(answer, case, [2, 0, 1])


@summariser.criterion
async def gives_up(answer: Any, case: Case) -> None:
    """Gives a note `None` after three failures, and keeps the others."""
    await expect_summaries(answer, case, case.rng.sample([0, 99], 2))


@summariser.criterion
async def ends_with_no_notes(answer: Any, case: Case) -> None:
    """Returns an empty list on a day with no notes."""
    await expect_summaries(answer, case, [])
