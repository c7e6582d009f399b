"""Lab 18's insurance office: its call notes, its handbook and its claim letters."""

import random
import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

NOT_FOUND = "The handbook does not say."
PEOPLE = ("Zoë Brandt", "René Okafor", "Inês Duarte", "Björn Malik", "Chloé Tanaka")
INCIDENTS = ("burst pipe", "stolen bicycle", "cracked window", "fallen tree", "kitchen fire")
PERILS = ("flood", "theft", "storm", "subsidence")
MONEY = re.compile(r"(?:£|GBP)? ?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d\d)?)")
HANDBOOK_PAGES = {
    "p. 4": (
        "The flood excess is £350. Water from a river or the sea counts as a flood. "
        "The storm excess is £200. Fences and gates are not covered against wind."
    ),
    "p. 5": (
        "The theft excess is £125. A stolen item must be reported to the police. "
        "Jewellery worth over £1500 needs a valuation by an expert."
    ),
    "p. 9": "A complaint gets a written reply within 10 days.",
}


@dataclass(frozen=True)
class Claim:
    """What a letter says. None means that a person must find out."""

    claimant: str | None
    policy_number: str | None
    loss_date: date | None
    amount: Decimal | None


def read_amount(text: str) -> Decimal | None:
    """Pounds, as in "£1,250.00" or "GBP 1250". Anything else is None."""
    found = MONEY.fullmatch(text.strip())
    return Decimal(found[1].replace(",", "")) if found else None


def call_notes(count: int, seed: float = 0) -> list[str]:
    """Up to five notes of telephone calls, each about a different incident."""
    rng = random.Random(seed)
    return [
        f"{person} rang about a {incident}. The line was bad. "
        f"An assessor will see the {incident} for {person} within {rng.randint(2, 30)} days."
        for person, incident in zip(
            rng.sample(PEOPLE, count), rng.sample(INCIDENTS, count), strict=True
        )
    ]


def handbook(seed: float = 0) -> dict[str, str]:
    """Passages by the name of their source. The seed decides the figures and the page numbers."""
    rng = random.Random(seed)
    passages = [f"The {peril} excess is £{rng.randrange(100, 1000, 25)}." for peril in PERILS]
    passages += [
        f"A complaint gets a written reply within {rng.randint(5, 20)} days.",
        f"Jewellery worth over £{rng.randrange(1000, 3000, 250)} needs a valuation.",
    ]
    pages = rng.sample(range(2, 60), len(passages))
    return {f"handbook p. {page}": text for page, text in zip(pages, passages, strict=True)}


def letter(**fields: str | None) -> str:
    """A claim letter. A field given as None is left out, and underscores become spaces."""
    lines = [f"{name.replace('_', ' ')}: {text}" for name, text in fields.items() if text]
    return "\n".join(["Dear Claims Team,", *lines, "Please write back soon."])


LETTERS = {
    "tidy.txt": letter(
        Claimant="Zoë Brandt", Policy_number="HP-20417", Date_of_loss="2031-03-14", Amount="£1,250"
    ).encode(),
    "no_amount.txt": letter(
        Name="René Okafor", Policy_no="HP-88102", Incident_date="9 February 2031"
    ).encode(),
    "which_month.txt": letter(
        Insured="Inês Duarte", Policy="HP-55930", Date_of_loss="03/04/2031", Total="£480.50"
    ).encode(),
    "no_policy.txt": letter(
        NAME="Björn Malik", POLICY_NO="to follow", LOSS_DATE="25/01/2031", SUM_CLAIMED="£2,900"
    ).encode(),
}
