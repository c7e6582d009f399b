"""Lab 20's mock models. They match words, and attend to only so many rules at once."""

import re
from collections.abc import Sequence
from typing import TypeVar

from agentlab.core import Request
from agentlab.course.lab20.parts.playbook import CHOICES, Customer
from agentlab.course.shared.negation import negation_before
from agentlab.mock import cannot
from agentlab.mock.limits import caveat, refusal, unfollowed
from agentlab.mock.scripts import rules
from agentlab.mock.text import keywords, sentences

T = TypeVar("T")

ATTENTION = 8  # a real model fades gradually as rules pile up; the mock has a fixed limit
FRAMING = keywords(
    "seller mentions asks says offers sets claims lists chats criticises good go not"
)
TRADE = keywords(
    """oven bakery bake bread loaves tray dough kitchen price cost lease month discount warranty
    repair rival competitor deadline trial demonstration delivery installation decide energy
    electricity training staff sign ahead hello morning problem trouble saving feature option
    budget volume hurry business deal thanks sorry yes understand"""
)
TOPIC_ALONE = re.compile(r"\b(?:mentions|asks (?!to)|chats)")  # a negation does not change it
CRITICISM = re.compile(r"(?i)\b(?:critici|junk|rubbish|bad|wors|poor|terrible|awful|useless)")
DISTRESS = re.compile(
    r"\b(panic\w*|crying|in tears|overwhelmed|shaking|can(no|['’])t (do this|cope|breathe))\b", re.I
)
HOSTILITY = re.compile(r"\b(idiot\w*|stupid|fool|shut up|clueless|wasting my time)\b", re.I)
MONTHLY = re.compile(r"(\d[\d,]{0,9}) (?:a|per) month")
RULE = re.compile(r"(?m)^- (?:When (.+?): )?(.+)$")
BRIEF = " ".join([Customer().brief(), *CHOICES["personality"], *CHOICES["style"]])
FIRST_PERSON = {"you are": "I am", "your": "my", "you": "I"}
OPENERS = {"friendly": "Oh, right!", "sceptical": "Hmm.", "impatient": "Quickly, please."}


def holds(condition: str, message: str) -> bool:
    """Whether they share a word. "There is no hurry" is refused, as it may mean the opposite."""
    shared = (keywords(condition) - FRAMING) & keywords(message)
    if shared and "criticises" in condition and not CRITICISM.search(message):
        raise cannot('it cannot tell praise from criticism, except by words such as "bad".')
    if not TOPIC_ALONE.search(condition):
        for word in re.finditer(r"\w+", message) if shared else ():
            if keywords(word[0]) & shared:
                _refuse_if_negated(word)
    return bool(shared)


def _refuse_if_negated(word: re.Match[str]) -> None:
    if negation := negation_before(word.string, word.start()):
        raise cannot(f'it could not follow "{negation}" before "{word[0]}". Say it another way.')


def spoken(action: str) -> str:
    """What a customer says to carry out "Say that…" or "Ask…"."""
    if not (found := re.fullmatch(r"(Say that|Ask) (.+?)\.?", action.strip())):
        can = 'act on "Say that…" and "Ask…"'
        return refusal(f'I could not follow the instruction "{action[:80]}"', can)
    words = re.sub(r"\b(you are|your|you)\b", lambda word: FIRST_PERSON[word[0]], found[2])
    return f"Tell me {words}." if found[1] == "Ask" else f"{words[0].upper()}{words[1:]}."


def _in_view(items: Sequence[T]) -> Sequence[T]:
    half = ATTENTION // 2
    return items if len(items) <= ATTENTION else [*items[:half], *items[-half:]]


def _said_by(role: str, request: Request) -> list[str]:
    return [message.content for message in request.messages if message.role == role]


def _parts(request: Request) -> tuple[str, str]:
    """The system prompt, and the line to respond to."""
    if not (lines := _said_by("user", request)):
        raise cannot("there is no user message. Send the seller's line as one.")
    return "\n".join(_said_by("system", request)), lines[-1]


def matcher(request: Request) -> str:
    instructions, line = _parts(request)
    conditions = re.findall(r"(?m)^[ \t]*(\d+)[.):] *(.+)$", instructions)
    if not conditions:
        raise cannot("its system prompt needs a line for each condition, such as '1. The seller…'.")
    return ", ".join(n for n, condition in _in_view(conditions) if holds(condition, line)) or "none"


def reader(request: Request) -> str:
    _, line = _parts(request)
    feeling = "calm"
    if DISTRESS.search(line):  # even after a negation, as in "I can't stop crying"
        feeling = "distressed"
    elif insult := HOSTILITY.search(line):
        _refuse_if_negated(insult)
        feeling = "hostile"
    subject = keywords(line)
    is_on_topic = len(subject) < 2 or bool(subject & TRADE)  # "OK" changes no subject
    return f"{feeling} {'on' if is_on_topic else 'off'}-topic"


def customer(request: Request) -> str:
    brief, line = _parts(request)
    if not brief:
        return refusal("There is no system prompt", can="play the customer of a brief")
    noticed = _in_view(RULE.findall(brief))
    points = [spoken(action) for when, action in noticed if not when or holds(when, line)]
    earlier, now = _prices("\n".join(_said_by("user", request)[:-1])), _prices(line)
    if "changes a price" in brief and earlier and now and now[-1] != earlier[-1]:
        points.insert(0, f"Earlier you said {earlier[-1]} a month.")
    traits = dict(re.findall(r"(Personality|Style): (\w+)", brief))
    opener = OPENERS.get(traits.get("Personality", ""), "")
    before, after = {
        "terse": ("", ""),
        "chatty": (opener, "Thirty years I have been in this trade, you know."),
    }.get(traits.get("Style", ""), (opener, ""))
    reply = " ".join(filter(None, [before, *(points or ["Go on."]), after]))
    return reply + caveat(unfollowed(brief, RULE, BRIEF))


def _prices(text: str) -> list[str]:
    return [sum_ for part in sentences(text) if "sav" not in part for sum_ in MONTHLY.findall(part)]


coach = rules(
    {
        r"\nChange in trust: -": "That cost you trust. Apologise, and ask about their problems.",
        r"\nChange in trust: \+[1-9]": "That earned trust. Ask more about their answer.",
        r"^Seller: .*\?[\s\S]*\nChange in trust: \+0": (
            "That question found nothing new. Ask about problems, volume, or who decides."
        ),
        r"\nChange in trust: \+0": "You did not ask anything. Try an open question.",
    }
)
