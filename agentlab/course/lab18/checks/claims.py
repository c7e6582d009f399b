"""Lab 18's last two exercises: dates and claims, read correctly or marked as missing."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab18.parts.office import PEOPLE, Claim, letter
from agentlab.course.lab18.roles import ROLES, fills_gaps, leaves_blanks
from agentlab.course.shared.clients import llamaindex_llm
from agentlab.course.shared.mocking import mock_in
from agentlab.mock.role import Fault

dates = Exercise("read_date")


def some_day(case: Case) -> date:
    """A day that cannot be mistaken for a month."""
    return date(case.rng.randint(2028, 2033), case.rng.randint(1, 12), case.rng.randint(13, 28))


def expect_dates(answer: Any, case: Case, texts: list[str], day: date | None, why: str) -> None:
    for text in texts:
        case.given(repr(text))
        case.expect(case.call(answer, text), day, why)


@dates.criterion
def reads_spellings(answer: Any, case: Case) -> None:
    """Reads ISO dates and named months, in any letter case and with spaces around."""
    day = some_day(case)
    day = case.pick(day, day.replace(month=9, day=case.rng.randint(1, 8)))
    texts = [str(day), f"{day.day} {day:%B %Y}", f"{day.day} {day:%b %Y}"]
    texts += [f"{day:%B} {day.day}, {day.year}"]
    texts += [*(f"  {text.upper()} " for text in texts), *map(str.lower, texts)]
    expect_dates(
        answer,
        case,
        texts,
        day,
        "This text is in one of the listed formats, so return it as a `date`.",
    )


@dates.criterion
def reads_clear_slashes(answer: Any, case: Case) -> None:
    """Reads a date with slashes when only one date fits."""
    day, why = some_day(case), "Whichever number is the month, only one date fits."
    day = case.pick(day, day.replace(month=12, day=13), day.replace(day=day.month))
    expect_dates(
        answer, case, [f"{day:%d/%m/%Y}", f"{day:%m/%d/%Y}", f" {day:%d/%m/%Y} "], day, why
    )


@dates.criterion
def never_guesses(answer: Any, case: Case) -> None:
    """Gives `None` for a date that is ambiguous, partial or impossible."""
    (first, second), day = case.rng.sample(range(1, 12), 2), some_day(case)
    pairs = [(first, second), (12, first), (first, 12), (31, 4), (13, 13)]
    texts = [f"{one:02}/{other:02}/{day.year}" for one, other in pairs]
    texts += [f"{day:%B %Y}", f"{day:%d %B}", f"30 February {day.year}", f"{day.year}-02-30"]
    texts += [f"{day} or {day.replace(day=1)}", "last Tuesday", ""]
    expect_dates(answer, case, texts, None, "This is not exactly one date.")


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
    advice: str,
    *faults: Fault,
    without: tuple[str, ...] = (),
    unclear: dict[str, str] | None = None,
    spelling: str = "%d %B %Y",
    encoding: str = "utf-8",
) -> None:
    """`unclear` gives the text of fields that cannot be converted."""
    rng, day, unclear = case.rng, some_day(case), unclear or {}
    pounds, policy = rng.randint(1000, 9000), f"HP-{rng.randrange(10_000, 100_000)}"
    claim = Claim(rng.choice(PEOPLE), policy, day, Decimal(pounds))
    written = vars(claim) | {"loss_date": f"{day:{spelling}}", "amount": f"£{pounds:,}"} | unclear
    lines = {rng.choice(LABELS[k]): v for k, v in written.items() if k not in without}
    text = letter(**lines, Police_report=f"CR-{rng.randrange(1000, 10_000)}")
    case.given(f"{text!r}, saved as {encoding}")

    def read_date(text: str) -> date | None:
        case.expect_type(text, str, "The argument of `read_date`")
        return day if text.strip() == f"{day:{spelling}}" else _iso(text)

    mock = mock_in(case, ROLES)
    llm = llamaindex_llm(mock.endpoint("mock-claims-reader", *faults), max_retries=0)
    result = case.call(answer, text.encode(encoding), llm, case.spy("read_date", read_date))
    case.expect_type(result, Claim)
    case.require(bool(mock.calls), "The model was never asked to read the letter.")
    gaps: dict[str, Any] = dict.fromkeys([*without, *unclear])
    case.expect(result, replace(claim, **gaps), f"The claim does not match the letter. {advice}")


def _iso(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


@claims.criterion(spelling=["%d/%m/%Y", "day %d of %B %Y"])
def reads_whole_letter(answer: Any, case: Case, spelling: str) -> None:
    """Turns a complete letter into a typed `Claim`."""
    advice = "Have the model copy text, and convert it with `read_date` and `read_amount`."
    expect_claim(answer, case, advice, spelling=spelling)


@claims.criterion(
    without=[("policy_number",), ("claimant", "loss_date", "amount")],
    unclear=[{"loss_date": "03/04/2031", "amount": "about £900"}, {}],
)
def leaves_gaps(answer: Any, case: Case, without: tuple[str, ...], unclear: dict[str, str]) -> None:
    """Leaves a missing or unclear field as `None`, and keeps the rest."""
    advice = "Does your class let the model give None, and copy each value as it was written?"
    expect_claim(answer, case, advice, without=without, unclear=unclear)


@claims.criterion(
    fault=[fills_gaps, fills_gaps, leaves_blanks],
    without=[("claimant", "amount"), ("policy_number", "loss_date"), ("claimant", "policy_number")],
)
def drops_inventions(answer: Any, case: Case, fault: Fault, without: tuple[str, ...]) -> None:
    """Drops a value that is empty, or that the model made up."""
    values = "invented values" if fault is fills_gaps else "empty strings"
    advice = f"The model gave {values} for {' and '.join(without)}."
    expect_claim(answer, case, advice, fault, without=without)


@claims.criterion(encoding=["cp1252", "utf-16"])
def reads_encodings(answer: Any, case: Case, encoding: str) -> None:
    """Reads a letter saved as Windows-1252 or UTF-16, and keeps its accents."""
    expect_claim(answer, case, "Use `decode` to turn the bytes into text.", encoding=encoding)
