"""Judge a quote against a requirement in plain English. docs/review.md lists the forms."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from agentlab.course.shared.contracts.quantities import Quantity, quantities
from agentlab.course.shared.contracts.search import is_title, sentences_of
from agentlab.mock.limits import unfollowed

Outcome = tuple[bool | None, str]  # whether the quote meets it (None: cannot tell), and why

CANNOT_JUDGE = "The mock cannot judge this, so a person must:"
LONGEST_REQUIREMENT, LONGEST_QUOTE = 2_000, 10_000
AT_LEAST = r"at least|not? (?:be )?(?:less|fewer|shorter|lower) than|minimum of"
AT_MOST = (
    r"at most|not? (?:be |last )?(?:more|longer|later|higher) than|maximum of|up to|within"
    r"|not exceed"
)
NAME = r"[A-Z]\w+(?: (?:of )?[A-Z]\w+)*"
SYNONYMS = {"renew": r"renew|extend|successive|thereafter"}  # by a word's first five letters
PROVISO = (
    r"(?i)\b(?:unless|except|excluding|if|when|whenever|provided|otherwise|instead|other than)\b"
    r"|\bonly\b(?! with)|\b(?:days?|weeks?|months?|years?|notice),? or (?!more|less|longer|fewer)"
)
USUAL_TERMS = "notice written prior advance fees paid total time each per or more less"
NEGATIVE = r"\b(?:not|never|no)\b"


@dataclass(frozen=True)
class Condition:
    test: Callable[[str], Outcome]
    example: str  # words that would meet it


def judge(requirement: str, quote: str) -> tuple[str | None, str]:
    """Return "meets", "deviates", or None if the mock cannot tell; and the reason."""
    if len(requirement) > LONGEST_REQUIREMENT or len(quote) > LONGEST_QUOTE:
        limits = f"{LONGEST_REQUIREMENT:,} characters of requirement and {LONGEST_QUOTE:,} of quote"
        return None, f"{CANNOT_JUDGE} it reads at most {limits}."
    outcomes = [condition.test(quote) for condition in _conditions(requirement)]
    if failures := [why for met, why in outcomes if met is False]:
        return "deviates", " ".join(failures)
    if doubts := [why for met, why in outcomes if met is None]:
        return None, f"{CANNOT_JUDGE} {doubts[0]}"
    return "meets", " ".join(why for _, why in outcomes)


def wording_that_meets(area: str, requirement: str) -> str:
    """A clause that sounds right and is in no contract."""
    terms = ", and ".join(condition.example for condition in _conditions(requirement))
    return f"The parties agree that the {area.lower()} under this Agreement shall {terms}."


@lru_cache(maxsize=1024)
def _conditions(requirement: str) -> list[Condition]:
    """Each part of a requirement is a condition, so that none is passed over in silence."""
    joint = r"(?:[.;] |,? (?:(?:but|and(?! Wales| records)) |(?=unless |except )))"
    outside_quotes = r'(?=(?:[^"]*"[^"]*")*[^"]*$)'
    parts = re.split(joint + outside_quotes, re.sub("[“”]", '"', requirement).rstrip(". "))
    forms = (_words, _limit, _law, _consent, _mutual, _presence)
    return [
        next(filter(None, (form(part) for form in forms if _is_plain(part))), _unknown(part))
        for part in parts
    ]


def _is_plain(part: str) -> bool:
    """Whether a part has no exception or proviso, which every form would pass over."""
    return not re.search(PROVISO, re.sub(r'"[^"]*"', "", part))


def _unknown(part: str) -> Condition:
    why = f'"{part}" is not a form of requirement that it knows.'
    return Condition(lambda quote: (None, why), "be as the Customer requires")


def _words(part: str) -> Condition | None:
    match = re.search(r'(?i)(not |never )?(?:say|mention|contain|include) "([^"]+)"$', part)
    if not match:
        return None
    wanted, words = not match[1], match[2]

    def test(quote: str) -> Outcome:
        says = words.lower() in quote.lower()
        return says == wanted, f'The clause {"says" if says else "does not say"} "{words}".'

    return Condition(test, f"include {words}" if wanted else "apply without condition")


def _limit(part: str) -> Condition | None:
    text = part.lower()
    limits, least, most = quantities(text), re.search(AT_LEAST, text), re.search(AT_MOST, text)
    bound = least or most
    if (
        len(limits) != 1
        or not bound
        or (least and most)
        or re.search(NEGATIVE, f"{text[: bound.start()]} {text[bound.end() :]}")
    ):
        return None
    limit, is_notice = limits[0], "notice" in text
    wanted = f"{'at least' if least else 'at most'} {limit.text}"

    def test(quote: str) -> Outcome:
        stated = quantities(quote.lower())
        if limit.unit == "days":
            stated = [q for q in stated if _is_notice(q, quote.lower()) == is_notice]
        comparable = [quantity for quantity in stated if quantity.unit == limit.unit]
        if not comparable and stated and not is_notice:
            return None, f"{stated[0].text} cannot be compared with {limit.text}."
        if not comparable:
            kind = "notice period" if is_notice else "period" if limit.unit == "days" else "sum"
            return False, f"The clause states no {kind}; the policy requires {wanted}."
        found = _most_relevant(comparable, text, quote.lower())
        met = found.value >= limit.value if least else found.value <= limit.value
        counted_from = " ".join(re.findall(r"\b(?:of|after|from|before) (.*)", text[limit.end :]))
        if met and (left := unfollowed(counted_from, USUAL_TERMS, quote)):
            return None, f'the clause says {found.text}, but nothing of "{" ".join(left)}".'
        return met, f"The clause says {found.text}; the policy requires {wanted}."

    tail = " of notice" if is_notice else " of fees" if "fees" in text else ""
    return Condition(test, f"be {limit.text}{tail}")


def _is_notice(period: Quantity, quote: str) -> bool:
    before, after = quote[: period.start], quote[period.end :]
    return period.unit == "days" and bool(
        re.match(r"['’s]*(?: (?:of|prior|advance|advanced|written|in))* (?:notice|advance)", after)
        or (
            re.search(r"(?:notice|notif|object)[^.;]{0,90}$", before)
            and re.match(r"['’]? (?:prior|before|preceding|ahead)", after)
        )
        or re.search(r"notice(?: period)? (?:of|is|shall be)(?: [a-z-]+){0,4} $", before)
    )


def _most_relevant(stated: list[Quantity], requirement: str, quote: str) -> Quantity:
    """Of several figures, the first to follow the requirement's subject, such as "renew"."""
    for word in re.findall(r"[a-z]{5,}", requirement):
        subject = re.search(SYNONYMS.get(word[:5], word[:5]), quote)
        if subject and (later := [q for q in stated if q.start > subject.start()]):
            return later[0]
    return stated[0]


