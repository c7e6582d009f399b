"""How many of the clauses that lawyers labelled does the mock review find?

    python -m benchmarks.cuad [FOLDER]

FOLDER holds contracts from CUAD v1 (The Atticus Project, CC BY 4.0) and a labels.json of
{file: {"clauses": {area: [{"start": ..., "end": ...}]}}}. The peer is one keyword an area.
"""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from agentlab.apps.review.policy import load_policy
from agentlab.apps.review.report import items_of
from agentlab.apps.review.running import run_build
from agentlab.apps.review.sections import split_sections
from agentlab.builds.agents import hire
from agentlab.course.shared.contracts.roles import ROLES
from agentlab.mock import Mock

FOLDER = Path(__file__).parents[2] / "shared" / "data" / "cuad"
MAX_QUOTE = 1_500
KEYWORD = {
    "Governing Law": "governed",
    "Cap On Liability": "liable",
    "Termination For Convenience": "may terminate",
    "Non-Compete": "compet",
    "Renewal Term": "renew",
    "Audit Rights": "audit",
    "Anti-Assignment": "assign",
    "Insurance": "insurance",
}
Quotes = dict[str, str | None]


@dataclass
class Score:
    labelled: int = 0
    found: int = 0
    absent: int = 0
    reported_missing: int = 0
    misquoted: int = 0
    mistakes: list[str] = field(default_factory=list)


def mock_review(text: str) -> Quotes:
    contract, policy = split_sections(text), load_policy()
    team = hire(policy, *Mock(ROLES).models.values())
    items = items_of(run_build("graph", contract, team), contract, policy)
    return {item.policy_area: item.quote for item in items}


def first_keyword(text: str) -> Quotes:
    sentences = " ".join(text.split()).split(". ")
    return {
        area: next((sentence for sentence in sentences if word in sentence.lower()), None)
        for area, word in KEYWORD.items()
    }


def measure(review: Callable[[str], Quotes], folder: Path) -> Score:
    score = Score()
    for name, labels in json.loads((folder / "labels.json").read_bytes()).items():
        text = (folder / name).read_bytes().decode("utf-8")  # offsets count every character
        quotes = review(text)
        score.misquoted += sum(not _places(quote, text) for quote in quotes.values() if quote)
        for area in KEYWORD:
            quote, spans = quotes[area], labels["clauses"][area]
            if spans:
                places = _places(quote, text) if quote and len(quote) < MAX_QUOTE else []
                right = any(a < s["end"] and s["start"] < b for a, b in places for s in spans)
                score.labelled += 1
                score.found += right
            else:
                right = quote is None
                score.absent += 1
                score.reported_missing += right
            if not right:
                truth = "labelled" if spans else "absent"
                score.mistakes.append(f"{name}, {area} ({truth}): quoted {quote!r:.100}")
    return score


def _places(quote: str, text: str) -> list[tuple[int, int]]:
    pattern = r"\s+".join(map(re.escape, quote.split()))
    return [match.span() for match in re.finditer(pattern, text)]


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else FOLDER
    if not (folder / "labels.json").is_file():
        print(f"Skipped: there is no labels.json in {folder}.")
        return
    ours, peer = measure(mock_review, folder), measure(first_keyword, folder)
    print(f"{'':<18}{'clauses found':<18}{'absences reported':<20}misquoted")
    for name, s in (("mock review", ours), ("one keyword", peer)):
        found, missing = f"{s.found} of {s.labelled}", f"{s.reported_missing} of {s.absent}"
        print(f"{name:<18}{found:<18}{missing:<20}{s.misquoted}")
    print(f"{'target':<18}{'90%':<18}{'70%':<20}0", *ours.mistakes, sep="\n")


if __name__ == "__main__":
    main()
