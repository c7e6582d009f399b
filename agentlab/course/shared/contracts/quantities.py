"""Read the periods and sums of money in a sentence."""

import math
import re
from typing import NamedTuple

SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: n for n, word in enumerate(SMALL.split(), start=1)}
NUMBERS |= {word: 10 * n for n, word in enumerate(TENS.split(), start=2)}
SCALES = {"hundred": 100, "thousand": 1e3, "k": 1e3, "million": 1e6, "m": 1e6, "billion": 1e9}
# A month is 30 days and a year is 12 of those, so that "12 months" equals "one year".
DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 360}
CURRENCIES = {"$": "$", "usd": "$", "dollar": "$", "€": "€", "eur": "€", "£": "£", "gbp": "£"}
CURRENCIES |= {"euro": "€", "pound": "£"}

WORD = rf"(?:{'|'.join(NUMBERS)}|hundred|thousand|million|billion)\b"
DIGITS = r"\d{1,12}(?:,\d{3}){0,4}(?:\.\d{1,4})?"
NUMBER = rf"{DIGITS}(?: ?(?:thousand|million|billion|k|m)\b)?|{WORD}(?:[ -](?:and )?{WORD}){{0,8}}"
PERIOD = (
    rf"\(?\b(?P<number>{NUMBER}|a(?= year| month)(?<!once a)(?<!twice a)(?<!times a))\)?[ -]"
    r"(?:(?:calendar|business|working|consecutive|full|additional|successive|further) )?"
    rf"(?P<unit>{'|'.join(DAYS)})s?\b"
)
# Periods that are put without a number and a unit.
IDIOMS = {
    r"\b(?:preceding|previous|prior|last) (?:calendar |contract )?year\b": 360,
    r"\byear[ -]to[ -]year\b|\bannual (?:terms|periods)\b": 360,
    r"\bmonth[ -]to[ -]month\b": 30,
    r"\b(?:in perpetuity|perpetually|indefinitely|for ?ever)\b": math.inf,
}
MONEY = (
    rf"(?P<unit>[$€£]|\b(?:usd|eur|gbp)) ?(?P<number>{NUMBER})"
    rf"|\b(?P<number2>{NUMBER}) (?:us |u\.s\. )?(?P<unit2>dollar|euro|pound|usd|eur|gbp)s?\b"
)


class Quantity(NamedTuple):
    value: float
    unit: str  # "days", or a currency's sign
    text: str
    start: int
    end: int


def quantities(text: str) -> list[Quantity]:
    """Every period and sum in lower-case text, in order."""
    found = []
    for match in re.finditer(PERIOD, text):
        days = _value(match["number"]) * DAYS[match["unit"]]
        said = match[0].replace("(", "").replace(")", "")
        found.append(Quantity(360 if days == 365 else days, "days", said, *match.span()))
    for idiom, days in IDIOMS.items():
        found += [Quantity(days, "days", m[0], *m.span()) for m in re.finditer(idiom, text)]
    for match in re.finditer(r"\bnet (\d{1,3})\b(?![ -]days?|[,.]\d)", text):
        found.append(Quantity(int(match[1]), "days", match[0], *match.span()))
    for match in re.finditer(MONEY, text):
        value = _value(match["number"] or match["number2"])
        unit = CURRENCIES[match["unit"] or match["unit2"]]
        found.append(Quantity(value, unit, match[0], *match.span()))
    return sorted(found, key=lambda quantity: quantity.start)


def _value(number: str) -> float:
    total = group = 0.0
    for word in re.findall(r"[\d.]+|[a-z]+", number.replace(",", "")):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        elif word != "and":
            group += float(word) if word[0].isdigit() else NUMBERS.get(word, 1)
    return total + group
