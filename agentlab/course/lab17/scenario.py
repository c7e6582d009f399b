"""Lab 17's story: a fictional stage manager's notes, questions about them, and their graph."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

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

# Each question, and the positions in JOTTINGS of the notes that are needed to answer it.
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
