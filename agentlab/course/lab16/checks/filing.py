"""Lab 16's second exercise: which notes go into the block, and which into the archive."""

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
    case.expect(wire.human["value"], after, "The human block should hold this text afterwards.")
    case.expect(wire.human["limit"], limit, "The block's limit must stay as it was.")
    case.expect(
        [(passage.get("text"), passage.get("tags")) for passage in wire.passages],
        [(note.text, [note.kind]) for note in archived],
        "It should create these passages, shown as (text, tags).",
    )


@filing.criterion(count=[1, 3, 2], repeats=[1, 1, 2])
def archives_incidents(answer: Any, case: Case, count: int, repeats: int) -> None:
    """Archives each incident as a tagged passage, and discards routine notes."""
    incidents = [incident(case) for _ in range(count)] * repeats
    notes = [incidents[0], Note("routine", routine(1, count)[0]), *incidents[1:]]
    known = profile(case, "team").text
    expect_filed(answer, case, notes, before=known, after=known, archived=incidents)


@filing.criterion(topics=[["team"], ["team", "rota"], []])
def adds_to_block(answer: Any, case: Case, topics: list[str]) -> None:
    """Adds profile notes to what the block already holds, one on each line."""
    known = [profile(case, topic) for topic in topics]
    notes = [profile(case, "project"), profile(case, "dashboard")]
    before, after = text_of(*known), text_of(*known, *notes)
    expect_filed(answer, case, notes, before=before, after=after, archived=[])


@filing.criterion
def repeats_nothing(answer: Any, case: Case) -> None:
    """Does not add or archive a line that the block already has."""
    known, new = profile(case, "team"), profile(case, "rota")
    notes = case.pick([known, new], [new, known], [new, new])
    after = text_of(known, new)
    limit = case.pick(2000, len(after), 2000)
    expect_filed(answer, case, notes, before=known.text, after=after, archived=[], limit=limit)


@filing.criterion(known=["The rota is B12", "The rota is B", "The rota is b1"])
def compares_whole_lines(answer: Any, case: Case, known: str) -> None:
    """Adds a note that is similar to a line of the block, but not the same."""
    new = Note("profile", "The rota is B1")
    expect_filed(answer, case, [new], before=known, after=f"{known}\n{new.text}", archived=[])


@filing.criterion(
    names=["short long", "short", "long short", "short other", "long incident short", "short"],
    spare=[0, -1, 2, 9, 0, 0],
    is_empty=[False] * 5 + [True],
)
def keeps_to_limit(answer: Any, case: Case, names: str, spare: int, is_empty: bool) -> None:
    """Fills the block up to its limit, and archives a profile note that does not fit."""
    known, short = [] if is_empty else [profile(case, "team")], profile(case, "rota")
    long = profile(case, "favourite dashboard for a long night")
    by_name = {"short": short, "long": long, "other": profile(case, "app")}
    by_name["incident"] = incident(case)
    notes, kept = [by_name[name] for name in names.split()], [short] if spare >= 0 else []
    expect_filed(
        answer,
        case,
        notes,
        before=text_of(*known),
        after=text_of(*known, *kept),
        archived=[note for note in notes if note not in kept],
        limit=len(text_of(*known, short)) + spare,
    )
