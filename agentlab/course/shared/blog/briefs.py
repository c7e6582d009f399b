"""What the newsroom is asked to write. The beekeeping prices and rules are made up."""

from dataclasses import dataclass, replace

from agentlab.core import Message, user
from agentlab.course.shared.blog.pages import assignment, problems_of

INSPECTED = "the hive was inspected and found well."


@dataclass(frozen=True)
class Brief:
    topic: str
    questions: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def task(self) -> Message:
        return user(assignment(self.topic, self.questions), "client")

    @property
    def parts(self) -> list[Message]:
        """One task for each question."""
        return [user(assignment(self.topic, [question]), "client") for question in self.questions]

    @property
    def new_notes(self) -> list[str]:
        """The notes that did not come with the course, and so may be off the topic."""
        known = BEES.notes + PROCESSES.notes
        return [note for note in self.notes if note not in known and not note.endswith(INSPECTED)]

    def problems(self, post: str) -> list[str]:
        """A check in plain code: a title, an answer to each question, and no hearsay."""
        return problems_of(post, self.task.content)

    def with_archive(self, size: int) -> "Brief":
        """The same brief, with `size` more notes that answer nothing."""
        diary = (f"On day {day} {INSPECTED}" for day in range(size))
        return replace(self, notes=(*self.notes, *diary))


BEES = Brief(
    "Keeping bees on a roof",
    (
        "What does it cost?",
        "Do I need a permit?",
        "How do I avoid stings?",
        "When is the honey ready?",
    ),
    (
        "A hive with its colony costs about 400 euros.",
        "The town issues a permit for up to two hives.",
        "A veil and gloves prevent most stings.",
        "The first honey is ready in the second summer.",
        "A queen can lay more than a thousand eggs a day.",
        "A permit takes three weeks and the landlord's signature.",
        "Some say that the cost is earned back in a month.",
        "Stings are rarer on warm, calm days, when the foragers are out.",
        "Lime trees and lavender flower in early summer.",
        "A smoker and tools cost another 80 euros.",
        "Some say that bees never sting a person who hums.",
        "A strong colony gives about 15 kilos of honey a year.",
        "Drones are turned out of the hive in autumn.",
        "A colony clusters in winter to stay warm.",
    ),
)

PROCESSES = Brief(
    "Stopping a process on Linux",
    ("How do I find its PID?", "Which signal comes first?", "What if it hangs?"),
    (
        "The pgrep command prints the PID of each process with a given name.",
        "Send the signal SIGTERM first: it means TERMINATE, but lets the process tidy up.",
        "If it still hangs, kill -9 ends it at once.",
        "Some say that only a reboot helps when a process hangs.",
    ),
)
