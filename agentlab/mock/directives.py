"""The instructions that mock roles obey, and a decorator that makes a prose role obey them."""

import functools
import json
import re
from dataclasses import dataclass, replace
from typing import Any

from agentlab.core import Message, Request
from agentlab.mock.limits import is_refusal, unfollowed, without_caveat
from agentlab.mock.role import Answer, Role, dice, play
from agentlab.mock.text import COUNT, count_of, sentences

__all__ = ["Directives", "obeys_directives", "recognise"]

CONTEXT = "context"  # the name of a message that holds what a colleague said, and gives no orders
QUOTED = re.compile(r'```.*?```|""".*?"""|<(\w+)>(?:(?!<\1>).)*?</\1>', re.DOTALL)
CLAUSE_END = re.compile(r"[.;:!?\n,]|\b(?:but|and|just)\b")
NEGATION = re.compile(
    r"\b(?:no|not|never|don't|dont|cannot|can't|without|avoid|instead of|rather than)\b"
    r"(?! (?:more|longer|exceed|over|forget))"
)
AT_LEAST = re.compile(r"(?:at least|minimum(?: of)?|(?:no|not) (?:fewer|less) than) $")
MORE_THAN = re.compile(r"(?:more than|longer than|over) $")
ASKS_FOR_LIMIT = re.compile(
    r"\b(?:in|within|under|below|most|max|maximum|limit|limited|cap|exceed|exceeding|than|up to|"
    r"fewer|less|only|keep|use|using|write|give|answer|reply|respond|summary|tops|over|stick)\b"
)
FORMATS = {
    "bullets": r"\bbullet(?:s|ed|[- ]?points?| list| form)\b|\b(?:as|in) a list\b|\bpoint form\b"
    r"|\bunordered list\b",
    "numbered": r"\b(?:numbered|ordered) (?:list|steps|points|items)\b"
    r"|\bnumber (?:each|the|your)\b",
    "json": r"\b(?:in|as|with|only|return|output|use|valid|format|give me|be)\W+(?:an? )?json\b"
    r"|\bjson (?:only|format|output|object)\b",
    "prose": r"\b(?:in|as|use) (?:an? |one )?(?:plain )?(?:prose|paragraph|plain text)\b",
}
# The words of a directive, for a role that accounts for every word of a question.
DIRECTIVE = re.compile(
    r"(?i)(?:\b(?:answer|reply|respond|use|using|keep|it|in|to|at|most|no|not|do|more|than|under|"
    r"within|exceed|max|maximum|of|up|only|exactly|fewer|less|a|limit|be|brief)\W{1,2}){0,6}"
    rf"(?:\b(?:{COUNT}|single)[- ](?:short )?(?:words?|sentences?|bullets?(?: points?)?)\b"
    r"(?: or (?:less|fewer)| max\w*)?|\bword (?:limit|count)\W{1,2}\d+|"
    r"\b(?:bullet(?:s|ed)?(?:[- ]points?| list)?|numbered list|json|(?:plain )?prose|brief)\b)"
)
MANNER = re.compile(
    r"(?i)(?:^|(?<=[.!?] ))(?:(?:please|always|only|you) ){0,3}"
    r"(?:answer|reply|respond|speak|talk|write)s?(?: only| it)? (?:in|like|as) ([^.!?\n]{1,80})",
    re.MULTILINE,
)
DELEGATE = (
    r"\bdelegat(?:e|ing|ion)\b|\b(?:hand|farm) (?:\w+ ){0,3}(?:off|over|out)\b"
    r"|\b(?:assign|route|pass) (?:\w+ ){1,3}to\b"
)
YOURSELF = (
    r"\b(?:do(?! not)|doing|handle|solve|answer|write|complete|work) (?:\w+ ){0,4}"
    r"(?:yourself|on your own|alone)\b"
)
OPENINGS = (
    "In short",
    "Briefly",
    "Put simply",
    "Here it is",
    "As I read it",
    "Well",
    "So",
    "Right",
)


@dataclass(frozen=True)
class Directives:
    word_limit: int | None = None
    sentence_limit: int | None = None  # "in one sentence", and also "three bullet points"
    format: str | None = None  # bullets, numbered, json or prose
    delegate: bool | None = None  # False is "do it yourself"

    @property
    def names(self) -> tuple[str, ...]:
        """What was recognised, as `Answer.directives` reports it."""
        found = (
            self.word_limit and f"word limit: {self.word_limit}",
            self.sentence_limit and f"sentence limit: {self.sentence_limit}",
            self.format and ("bullets" if self.format == "bullets" else f"format: {self.format}"),
            self.delegate is not None and ("delegate" if self.delegate else "do it yourself"),
        )
        return tuple(name for name in found if isinstance(name, str))


def recognise(request: Request) -> Directives:
    """Read the system and user messages, except for quoted blocks. A later directive wins."""
    found: dict[str, Any] = {}
    for message in request.messages:
        for sentence in sentences(_orders(message)):
            found |= directives_in(sentence)
    return Directives(**found)


