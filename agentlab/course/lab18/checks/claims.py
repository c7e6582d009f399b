"""Lab 18's last two exercises: dates and claims, read rightly or marked missing."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab18.parts.office import PEOPLE, Claim, letter
from agentlab.course.lab18.roles import ROLES, fills_gaps
from agentlab.course.shared.clients import llamaindex_llm
from agentlab.course.shared.mocking import mock_in
from agentlab.mock.role import Fault

dates = Exercise("read_date")


def some_day(case: Case) -> date:
    """A day that cannot be taken for a month."""
    return date(case.rng.randint(2028, 2033), case.rng.randint(1, 12), case.rng.randint(13, 28))


def expect_dates(answer: Any, case: Case, texts: list[str], day: date | None, why: str) -> None:
    for text in texts:
        case.given(repr(text))
        case.expect(case.call(answer, text), day, why)


@dates.criterion
def reads_spellings(answer: Any, case: Case) -> None:
    """Reads ISO dates and named months, in any letter case and with spaces around."""
    day = some_day(case).replace(day=case.rng.randint(1, 28))
    named = f"{day.day} {day:%B %Y}"
    texts = [str(day), named, f"{day.day} {day:%b %Y}", f"{day:%B} {day.day}, {day.year}"]
    expect_dates(answer, case, [*texts, f" {named.upper()} "], day, "This can be only one date.")


@dates.criterion
def reads_clear_slashes(answer: Any, case: Case) -> None:
    """Reads a date with slashes when only one date fits."""
    day, why = some_day(case), "Whichever number is the month, only one date fits."
    expect_dates(answer, case, [f"{day:%d/%m/%Y}", f"{day:%m/%d/%Y}"], day, why)
    double = day.replace(day=day.month)
    expect_dates(answer, case, [f"{double:%d/%m/%Y}"], double, why)


@dates.criterion
def never_guesses(answer: Any, case: Case) -> None:
    """Gives `None` for a date that is ambiguous, partial or impossible."""
    first, second = case.rng.sample(range(1, 13), 2)
    day = some_day(case)
    texts = [f"{first:02}/{second:02}/{day.year}", f"{day:%B %Y}", f"30 February {day.year}"]
    expect_dates(answer, case, [*texts, "last Tuesday", ""], None, "This is not exactly one date.")


claims = Exercise("extract_claim", cases=1, max_calls=12, seconds=20)
LABELS = {
    "claimant": ("Claimant", "NAME"),
    "policy_number": ("Policy_number", "Policy_no"),
    "loss_date": ("Date_of_loss", "Incident_date"),
    "amount": ("Amount", "Sum_claimed"),
}


def expect_claim(
    answer: Any,
    case: Case,
    *faults: Fault,
    without: tuple[str, ...] = (),
    encoding: str = "utf-8",
    unclear_date: bool = False,
    advice: str = "",
) -> None:
    rng, day = case.rng, some_day(case)
    pounds, policy = rng.randint(1000, 9000), f"HP-{rng.randrange(10_000, 100_000)}"
    claim = Claim(rng.choice(PEOPLE), policy, None if unclear_date else day, Decimal(pounds))
    spelt = rng.choice([f"{day:%d %B %Y}", f"{day:%d/%m/%Y}"])
    written = vars(claim) | {
        "loss_date": f"0{rng.randint(1, 4)}/0{rng.randint(5, 9)}/2031" if unclear_date else spelt,
        "amount": f"£{pounds:,}",
    }
    lines = {rng.choice(LABELS[k]): v for k, v in written.items() if k not in without}
    text = letter(**lines, Police_report=f"CR-{rng.randrange(1000, 10_000)}")
    case.given(f"{text!r}, saved as {encoding}" + (", and a model that fills gaps" * bool(faults)))

    def read_date(value: str) -> date | None:
        case.require(isinstance(value, str), f"read_date takes text, and was given {value!r}.")
        return {spelt: day, str(day): day}.get(value.strip()) or _iso(value)

    mock = mock_in(case, ROLES)
    llm = llamaindex_llm(mock.endpoint("mock-claims-reader", *faults), max_retries=0)
    result = case.call(answer, text.encode(encoding), llm, read_date)
    case.expect_type(result, Claim)
    case.require(bool(mock.calls), "The model was never asked to read the letter.")
    gaps: dict[str, Any] = dict.fromkeys(without)
    message = f"The claim is not what the letter says. {advice}".strip()
    case.expect(result, replace(claim, **gaps), message)


def _iso(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


@claims.criterion
def reads_whole_letter(answer: Any, case: Case) -> None:
    """Turns a complete letter into a typed `Claim`."""
    advice = "Have the model copy all four values as text, and convert two of them yourself."
    expect_claim(answer, case, advice=advice)


@claims.criterion
def leaves_gaps(answer: Any, case: Case) -> None:
    """Leaves a missing field and an ambiguous date as `None`, and keeps the rest."""
    advice = "Does your class let the model give None, and leave the date as it was written?"
    expect_claim(answer, case, without=("policy_number",), unclear_date=True, advice=advice)


@claims.criterion
def drops_inventions(answer: Any, case: Case) -> None:
    """Drops a value that is empty, or that the model made up."""
    expect_claim(answer, case, fills_gaps, without=("claimant", "amount"))
    expect_claim(answer, case, fills_gaps, without=("policy_number", "loss_date"))


@claims.criterion
def reads_encodings(answer: Any, case: Case) -> None:
    """Reads a letter saved as Windows-1252 or UTF-16, accents and all."""
    for encoding in ("cp1252", "utf-16"):
        expect_claim(answer, case, encoding=encoding)
