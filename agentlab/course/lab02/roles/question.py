"""How the mock's analyst reads a question: the years, the region, and what is left over."""

import re
from dataclasses import dataclass

from agentlab.mock.limits import unfollowed
from agentlab.mock.skills.mentions import MONTH

CAN = "find the revenue of a year or its growth between two, in total or for one region"
YEAR = re.compile(r"\b(?:19|20)\d\d\b")
REVENUE = re.compile(r"(?i)\b(?:how much (?=\w+ )|total )?(?:revenues?|sales|turnover)\b")
GROWTH = re.compile(
    r"(?i)\b(?:gr[eo]w|growth|grown|(?:chang|increas|decreas|compar)(?:e|ed)|rise|rose|fall|fell|"
    r"drop)\b"
)
REGION = re.compile(
    rf"\b(?:in|for|of|did|the) (?!Revenue|Sales|(?:{MONTH})\b)([A-Z][a-z]+)\b(?: region)?"
    r"|(?i:\b(?:the (?!same|best|worst)(\w+) region|(north|south|east|west)(?: region)?)\b)"
)
ASKING = re.compile(r"(?i)\b(?:how much|company|business|year|make|made|find|look up)\b")
ASKING_GROWTH = "how percent percentage % rate between"


@dataclass(frozen=True)
class Question:
    years: list[str]  # empty if it is not about revenue in one or two years
    region: str
    is_growth: bool
    rest: str  # the question without those
    left: list[str]  # the words of `rest` that matter

    @property
    def where(self) -> str:
        return f" ({self.region})" if self.region else ""


def read(text: str) -> Question:
    years, is_growth = sorted(set(YEAR.findall(text))), bool(GROWTH.search(text))
    if len(years) == 1 and is_growth and re.search(rf"(?i)\bfrom {years[0]}", text):
        years.append(str(int(years[0]) + 1))
    elif len(years) == 1 and is_growth:
        years.insert(0, str(int(years[0]) - 1))
    if not 1 <= len(years) <= 2 or not REVENUE.search(text):
        return Question([], "", False, text, unfollowed(text, YEAR, REVENUE, ASKING))
    # The total of two years is a sum, which this role does not work out.
    summed = re.findall(r"(?i)\btotal\b", text) if len(years) == 2 and not is_growth else []
    region = next(map("".join, REGION.findall(text)), "").title()
    rest = REGION.sub(" ", text, count=1)
    for understood in (YEAR, REVENUE, GROWTH, ASKING):
        rest = understood.sub(" ", rest)
    left = unfollowed(rest, ASKING_GROWTH if is_growth else "")
    return Question(years, region, is_growth, " ".join(rest.split()), left + summed)