def unknown_manner(request: Request) -> list[str]:
    """The words of "Reply in French" or "Talk like a pirate" that are no directive."""
    orders = (order for m in request.messages for order in MANNER.finditer(_orders(m)))
    manners = " ".join(order[1] for order in orders if not directives_in(order[0]))
    return unfollowed(manners, DIRECTIVE, "English plain text")


def _orders(message: Message) -> str:
    gives_orders = message.role in ("system", "user") and message.name != CONTEXT
    return QUOTED.sub(" ", message.content) if gives_orders else ""


def obeys_directives(role: Role) -> Role:
    """Shape a role's prose as its prompt asks, and vary it when the temperature is above zero."""

    @functools.wraps(role)
    def obedient(request: Request) -> Answer:
        answer, asked = play(role, request), recognise(request)
        text = answer.text
        if text and not answer.tool_calls and request.response_schema is None:
            body = without_caveat(text)
            if is_refusal(text) or (body != text and asked.format == "json"):
                # No limit may cut off what the role could not follow.
                text = _shape(text, Directives(format="json")) if asked.format == "json" else text
            else:
                text = _shape(_vary(body, request), asked) + text[len(body) :]
        reported = tuple(dict.fromkeys(answer.directives + asked.names))
        return replace(answer, text=text, directives=reported)

    return obedient


def directives_in(sentence: str) -> dict[str, Any]:
    """The fields of `Directives` that one sentence sets."""
    sentence = " ".join(sentence[:1000].casefold().replace("’", "'").split())
    found: dict[str, Any] = {}
    if limit := _limit(sentence, "words?"):
        found["word_limit"] = limit
    if limit := _limit(sentence, "sentences?|bullets?|points?(?= list)"):
        found["sentence_limit"] = limit
    for name, pattern in FORMATS.items():
        if (wanted := _wanted(sentence, pattern)) is not None:
            found["format"] = name if wanted else found.get("format", "prose")
    if (wanted := _wanted(sentence, DELEGATE)) is not None:
        found["delegate"] = wanted
    if (wanted := _wanted(sentence, YOURSELF)) is not None:
        found["delegate"] = not wanted
    return found


def _wanted(sentence: str, pattern: str) -> bool | None:
    """Whether the sentence asks for something or forbids it; None if it does not mention it."""
    match = re.search(pattern, sentence)
    return match and not NEGATION.search(CLAUSE_END.split(sentence[: match.start()])[-1])


def _limit(sentence: str, unit: str) -> int | None:
    sentence = sentence.replace("a single", "one")
    label = (
        rf"\b(?:(?:{unit}) (?:limit|cap|count)|max(?:imum)?[ _](?:{unit}))\D{{1,15}}?\b({COUNT})"
    )
    if match := re.search(label, sentence):
        return count_of(match[1])
    match = re.search(rf"\b({COUNT})[- ](?:short )?(?:{unit})\b(?! or more)", sentence)
    if not match:
        return None
    before = sentence[: match.start()]
    if AT_LEAST.search(before) or (
        MORE_THAN.search(before) and not re.search(r"\bno|n't|never", before)
    ):
        return None
    if before.strip("<=≤ ") and not ASKS_FOR_LIMIT.search(sentence):
        return None  # "The essay has 500 words" is a fact
    is_strict = re.search(r"(?:under|below|fewer than|less than|<) ?$", before)
    return max(1, count_of(match[1]) - bool(is_strict))


def _vary(text: str, request: Request) -> str:
    if request.temperature <= 0:
        return text
    choices = OPENINGS[: 3 + int(5 * min(request.temperature, 1))]
    return f"{dice(request, 'opening').choice(choices)}: {text}"


def _shape(text: str, asked: Directives) -> str:
    if not (asked.word_limit or asked.sentence_limit or asked.format):
        return text
    parts = sentences(text)[: asked.sentence_limit]
    if asked.word_limit:
        # A list mark or a JSON key counts as a word, so that `len(text.split())` is in the limit.
        is_list = asked.format in ("bullets", "numbered")
        parts = _fit(parts, asked.word_limit - (asked.format == "json"), is_list)
    if asked.format == "bullets":
        return "\n".join(f"- {part}" for part in parts)
    if asked.format == "numbered":
        return "\n".join(f"{number}. {part}" for number, part in enumerate(parts, 1))
    prose = " ".join(parts)
    return json.dumps({"answer": prose}, ensure_ascii=False) if asked.format == "json" else prose


def _fit(parts: list[str], room: int, mark: int) -> list[str]:
    """Keep whole sentences while they fit. Only a first sentence is ever cut short."""
    kept: list[str] = []
    for part in parts:
        if len(part.split()) + mark > room:
            return kept or [" ".join(part.split()[: max(1, room - mark)]) + "…"]
        kept.append(part)
        room -= len(part.split()) + mark
    return kept