def _law(part: str) -> Condition | None:
    names = rf"{NAME}(?:(?:,? or |, | and )(?:the )?(?:State of )?{NAME})*"
    match = re.search(
        rf"[Ll]aws? (?:of|must be(?: that of)?) (?:the )?(?:State of )?({names})", part
    )
    match = match or re.search(rf"(?!The |Governing |Applicable )\b({names}) law", part)
    if not match:
        return None
    places = re.split(r"(?:,? or |, | and )(?:the )?(?:State of )?", match[1])
    wanted = not re.search(NEGATIVE, part)

    def test(quote: str) -> Outcome:
        if re.search(r"\bexcept\b[^.]{0,200}\blaws? of (?:the )?[A-Z]", quote):
            return None, "the clause makes an exception for another law."
        # A place named only for its courts does not count.
        law = re.split(
            r"(?i)[.;,] (?=[^.;,]*\b(?:courts?|venue|arbitrat\w+)\b)| and (?:the courts|venue)",
            quote,
        )
        text = " ".join(piece for piece in law if re.search(r"(?i)\blaws?\b", piece)) or quote
        named = [p for p in places if re.search(rf"(?i)(?<!west )(?<!new )\b{p}\b", text)]
        said = f"names {named[0]}" if named else f"does not name {' or '.join(places)}"
        return bool(named) == wanted, f"The clause {said}."

    return Condition(test, f"be the law of {places[0] if wanted else 'the Customer’s home state'}")


def _consent(part: str) -> Condition | None:
    text = part.lower()
    needs = re.search(r"(?:needs?|requires?|only with|without)\b.*\b(?:consent|approval)$", text)
    if not needs:
        return None
    # "must not assign without consent" asks for consent; "must not need consent" does not.
    wanted = ("without" in text) == bool(re.search(rf"{NEGATIVE}|neither", text))

    def test(quote: str) -> Outcome:
        # The first sentence states the rule, and later ones its exceptions.
        sentence = next((s for s in sentences_of(quote) if not is_title(s)), quote).lower()
        banned = re.search(
            r"\b(?:not|no|neither|nor|none|void)\b.*\b(?:without|unless|except)\b", sentence
        )
        required = re.search(
            r"\b(?:only with|subject to|requires?|needs?|must|obtain|void)\b", sentence
        )
        asks = bool(
            re.search(r"consent|approv|permission|agreement of", sentence) and (banned or required)
        )
        if not asks and re.search(r"\b(?:not|neither)\b.{0,30}\b(?:assign|transfer)", sentence):
            return wanted, "The clause forbids it outright."
        return asks == wanted, f"The clause {'requires' if asks else 'does not require'} consent."

    return Condition(test, "be subject to prior written consent" if wanted else "be free")


def _mutual(part: str) -> Condition | None:
    if not re.search(r"(?i)must (?:be mutual|(?:apply to|bind) both (?:parties|sides))$", part):
        return None

    def test(quote: str) -> Outcome:
        both = r"\b(?:each|either|neither|both)(?: of the)? part(?:y|ies)\b(?!['’])"
        if re.search(rf"(?i){both}|\bmutual|\beach other", quote):
            return True, "The clause binds both parties."
        if len(set(re.findall(r"(\w+) (?:shall|will|agrees to) ", quote))) > 1:
            return None, "the clause gives each party duties of its own."
        return False, "The clause binds one party only."

    return Condition(test, "bind each party alike")


def _presence(part: str) -> Condition | None:
    match = re.fullmatch(
        r"(?i)(?:there|the contract) must (not )?(?:be|have|contain|include) "
        r"(no such|no|such a|an?|any) (?:[\w-]+ ){0,3}clause",
        part,
    )
    if not match:
        return None
    wanted = not match[1] and not match[2].lower().startswith("no")
    return Condition(lambda quote: (wanted, "The contract has such a clause."), "apply in full")
