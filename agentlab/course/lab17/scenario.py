"""Lab 17's story: a fictional stage manager's notes, the mock that tags them, and their graph."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from agentlab.core import Request
from agentlab.mock import Answer, Role
from agentlab.mock.assistant import assistant
from agentlab.mock.directives import DIRECTIVE
from agentlab.mock.limits import caveat, refusal, unfollowed
from agentlab.mock.skills import task_of
from agentlab.support.embedding import content_words

if TYPE_CHECKING:
    from agentlab.memory import Note

JOTTINGS = (
    "The costumes are stored in the boiler room.",
    "The fog machine is hired from Northgate Effects.",
    "Ines Okafor plays the ghost.",
    "The dress rehearsal in the main hall starts on Friday.",
    "The piano comes through the loading dock.",
    "The scenery travels in the blue van.",
    "The green room needs a new kettle and more mugs.",
    "The posters were ordered from Quill Press.",
    "Priya keeps the boiler room key.",
    "Ushers wear blue waistcoats at every evening show.",
    "Northgate Effects closes at noon on Saturdays.",
    "The blue van is at Harker Garage.",
    "The coffee machine in the foyer takes only coins.",
    "Ines Okafor is allergic to latex.",
    "The loading dock is blocked until Thursday.",
    "Harker Garage is shut for a week.",
    "Quill Press wants payment before printing.",
    "The dress rehearsal in the main hall starts on Sunday.",
)

# Each question, and the positions in JOTTINGS of the notes that it takes to answer it.
QUESTIONS = {
    "Who can get me to the costumes?": (0, 8),
    "How late can I return the fog machine?": (1, 10),
    "Which masks are safe for the ghost?": (2, 13),
    "When can we have the piano?": (4, 14),
    "What is delaying the scenery?": (5, 11, 15),
    "Why are the posters late?": (7, 16),
}

# From another production, so that a threshold is not chosen on the notes that will test it.
EXAMPLE_PAIRS = (
    ("The wigs are in the north attic.", "The north attic has a leaking roof.", True),
    ("Tomas Reyes runs the lights.", "Tomas Reyes is away in June.", True),
    ("The swords are lent by Castle Armoury.", "Castle Armoury wants a signed form.", True),
    ("The choir waits behind the side door.", "The side door squeaks badly when opened.", True),
    ("The wigs are in the north attic.", "The north car park costs two pounds.", False),
    ("The side door squeaks badly.", "Tickets are sold at the door after six.", False),
    ("Tomas Reyes runs the lights.", "The interval lasts twenty minutes.", False),
    ("The swords are lent by Castle Armoury.", "The choir needs more chairs.", False),
)

# The little that the mock knows about the world.
TOPICS = {
    "Wardrobe": {"costumes", "waistcoats", "wigs", "latex", "masks"},
    "Suppliers": {"hired", "ordered", "payment", "lent", "closes"},
    "Transport": {"van", "dock", "garage", "travels"},
    "Schedule": {"rehearsal", "thursday", "friday", "saturdays", "sunday", "week"},
    "Building": {"room", "hall", "foyer", "attic", "door"},
}
TAGGING = (
    "tag keyword label topic note text following list write suggest generate produce return reply "
    "respond separate comma short lower case lowercase single word few some several up one two "
    "three 1 2 3 most only nothing else no describe relevant each"
)
COMPARING = "say change difference between first second two old new later note line"


def note_keeper(request: Request) -> Answer | str:
    """Tag a note, or say what a second note changes in a first. The assistant does the rest."""
    instruction = " ".join(m.content for m in request.messages if m.role == "system")
    text = task_of(request)
    if re.search(r"(?i)\b(?:tags?|keywords?)\b", instruction):
        words = content_words(text)
        topics = [topic for topic, signs in TOPICS.items() if not signs.isdisjoint(words)]
        return ", ".join([*topics, *words[:4]]) + caveat(unfollowed(instruction, TAGGING))
    if "change" in instruction.lower() and "\n" in text:
        if left := unfollowed(instruction, DIRECTIVE, COMPARING):
            return refusal(left, can="tag a note, or say what a second note changes in a first")
        return _change(*(re.findall(r"\w+(?:[':]\w+)?", line) for line in text.split("\n", 1)))
    return assistant(request)


def _change(old: list[str], new: list[str]) -> str:
    """Two notes can be compared only if they differ in one short run of words."""
    if old == new:
        return "Nothing changed."
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    gone, added = old[start : len(old) - end], new[start : len(new) - end]
    if gone and added and max(len(gone), len(added)) <= min(start - 1, 2):
        return f"A later note says {' '.join(added)}, not {' '.join(gone)}."
    can = "compare notes in which a word or two replace others"
    return refusal("I cannot tell what the second note changes", can)


def _shared_start(first: list[str], second: list[str]) -> int:
    differences = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def draw_links(notes: Sequence["Note"]) -> None:
    """The notes from oldest to newest, with an arc for each link."""
    from matplotlib import pyplot as plt
    from matplotlib.patches import Arc

    row = {note.id: number for number, note in enumerate(notes)}
    size = (7, 0.3 + 0.21 * len(notes))
    _, axes = plt.subplots(figsize=size, facecolor="white", layout="constrained")
    for note in notes:
        here = row[note.id]
        axes.plot(0, here, "o", color="C0" if note.links else "0.7", markersize=5)
        axes.text(0.4, here, f"{note.id:2}  {note.text}", va="center", size=9, parse_math=False)
        for there in (row[link] for link in note.links if row[link] > here):
            middle, span = (0, (here + there) / 2), there - here
            axes.add_patch(Arc(middle, span, span, theta1=90, theta2=270, color="C0"))
    axes.set(xlim=(-len(notes) / 2, len(notes)), ylim=(len(notes), -1))
    axes.axis("off")
    plt.show()


ROLES: dict[str, Role] = {"mock-note-keeper": note_keeper}
