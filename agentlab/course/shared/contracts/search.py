"""Find an area's clause in a contract, by scoring each sentence against that area's wording."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agentlab.builds.types import Contract
from agentlab.course.shared.contracts.wording import ENOUGH, HEADING, Wording, wording_of

MAX_QUOTE = 1_400  # characters
SENTENCE_END = re.compile(
    r"(?<=[.?!])(?<!\b[A-Z]\.)(?<!Inc\.)(?<!Ltd\.)(?<!Corp\.)(?<!Co\.)(?<!No\.)"
    r"[\"”)]? (?=[A-Z(\"“\d])"
)


class Clause(NamedTuple):
    score: float
    section_id: str
    quote: str


def find_clause(area: str, contract: Contract) -> Clause | None:
    """The best passage on the area (the earliest, of equals), or None if none is good enough."""
    return _best(area, tuple(contract.items()))


@lru_cache(maxsize=256)  # checks review the same few contracts many times over
def _best(area: str, sections: tuple[tuple[str, str], ...]) -> Clause | None:
    wording = wording_of(area)
    clauses = (clause for section in sections for clause in _clauses(wording, *section))
    return max(clauses, key=lambda clause: clause.score, default=None)


def _clauses(wording: Wording, section_id: str, text: str) -> Iterator[Clause]:
    if not re.search(f"{wording.topic}|{wording.title}", text.lower()):
        return
    sentences = sentences_of(text)
    for n, sentence in enumerate(sentences):
        score = wording.score(sentence.lower())
        if n and score >= 0 and _is_named_by(wording, sentences[n - 1]):
            score = max(score, ENOUGH - HEADING)
        if score <= 0 or is_title(sentence):
            continue
        titles = [sentence[:50], *filter(is_title, sentences[max(0, n - 3) : n]), text[:60]]
        score += HEADING * any(re.search(wording.heading, title.lower()) for title in titles)
        if score >= ENOUGH:
            yield Clause(score, section_id, _passage(wording, sentences[n:]).strip())


def _passage(wording: Wording, sentences: tuple[str, ...]) -> str:
    """The first sentence, and those after it that stay on the subject."""
    quote = sentences[0]
    for sentence in sentences[1:]:
        on_subject = re.search(wording.topic, sentence.lower()) and not is_title(sentence)
        if not on_subject or len(quote + sentence) > MAX_QUOTE:
            break
        quote += sentence
    return quote


def _is_named_by(wording: Wording, heading: str) -> bool:
    number = r"(?:(?:article|section) )?(?:[\d.]+ |\(\w\) )?"
    return bool(re.fullmatch(rf"{number}(?:{wording.title})\W*", heading.lower()))


def is_title(sentence: str) -> bool:
    """A heading, or a line from a table of contents: it names a subject and says nothing."""
    if re.search(r"(?i)\b(?:shall|will|may|must|is|are|agrees?)\b", sentence):
        return False
    words = re.findall(r"[^\W\d]{4,}", sentence)
    return len(sentence.split()) <= 4 or sum(w[0].isupper() for w in words) >= 0.8 * len(words)


@lru_cache(maxsize=4096)
def sentences_of(text: str) -> tuple[str, ...]:
    """Pieces short enough to quote. Joined with nothing between them, they are the text."""
    pieces, start = [], 0
    for end in [*(match.end() for match in SENTENCE_END.finditer(text)), len(text)]:
        while end - start > MAX_QUOTE:
            breaks = (text.rfind(mark, start + 400, start + MAX_QUOTE) for mark in (";", ",", " "))
            cut = next((at + 1 for at in breaks if at > 0), start + MAX_QUOTE)
            pieces.append(text[start:cut])
            start = cut
        pieces.append(text[start:end])
        start = end
    return tuple(pieces)
