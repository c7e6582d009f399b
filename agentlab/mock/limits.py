"""How a role finds what it did not understand in a question, and how it says so.

A role lists what it has read, and answers only if nothing is left over:

    if left := unfollowed(question, YEAR, "revenue sales total", region):
        return refusal(left, can="find the revenue of a year")

A role whose reply must be JSON raises `cannot(not_followed(left))` instead. A role that must take
any wording, or that only quotes, may do the part that it followed and add `caveat(left)`.
"""

import re
from collections.abc import Sequence

from agentlab.mock.text import stem, words

__all__ = [
    "REAL_MODEL",
    "caveat",
    "decisive",
    "is_refusal",
    "not_followed",
    "refusal",
    "unfollowed",
    "without_caveat",
]

REAL_MODEL = (
    "For a real model, set AGENTLAB_MODEL, or run `agentlab setup local-model` for a local one."
)
I_AM_A_MOCK = "I am a mock model, and"
# Words that never change what is asked. "Not", "or", "than", "all", "why", "who" and "how" do.
FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and are as at be been by can could d did do does for from get give
        had has have hello hey hi i in into is it its just kindly know let like ll m me my need of
        ok okay on our please re s show so tell thank thanks that the their them then there these
        they this those to us ve want was we were what will with would you your""",
    )
)
TOKEN = re.compile(r"\d+(?:[.,]\d+)*(?![^\W_])|[^\W_]+|[%<>=≤≥≠+*/^×÷$€£¥]")
NOT = re.compile(r"(?i)\b(?:can['’]t|cannot|won['’]t)\b|n['’]t\b")
NEGATIONS = ("not", "no", "never", "without")
COMPARISON = (
    r"(?:high|low|larg|small|bigg|cheap|long|short|old|young|fast|slow|earli)(?:er|est)"
    r"|most|least|best|worst"
)
# Words that turn a question into another one, whatever it is about.
DECISIVE = re.compile(
    rf"(?i){'|'.join(NEGATIONS)}|nor|except|exclud\w+|besides|apart|unless|if|only|but|or|instead"
    rf"|than|more|less|fewer|{COMPARISON}"
    r"|above|below|over|before|after|since|until|ago|last|next|previous|per|each|every"
    r"|average|why|twice|half|add|subtract|multiply|divide|\d.*|[%<>=≤≥≠^]"
)
CAVEAT = "\n\nThis is only part of an answer."
MOST_NAMED, LONGEST_NAMED = 6, 30


def unfollowed(question: str, *understood: str | re.Pattern[str]) -> list[str]:
    """The words, numbers and signs of a question that a role has not accounted for, in order.

    A pattern accounts for the text that it matches. A string accounts for each of its words,
    wherever it stands, in any letter case and with any ending: "book" covers "Booking".
    """
    known: set[str] = set()
    for part in understood:
        if isinstance(part, str):
            known |= {stem(word) for word in (*words(part), *TOKEN.findall(part.casefold()))}
        else:
            question = part.sub(" ", question)
    left = (
        token
        for token in TOKEN.findall(NOT.sub(" not", question))
        if token.casefold() not in FILLER and stem(token.casefold()) not in known
    )
    return list(dict.fromkeys(left))


def decisive(left: Sequence[str]) -> list[str]:
    """Those of the words that are negations, conditions, comparisons, numbers or arithmetic."""
    return [word for word in left if DECISIVE.fullmatch(word)]


def not_followed(left: Sequence[str]) -> str:
    """'I could not follow "excluding", "South".', for what `unfollowed` returned."""
    named = ", ".join(f'"{word[:LONGEST_NAMED]}"' for word in left[:MOST_NAMED])
    return f"I could not follow {named}{' and more' * (len(left) > MOST_NAMED)}."


def refusal(why: str | Sequence[str], can: str = "") -> str:
    """A role's reply to what it cannot do. `why` is what `unfollowed` returned, or a sentence.

    `can` completes "I can only ...".
    """
    reason = why if isinstance(why, str) else not_followed(why)
    reason += "" if reason.endswith((".", '."')) else "."
    ability = f"I can only {can}" if can else "I match words without understanding them"
    return f"{reason} {I_AM_A_MOCK} {ability}. {REAL_MODEL}"


def caveat(left: Sequence[str]) -> str:
    """What follows an answer that leaves these words out. Empty if there are none."""
    return f"{CAVEAT} {not_followed(left)} {REAL_MODEL}" if left else ""


def without_caveat(text: str) -> str:
    return text.partition(CAVEAT)[0]


def is_refusal(text: str) -> bool:
    """Whether a text holds a refusal, which a role must pass on and not work from."""
    return I_AM_A_MOCK in text
