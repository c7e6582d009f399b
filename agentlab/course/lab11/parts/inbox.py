"""The restaurant's inbox: desks that each know one subject, and a model that picks the desk."""

import random
from dataclasses import dataclass

from agentlab.core import Request
from agentlab.mock import Role, cannot
from agentlab.mock.limits import refusal, unfollowed
from agentlab.mock.sharing import calls_added_tools
from agentlab.mock.teams import next_speaker, users_task
from agentlab.mock.text import keywords, sentences


@dataclass(frozen=True)
class Department:
    """One desk of the inbox."""

    name: str
    handles: str  # which questions belong here
    notes: str  # what this desk knows, and no other


# What a desk handles, and two questions, each with the note that answers it.
SUBJECTS = {
    "Questions about the menu: dishes, soup, allergies.": {
        "What does the soup cost?": "The soup costs {} euros.",
        "How many dishes are vegan?": "We have {} vegan dishes.",
    },
    "Questions about getting here: parking, the bus, directions.": {
        "Which bus stops nearby?": "Bus {} stops nearby.",
        "How many parking spaces are there?": "There are {} parking spaces.",
    },
    "Questions about lost property: coats, umbrellas, phones.": {
        "How long do you keep lost coats?": "We keep lost coats for {} days.",
        "Where do I collect my umbrella?": "Collect an umbrella from locker {}.",
    },
}


def staff(seed: int = 0) -> dict[Department, dict[str, str]]:
    """Three desks. Each maps to the questions that it can answer, and their answers."""
    rng = random.Random(f"inbox {seed}")
    names = rng.sample(["north", "south", "east", "west", "upstairs"], len(SUBJECTS))
    desks = {}
    for name, (handles, facts) in zip(names, SUBJECTS.items(), strict=True):
        answers = {question: note.format(rng.randint(4, 30)) for question, note in facts.items()}
        desks[Department(name, handles, " ".join(answers.values()))] = answers
    return desks


def selector(request: Request) -> str:
    """Names the candidate whose description shares most words with the user's last message."""
    if speaker := next_speaker(request):
        return speaker
    raise cannot("a selector's prompt needs the roles and the conversation.")


def clerk(request: Request) -> str:
    """Answers the user's last question with a sentence of its system message."""
    question = users_task(request)
    told = "\n".join(m.content for m in request.messages if m.role == "system")
    notes = sentences(told.replace(": ", ":\n"))  # a lead-in such as "Your notes:" is not a note
    wanted = keywords(question)
    best = max(notes, key=lambda note: len(wanted & keywords(note)), default="")
    left = unfollowed(question, best, "how many much long which where any")
    if len(wanted & keywords(best)) > 1 and not left:
        return best
    apology = "Sorry, my notes do not cover that."
    return (
        f"{apology} {refusal(left, can='quote a note that has the words of the question')}"
        if left
        else apology
    )


ROLES: dict[str, Role] = {
    "mock-inbox-selector": selector,
    "mock-inbox-clerk": calls_added_tools(clerk),
}
