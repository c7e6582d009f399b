"""The role behind `mock-note-keeper`: it tags a note, or compares two."""

import re

from agentlab.core import Request
from agentlab.mock import Answer, Role
from agentlab.mock.assistant import assistant
from agentlab.mock.directives import DIRECTIVE
from agentlab.mock.limits import caveat, refusal, unfollowed
from agentlab.mock.skills import task_of
from agentlab.support.embedding import content_words

# The only general knowledge that the mock has.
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


ROLES: dict[str, Role] = {"mock-note-keeper": note_keeper}
