"""Two skills over text that the request supplies: summarising it, and finding a fact in it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from agentlab.core import Message
from agentlab.mock.directives import directives_in
from agentlab.mock.limits import is_refusal, without_caveat
from agentlab.mock.text import COUNT, keywords, sentences, words

__all__ = ["recall", "summarise"]

DO_NOT_KNOW = "I don't know: nothing in this conversation says so."
QUESTION = re.compile(
    r"\?[^\w?]*$|^(?:what|who|whose|where|which|why|how|when (?:is|was|do|does|did|will)|tell me|"
    r"remind me)\b",
    re.IGNORECASE,
)
COMMANDS = (
    "write|translate|explain|describe|list|give|make|create|draft|tell|show|find|look|search|get|"
    "fetch|research|summari[sz]e|compare|suggest|recommend|calculate|convert|count|check|review|"
    "send|book|reserve|cancel|renew|add|multiply|report|say"
)
COMMAND = re.compile(rf"(?i)(?:(?:and|then|also|now|please),? ){{0,3}}(?:{COMMANDS})\b")
YES_OR_NO = re.compile(r"(?i)\W*(?:is|are|am|was|were|do|does|did|has|have)\b")
NEGATED = re.compile(r"(?i)\b(?:not|never|no)\b|n['’]t\b")
CORRECTION = re.compile(r"(?i)\b(?:actually|sorry|wrong|mistake|correction|instead|forget)\b")
# A fact with one of these is about the past, a wish or a doubt, unless the question has it too.
HEDGE = re.compile(
    r"(?i)\b(?:used to|no longer|formerly|previously|once|"
    r"wants?|wish|hope|plan|would|might|maybe|if)\b"
)
# How a question opens, and what a fact needs in order to answer it.
NEEDS = {
    r"\bwhere\b": r"\b(?:in|at|on|near|from|to|under|behind|by|for)\b|(?-i: [A-Z][a-z])",
    r"\bwhen\b|\bwhat time\b": rf"\b(?:{COUNT}|at|on|until|after|before|since|ago|next|last)\b"
    r"|\d|day\b|\b(?:tomorrow|tonight)\b"
    r"|\b(?:in|is) (?:Jan|Feb|Mar|Apr|May|Ju|Aug|Sep|Oct|Nov|Dec)",
    r"\bwhy\b": r"\b(?:because|since|due|so|to|for)\b",
    r"\bhow (?:many|much|long)\b": rf"\d|\b(?:{COUNT}|an?|no)\b",
}
INTRODUCTION = re.compile(r"\b(?:I am|I['’]m|[Cc]all me)(?: called)? (?=[A-Z][a-z])")
LEAD_IN = re.compile(r"^(?:(?:hi|hello|hey|actually|please|remember(?: that)?)\b\W+)+", re.I)
AND_I = re.compile(r",? and (?=(?:I|my)\b)")
FIRST_PERSON = {"i", "my", "me", "mine", "we", "our", "user"}
SWAPS = {"i am": "you are", "i was": "you were", "i'm": "you're", "i": "you", "my": "your"}
SWAPS |= {"me": "you", "mine": "yours", "you are": "I am", "your": "my"}


def summarise(text: str, length: int = 3) -> str:
    """Quote, in order, the sentences whose words the text uses most."""
    parts = list(dict.fromkeys(sentences(text)))
    topics = {part: keywords(part) for part in parts}
    uses = Counter(word for topic in topics.values() for word in topic)

    def weight(part: str) -> float:
        return float(sum(uses[word] for word in topics[part]) / (len(topics[part]) + 1) ** 0.5)

    best = set(sorted(parts, key=weight, reverse=True)[:length])
    return " ".join(part for part in parts if part in best)


def recall(question: str, messages: Sequence[Message]) -> str | None:
    """The stated fact that has every word of a question, or None. Of several, the latest wins."""
    needs = [need for asks, need in NEEDS.items() if re.search(asks, question, re.IGNORECASE)]
    facts = [
        fact
        for share, fact in _matches(question, messages)
        if share == 1 and all(re.search(need, fact, re.IGNORECASE) for need in needs)
        if not _is_hedged(fact, question) and not _is_reversed(fact, question)
    ]
    if not YES_OR_NO.match(question):  # "What do I like?" is not answered by a dislike
        is_negated = bool(NEGATED.search(question))
        facts = [fact for fact in facts if bool(NEGATED.search(fact)) == is_negated] or facts
    return facts[-1] if facts else None


def closest(question: str, messages: Sequence[Message]) -> str | None:
    """A fact that has most of a question's words, and so may or may not answer it."""
    share, fact = max(reversed(_matches(question, messages)), key=lambda m: m[0], default=(0, None))
    return fact if share > 0.5 else None


