"""Lab 18's checks."""

import re
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab18.checks.claims import claims, dates
from agentlab.course.lab18.checks.notes import summariser
from agentlab.course.lab18.parts.office import NOT_FOUND, PERILS, handbook
from agentlab.course.lab18.roles import CITATION, ROLES, also_cites
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.clients import llamaindex_llm
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Fault

citing = Exercise("ask_handbook", cases=1, max_calls=10, seconds=20)


class HandbookQuery:
    """One call of the answer, on a handbook whose amounts and pages are seeded."""

    def __init__(
        self, answer: Any, case: Case, perils: list[str], *faults: Fault, note: str = ""
    ) -> None:
        from agentlab.course.lab18.parts.llamaindex_objects import index_of

        self.passages = handbook(case.rng.random())
        self.index = index_of(self.passages)
        self.question = " ".join(f"What is the {peril} excess?" for peril in perils)
        case.given(f"{self.question!r}{note}")
        case.trace.clear()
        mock = mock_in(case, ROLES)
        llm = llamaindex_llm(mock.endpoint("mock-handbook-reader", *faults), max_retries=0)
        self.result = case.call(answer, self.question, self.index, llm)
        case.expect(len(mock.calls), 1, "It should make exactly one model call.")
        call = mock.calls[0]
        self.prompt, self.reply = call.request.text, call.reply.text if call.reply else ""
        case.given(f"{self.question!r}, to which the model replied {self.reply!r}")

    def source_of(self, peril: str) -> str:
        return next(source for source, text in self.passages.items() if peril in text)


@citing.criterion
def sends_best_three(answer: Any, case: Case) -> None:
    """Sends the question and the three best passages, numbered from 1, in one call."""
    query = HandbookQuery(answer, case, [case.rng.choice(PERILS)])
    hits = query.index.as_retriever(similarity_top_k=3).retrieve(query.question)
    sent = sorted(text for text in query.passages.values() if text in query.prompt)
    case.expect(sent, sorted(hit.text for hit in hits), "The prompt has the wrong passages.")
    numbers = re.findall(r"(?m)^ *\[(\d+)\]", query.prompt)
    case.expect(numbers, ["1", "2", "3"], "Each passage needs a line that starts with its number.")
    case.require(query.question in query.prompt, "The question is not in the prompt.")


@citing.criterion
def names_cited_sources(answer: Any, case: Case) -> None:
    """Returns the reply with only the sources that it cites, in its order, each once."""
    first, second, third = case.rng.sample(PERILS, 3)
    for perils in ([first], [first, second, second, first], [second, first, third, first]):
        query = HandbookQuery(answer, case, perils)
        case.require(
            bool(CITATION.search(query.reply)),
            "The model cited nothing. It needs the question, lines such as `[1] text`, and an "
            "instruction to cite them.",
        )
        sources = [query.source_of(peril) for peril in dict.fromkeys(perils)]
        case.expect(query.result, (query.reply, sources), "The reply or its sources are wrong.")


@citing.criterion
def admits_ignorance(answer: Any, case: Case) -> None:
    """Returns `NOT_FOUND`, with no source, when the reply cites nothing."""
    query = HandbookQuery(answer, case, [case.rng.choice(["earthquake", "volcano"])])
    case.expect(query.result, (NOT_FOUND, []), "This reply cites no passage.")


@citing.criterion(number=[0, 4, 12])
def refuses_false_citation(answer: Any, case: Case, number: int) -> None:
    """Returns `NOT_FOUND` when the reply cites a number that it was not given."""
    fault = also_cites(number, first=case.pick(False, True))
    note = f", with a model that also cites [{number}]"
    query = HandbookQuery(answer, case, [case.rng.choice(PERILS)], fault, note=note)
    case.expect(query.result, (NOT_FOUND, []), f"There was no passage [{number}].")


LAB = build_lab(__name__, [summariser, citing, dates, claims])
