"""The values that a text mentions: numbers, dates, names and the like, with the words around."""

import itertools
import re
from dataclasses import dataclass

from agentlab.mock.text import COMMON, COUNT, count_of, stem, words

MONTHS = "January February March April May June July August September October November December"
MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS.split())
DAY = r"\d{1,2}(?:st|nd|rd|th)?"
PROPER = r"(?:(?:[A-Z]\.){2,4}|[A-ZÀ-ÖØ-Þ][\w&-]*(?:['’]\w+)?)"
NUMBER = r"-?\d{1,30}(?:,\d{3}){0,9}(?:\.\d{1,30})?(?:e-?\d{1,2})?"
KINDS = {
    "quoted": r"""(?<!\w)(?:"[^"\n]{1,500}"|“[^”\n]{1,500}”|`[^`\n]{1,500}`|'[^'\n]{1,200}')\B""",
    "url": r"\bhttps?://\S*[\w/]",
    "email": r"\b[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    "date": rf"\b(?:\d{{4}}-\d\d-\d\d(?:T[\d:]+Z?)?|\d\d?/\d\d?/\d{{4}}|"
    rf"(?:(?:{MONTH}) {DAY}|{DAY}(?: of)? (?:{MONTH}))\b(?:,? \d{{4}})?|"
    r"(?i:today|tomorrow|tonight|yesterday|(?:mon|tues|wednes|thurs|fri|satur|sun)day))\b",
    "time": r"(?i:\b\d\d?(?::\d\d)? ?[ap]m\b|\b\d\d?:\d\d\b|\bnoon\b)",
    "file": r"(?<![\w./~-])[\w./~-]{0,200}[A-Za-z_]\w{0,60}\.[a-z]{2,5}\b",
    "code": r"\b[A-Za-z]{1,12}[-_]?\d[\w-]*\b",
    "number": rf"(?<![\w.]){NUMBER}(?: (?:thousand|million|billion)\b)?|\b(?i:{COUNT})",
    "proper": rf"\b{PROPER}(?: (?:(?:of|the|de|da|van) ){{0,2}}(?!(?:{MONTH}) \d|I\b){PROPER})*",
}
MENTION = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))
SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
OPERATORS = {"plus": "+", "minus": "-", "times": "*", "multiplied by": "*", "divided by": "/"}
OPERATORS |= {"×": "*", "÷": "/"}
TERM = r"\({0,9}-?\d{1,30}(?:\.\d{1,30})?\){0,9}"
ARITHMETIC = re.compile(rf"(?<![\w.]){TERM}(?: ?(?:\*\*|[-+*/^]) ?{TERM})+")
REQUESTS = re.compile(
    r"(?i)(?:book|reserve|find|get|give|show|check|calculate|compute|convert|search|look|send|"
    r"create|make|add|list|extract|fetch|retrieve|solve|use|call|write|cancel|hello|hi|hey|thanks|"
    r"\w+n['’]t|never|not|"
    r"yes|no|ok|okay|current|task|i['’]\w+|(?:what|it|that|who|let|here|there)['’]s)"
)

OBJECT = re.compile(r" (?:the|an?|my|me|our|all|this|these)\b")


@dataclass(frozen=True)
class Mention:
    kind: str  # a key of KINDS
    text: str
    start: int
    before: tuple[str, ...]  # the stems of the words that lead up to it, the nearest first
    after: tuple[str, ...]


def mentions_in(text: str) -> list[Mention]:
    found = list(itertools.islice(filter(None, map(_trim, MENTION.finditer(text))), 300))
    mentions = []
    for number, (kind, start, end) in enumerate(found):
        left = max(found[number - 1][2] if number else 0, start - 80)
        right = min(found[number + 1][1] if number + 1 < len(found) else len(text), end + 60)
        before = words(re.split(r"[.;!?\n]\s", text[left:start])[-1])[::-1][:6]
        after = words(re.split(r"[.,;!?\n]|\b(?:and|with|to|for|at)\b", text[end:right])[0])[:3]
        start, end = (start + 1, end - 1) if kind == "quoted" else (start, end)
        said = text[start:end]
        mentions.append(Mention(kind, said, start, (*map(stem, before),), (*map(stem, after),)))
    return mentions


def spellings(mention: Mention) -> set[str]:
    """The forms, in lower case, that a mention can have as an argument."""
    text = mention.text
    if mention.kind == "number":
        return {str(number_of(text)), str(float(number_of(text)))}
    other = {"date": iso_date, "time": clock_time}.get(mention.kind, str)(text)
    return {text.lower(), other.lower(), re.sub("['’]s$", "", text.lower())}


def number_of(text: str) -> int | float:
    digits, _, scale = text.replace(",", "").partition(" ")
    if digits[0].isalpha():
        return count_of(text)
    if digits.lstrip("-").isdigit() and not scale:
        return int(digits)
    value = float(digits) * SCALES.get(scale, 1)
    return round(value) if scale else value


def iso_date(text: str) -> str:
    """2027-03-05 for "5 March 2027". The mock has no calendar, so "tomorrow" stays as it is."""
    month, numbers = re.search(MONTH, text), re.findall(r"\d+", text)
    if not month or len(numbers) != 2:
        return text
    number = [name[:3] for name in MONTHS.split()].index(month[0][:3]) + 1
    return f"{numbers[1]}-{number:02}-{int(numbers[0]):02}"


def clock_time(text: str) -> str:
    """19:30 for "7:30 pm"."""
    hour, minute, *_ = (*map(int, re.findall(r"\d+", text) or ["12"]), 0)
    if text.lower().endswith("m"):
        hour = hour % 12 + 12 * text.lower().endswith("pm")
    return f"{hour:02}:{minute:02}"


def arithmetic_in(text: str) -> str | None:
    """The longest sum in a text, in symbols: "6 * 7" for "What is 6 times 7?"."""
    text = re.sub(r"\b\d{4}-\d\d-\d\d|\b\d+/\d+/\d{4}|(?<=\d),(?=\d{3})", "", text)
    text = re.sub("|".join(OPERATORS), lambda match: OPERATORS[match[0]], text)
    text = re.sub(r"(?<=\d)% of ", " / 100 * ", text)
    sums = [found for found in ARITHMETIC.findall(text) if not re.fullmatch(r"\d+(-\d+)+", found)]
    return max(sums, key=len, default=None)


def _trim(match: re.Match[str]) -> tuple[str, int, int] | None:
    """Where the value is, if it is one: a capital at the start of a sentence makes no name."""
    kind, start = str(match.lastgroup), match.start()
    if kind in ("proper", "quoted") and match.string.startswith(":", match.end()):
        return None  # a label, or a key of some JSON
    if kind == "proper":
        opens = not match.string[max(0, start - 3) : start].strip(" ").rstrip("\n")[-1:].isalnum()
        if opens and " " not in match[0] and OBJECT.match(match.string, match.end()):
            return None  # a verb: "Analyse my data"
        for word in match[0].split(" "):
            is_plain = word.casefold() in COMMON or REQUESTS.fullmatch(word)
            if not is_plain or (word.isupper() and len(word) > 1):
                break
            start += len(word) + 1
        if start >= match.end():
            return None
    return kind, start, match.end()
