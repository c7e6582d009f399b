"""Lab 18's checks."""

import re
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab18.checks.claims import claims, dates
from agentlab.course.lab18.checks.notes import summariser
from agentlab.course.lab18.parts.office import NOT_FOUND, PERILS, handbook
from agentlab.course.lab18.roles import CITATION, ROLES
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.clients import llamaindex_llm
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Role
from agentlab.mock.role import Fault, play

citing = Exercise("ask_handbook", cases=1, max_calls=10, seconds=20)


class Asked:
    """One question put to the answer, over a handbook with figures of its own."""

    def __init__(self, answer: Any, case: Case, perils: list[str], *faults: Fault) -> None:
        from agentlab.course.lab18.parts.llamaindex_objects import index_of

        self.passages = handbook(case.rng.random())
        self.index = index_of(self.passages)
        self.question = " ".join(f"What is the {peril} excess?" for peril in perils)
        case.given(repr(self.question))
        mock = mock_in(case, ROLES)
        llm = llamaindex_llm(mock.endpoint("mock-handbook-reader", *faults), max_retries=0)
        self.result = case.call(answer, self.question, self.index, llm)
        case.expect(len(mock.calls), 1, "The number of model calls is off.")
        call = mock.calls[0]
        self.prompt, self.reply = call.request.text, call.reply.text if call.reply else ""
        case.given(f"{self.question!r}, to which the model replied {self.reply!r}")

    def source_of(self, peril: str) -> str:
        return next(source for source, text in self.passages.items() if peril in text)


def also_cites(number: int) -> Fault:
    """A fault: one more claim, which cites a passage that the model was never shown."""

    def wrap(role: Role) -> Role:
        return lambda request: f"{play(role, request).text} It is waived in winter. [{number}]"

    return wrap


@citing.criterion
def sends_best_three(answer: Any, case: Case) -> None:
    """Sends the question and the three best passages, numbered from 1, in one call."""
    asked = Asked(answer, case, [case.rng.choice(PERILS)])
    hits = asked.index.as_retriever(similarity_top_k=3).retrieve(asked.question)
    sent = sorted(text for text in asked.passages.values() if text in asked.prompt)
    case.expect(sent, sorted(hit.text for hit in hits), "The passages in the prompt:")
    numbers = re.findall(r"(?m)^ *\[(\d+)\]", asked.prompt)
    case.expect(numbers, ["1", "2", "3"], "The numbers in brackets that start the prompt's lines:")
    case.require(asked.question in asked.prompt, "The question is not in the prompt.")


@citing.criterion
def names_cited_sources(answer: Any, case: Case) -> None:
    """Returns the reply with only the sources that it cites, in its order, each once."""
    first, second = case.rng.sample(PERILS, 2)
    for perils in ([first], [first, second, second, first], [second, first, first]):
        asked = Asked(answer, case, perils)
        case.require(
            bool(CITATION.search(asked.reply)),
            "The model cited nothing. It needs the question, lines such as `[1] text`, and an "
            "instruction to cite them.",
        )
        sources = [asked.source_of(peril) for peril in dict.fromkeys(perils)]
        case.expect(asked.result, (asked.reply, sources), "The reply and its sources:")


@citing.criterion
def admits_ignorance(answer: Any, case: Case) -> None:
    """Says `NOT_FOUND`, with no source, when the reply cites nothing."""
    asked = Asked(answer, case, [case.rng.choice(["earthquake", "volcano"])])
    case.expect(asked.result, (NOT_FOUND, []), "Nothing supports this reply.")


@citing.criterion
def refuses_false_citation(answer: Any, case: Case) -> None:
    """Says `NOT_FOUND` when the reply cites a number that it was not given."""
    for number in (0, case.rng.randint(10, 19)):
        asked = Asked(answer, case, [case.rng.choice(PERILS)], also_cites(number))
        case.expect(asked.result, (NOT_FOUND, []), f"There was no passage [{number}].")


LAB = build_lab(__name__, [summariser, citing, dates, claims])
