"""Find the learner that an instructor means by a name, an email address, a login or an id."""

import difflib
from collections.abc import Sequence

from agentlab.grading.batch.gradebook import Learner
from agentlab.grading.batch.roster import Person, Roster
from agentlab.support.words import listed, printable


class Directory:
    def __init__(self, learners: Sequence[Learner]) -> None:
        self._by_name = {learner.name.casefold(): learner for learner in learners}
        self._by_person = {_person(learner): learner for learner in learners}
        self._roster = Roster(list(self._by_person))

    def find(self, text: str) -> Learner:
        """Raise LookupError, with advice, unless the text fits one learner."""
        if learner := self._by_name.get(text.casefold()):
            return learner
        found = [self._by_person[person] for person in self._roster.named(text)]
        if len(found) == 1:
            return found[0]
        if found:
            problem = f"could be {listed(one.name for one in found)}. Write one of these"
        elif near := difflib.get_close_matches(text.casefold(), self._by_name, n=1):
            problem = f'is not in this class. The nearest name is "{self._by_name[near[0]].name}"'
        else:
            problem = "is not in this class. Write a name as the class page shows it"
        raise LookupError(printable(f'"{text[:80]}" {problem}.'))


def _person(learner: Learner) -> Person:
    return learner.person or Person(learner.identity.name, (learner.identity.id, learner.name))
