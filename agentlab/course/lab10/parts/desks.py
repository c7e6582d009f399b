"""Four desks that answer readers' questions, each from its own share of the notes."""

from agentlab.course.shared.blog.agents import Agent
from agentlab.course.shared.blog.newsroom import DESKS, Newsroom
from agentlab.course.shared.blog.pages import HEARSAY, answers_to, bullets

SUBJECTS = {name: subject for team in DESKS.values() for name, subject in team.items()}
ANSWER = "Answer the question by copying the facts that bear on it."


class Desks:
    """The same notes, held by four specialists, by one generalist, and as four skills."""

    def __init__(self, room: Newsroom) -> None:
        facts = [note for note in room.brief.notes if not HEARSAY.search(note)]
        shares = {name: answers_to(subject, facts) for name, subject in SUBJECTS.items()}
        unclaimed = [note for note in facts if not any(note in share for share in shares.values())]
        names = list(SUBJECTS)
        self.specialists: dict[str, Agent] = {}
        for place, name in enumerate(names):
            shares[name] += unclaimed[place :: len(names)]
            others = {other: SUBJECTS[other] for other in names[place + 1 :] + names[:place]}
            prompt = f'{ANSWER} If you cannot, reply "HANDOFF name".'
            self.specialists[name] = room.hire(name, "desk", prompt, shares[name], others)
        self.skills = {name: bullets(share) for name, share in shares.items()}
        self.front = room.hire(
            "front", "desk", f'{ANSWER} To get some, reply "ASK name".', (), SUBJECTS
        )
        self.generalist = room.hire("generalist", "desk", ANSWER, facts)