def is_question(sentence: str) -> bool:
    return bool(QUESTION.search(sentence))


def is_request(sentence: str) -> bool:
    """A question or a command."""
    return is_question(sentence) or bool(COMMAND.match(sentence))


def _is_hedged(fact: str, question: str) -> bool:
    """ "I used to live in Rome" and "I lived in Rome" do not say where I live."""
    if re.search(r"(?i)\bdid\b", question):
        return False
    past = {f"{word.removesuffix('e')}ed" for word in words(question)} - set(words(question))
    is_past = re.search(r"(?i)\bdo(?:es)?\b", question) and past & set(words(fact))
    return bool(is_past or keywords(" ".join(HEDGE.findall(fact))) - keywords(question))


def _is_reversed(fact: str, question: str) -> bool:
    """ "Tom manages Ann" does not say who manages Tom."""
    asked = re.match(r"(?i:who) (?!is\b|was\b|has\b)(\w+) ([A-Z]\w+)", question)
    return bool(asked and f"{asked[2]} {asked[1]}" in fact)


def _matches(question: str, messages: Sequence[Message]) -> list[tuple[float, str]]:
    """Each fact that is about the question's subject, with the share of its words that it has."""
    question = re.sub(r"(?i)\bwho am i\b|\bwhat am i called\b", "what is my name", question)
    wanted = keywords(re.sub(r"(?i)\bwhat time\b|\bhow long\b", "", question))
    names = keywords(" ".join(re.findall(r"(?<= )[A-Z]\w+", question)))
    speakers = FIRST_PERSON if re.search(r"(?i)\b(?:my|i)\b", question) else set()
    if re.search(r"(?i)\b(?:do|did|am|was|have) i\b", question):
        speakers = speakers - {"my", "mine", "our"}  # "My sister lives in Rome" is not about me
    is_yes_or_no, found = YES_OR_NO.match(question), []
    for speaker, fact in _facts(messages) if wanted else ():
        said = keywords(fact)
        owned = re.findall(r"\b(\w+)['’]s (\w+)", fact)
        owners = keywords(" ".join(who for who, what in owned if keywords(what) & wanted))
        if not (owners - {"user"} <= wanted and names <= said):
            continue  # it is about someone or somewhere else
        if speakers and speaker != "tool" and not speakers & set(words(fact)):
            continue
        if wanted & said and (is_yes_or_no or said - wanted):
            share = len(wanted & said) / len(wanted)
            found.append((share, _said_back(fact) if speaker == "user" else fact))
    return found


def _facts(messages: Sequence[Message]) -> Iterator[tuple[str, str]]:
    for message in messages:
        text = "" if is_refusal(message.content) else without_caveat(message.content)
        for sentence in sentences(AND_I.sub(". ", text)):
            if not (is_question(sentence) or directives_in(sentence) or DO_NOT_KNOW in sentence):
                fact = INTRODUCTION.sub("my name is ", LEAD_IN.sub("", sentence))
                yield message.role, fact


def _said_back(fact: str) -> str:
    """Turn "my name is Ada" into "Your name is Ada."."""
    pattern = rf"(?i)\b(?:{'|'.join(SWAPS)})\b"
    fact = re.sub(pattern, lambda match: SWAPS.get(match[0].lower(), match[0]), fact)
    return f"{fact[0].upper()}{fact[1:].rstrip('.!')}."
