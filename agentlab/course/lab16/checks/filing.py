"""Lab 16's second exercise: what goes into the block, what to the archive, and what nowhere."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab16.parts.migration import Note
from agentlab.course.lab16.parts.wire import Wire
from agentlab.course.shared.on_call.story import SERVICES, routine

filing = Exercise("file_notes")


def profile(case: Case, topic: str) -> Note:
    return Note("profile", f"The user's {topic} is {case.rng.choice(SERVICES)}.")


def incident(case: Case) -> Note:
    service = case.rng.choice(SERVICES)
    return Note("incident", f"Incident {case.rng.randint(5000, 9999)}: {service} was restarted.")


def text_of(*notes: Note) -> str:
    return "\n".join(note.text for note in notes)


def expect_filed(
    answer: Any,
    case: Case,
    notes: list[Note],
    *,
    before: str,
    after: str,
    archived: list[Note],
    limit: int = 2000,
) -> None:
    wire = Wire(before, limit, f"agent-{case.rng.getrandbits(24):x}")
    case.given(f"a block holding {before!r}, with a limit of {limit}; notes = {notes}")
    case.call(answer, wire.client, wire.agent_id, notes)
    case.expect(wire.human["value"], after, "The human block afterwards:")
    case.expect(wire.human["limit"], limit, "The block's limit must stay as it was.")
    case.expect(
        [(passage.get("text"), passage.get("tags")) for passage in wire.passages],
        [(note.text, [note.kind]) for note in archived],
        "The passages that were created, as (text, tags):",
    )


@filing.criterion
def archives_incidents(answer: Any, case: Case) -> None:
    """Archives each incident as a tagged passage, and drops routine notes."""
    incidents = [incident(case) for _ in range(case.number + 1)]
    notes = [incidents[0], Note("routine", routine(1, case.number)[0]), *incidents[1:]]
    known = profile(case, "team").text
    expect_filed(answer, case, notes, before=known, after=known, archived=incidents)


@filing.criterion
def adds_to_block(answer: Any, case: Case) -> None:
    """Adds profile notes to what the block already holds, a line each."""
    known = [profile(case, topic) for topic in ("team", "rota")[: [1, 2, 0][case.number]]]
    notes = [profile(case, "dashboard"), profile(case, "project")]
    before, after = text_of(*known), text_of(*known, *notes)
    expect_filed(answer, case, notes, before=before, after=after, archived=[])


@filing.criterion
def repeats_nothing(answer: Any, case: Case) -> None:
    """Does not add a line that the block already has."""
    known, new = profile(case, "team"), profile(case, "rota")
    notes = [[known, new], [new, known], [new, new]][case.number]
    expect_filed(answer, case, notes, before=known.text, after=text_of(known, new), archived=[])


@filing.criterion
def compares_whole_lines(answer: Any, case: Case) -> None:
    """Adds a note whose text is only a part of a line that the block has."""
    new = Note("profile", f"The user is on rota {case.rng.randint(1, 9)}")
    known = f"{new.text}{case.rng.randint(0, 9)}"
    expect_filed(answer, case, [new], before=known, after=f"{known}\n{new.text}", archived=[])


@filing.criterion
def keeps_to_limit(answer: Any, case: Case) -> None:
    """Fills the block up to its limit, and archives a profile note that does not fit."""
    known, short = profile(case, "team"), profile(case, "rota")
    long = profile(case, "favourite dashboard for a long night")
    notes, kept, archived, spare = [
        ([short, long], [short], [long], 0),
        ([short], [], [short], -1),
        ([long, short], [short], [long], 2),
    ][case.number]
    limit, after = len(text_of(known, short)) + spare, text_of(known, *kept)
    expect_filed(
        answer, case, notes, before=known.text, after=after, archived=archived, limit=limit
    )
