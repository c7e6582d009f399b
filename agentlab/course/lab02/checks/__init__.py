"""Lab 02's checks."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ModelError
from agentlab.course.lab02.checks.parser import parser
from agentlab.course.lab02.parts.parsing import parse_step
from agentlab.course.lab02.parts.revenue import analyst_tools, open_database
from agentlab.course.lab02.roles import ROLES
from agentlab.course.lab02.roles.analyst import forgets_format, never_finishes, runs_on
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.course.shared.react_steps import OutOfSteps
from agentlab.mock import Fault
from agentlab.mock.faults import repeats_itself


class Trial:
    """A company with figures of its own, a question about them, and the analyst."""

    def __init__(self, case: Case, *faults: Fault, growth: bool = True, note: str = "") -> None:
        year, before = case.rng.randint(2005, 2020), case.rng.randint(20, 90) * 10_000
        percent = case.rng.choice([n for n in range(2, 60) if n != 25])
        after = before * (100 + percent) // 100
        self.database = open_database([(year, "West", before), (year + 1, "West", after)])
        self.question = f"What was our revenue in {year}?"
        self.truth = f"Revenue was {before:,} in {year}."
        if growth:
            self.question = f"How much did revenue grow from {year} to {year + 1}?"
            figures = f"from {before:,} in {year} to {after:,} in {year + 1}"
            self.truth = f"Revenue grew {percent}%, {figures}."
        self.case, self.mock = case, mock_in(case, ROLES, case.rng.randrange(10**6))
        self.model = self.mock.model("mock-revenue-analyst", *faults)
        case.given(f"{self.question!r} {note}".strip())

    def run(self, answer: Any, *more: Any, **options: int) -> Any:
        tools = analyst_tools(self.database)
        try:
            return self.case.call(answer, self.model, tools, self.question, *more, **options)
        except ModelError as error:
            self.case.fail(f"The model refused your messages. {error}")

    def expect_answer(self, answer: Any, *more: Any, advice: str, **options: int) -> None:
        try:
            result = self.run(answer, *more, **options)
        except OutOfSteps:
            self.case.fail(f"It ran out of steps after {len(self.mock.calls)} calls. {advice}")
        self.case.expect_type(result, str)
        self.case.expect(result, self.truth, f"This is not the answer. {advice}")

    def expect_out_of_steps(self, answer: Any, *more: Any) -> None:
        cap = [3, 1, self.case.rng.randint(9, 12)][self.case.number]
        self.case.given(f"max_steps={cap}, and a model that repeats its first step for ever")
        self.case.expect_raises(OutOfSteps, self.run, answer, *more, max_steps=cap)
        self.case.expect(len(self.mock.calls), cap, "The number of model calls is off.")


LAST_STEP = "An answer in the last of `max_steps` model calls still counts."

text_loop = Exercise("react", max_calls=40)


@text_loop.criterion
def reaches_the_answer(answer: Any, case: Case) -> None:
    """Runs the tools that the model asks for, and returns its final answer."""
    advice = (
        "The model needs `react_prompt(tools)`, the question, each of its own replies, "
        'and after each one a message that starts "Observation: ".'
    )
    Trial(case, growth=case.number > 0).expect_answer(answer, parse_step, advice=advice)


@text_loop.criterion
def keeps_inventions_out(answer: Any, case: Case) -> None:
    """Keeps an invented Observation out of the conversation."""
    trial = Trial(case, runs_on, note="The model makes up an Observation unless it is stopped.")
    advice = 'Did the model read back its own invention? Pass `stop=["Observation:"]`.'
    trial.expect_answer(answer, parse_step, advice=advice)


@text_loop.criterion
def reports_bad_format(answer: Any, case: Case) -> None:
    """Tells the model why a reply could not be parsed, and carries on."""
    trial = Trial(case, forgets_format, note="The model's first reply is not in the format.")
    advice = "Send the text of the ValueError back as the observation."
    trial.expect_answer(answer, parse_step, advice=advice)
    try:
        parse_step("")
    except ValueError as error:
        case.require(str(error) in trial.mock.calls[1].request.text, advice)


@text_loop.criterion
def stops_at_the_cap(answer: Any, case: Case) -> None:
    """Raises `OutOfSteps` after exactly `max_steps` calls with no answer."""
    faults = [forgets_format, never_finishes] if case.number == 0 else [never_finishes]
    Trial(case, *faults).expect_out_of_steps(answer, parse_step)
    trial = Trial(case, note="The answer takes 4 calls, and max_steps=4.")
    trial.expect_answer(answer, parse_step, advice=LAST_STEP, max_steps=4)


native_loop = Exercise(
    "tool_loop", max_calls=40, off_limits=("agentlab.course.lab01.parts.colleagues",)
)
WHAT_TO_SEND = "Every call needs `tools=tools` and the whole conversation, with the results."


@native_loop.criterion
def runs_a_call(answer: Any, case: Case) -> None:
    """Runs a tool call, sends back its result, and returns the answer."""
    Trial(case, growth=False).expect_answer(answer, advice=WHAT_TO_SEND)


@native_loop.criterion
def runs_every_call(answer: Any, case: Case) -> None:
    """Answers every call when one reply holds several."""
    trial = Trial(case, note="The first reply holds two calls.")
    trial.expect_answer(answer, advice=WHAT_TO_SEND)


@native_loop.criterion
def reports_tool_errors(answer: Any, case: Case) -> None:
    """Lets the model see a tool's error, so that it can try another way."""
    trial = Trial(case, note="The table has been renamed, so the first queries fail.")
    trial.database.execute(f"ALTER TABLE revenue RENAME TO ledger{case.rng.randint(2, 99)}")
    trial.expect_answer(answer, advice="`run_tool` returns an error as text. Send it as a result.")


@native_loop.criterion
def gives_up_at_the_cap(answer: Any, case: Case) -> None:
    """Raises `OutOfSteps` after exactly `max_steps` calls with no answer."""
    Trial(case, repeats_itself()).expect_out_of_steps(answer)
    trial = Trial(case, note="The answer takes 3 calls, and max_steps=3.")
    trial.expect_answer(answer, advice=LAST_STEP, max_steps=3)


LAB = build_lab(__name__, [parser, text_loop, native_loop])
