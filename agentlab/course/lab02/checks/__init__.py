"""Lab 02's checks."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ModelError
from agentlab.course.lab02.checks.parser import parser
from agentlab.course.lab02.parts.parsing import parse_step
from agentlab.course.lab02.parts.revenue import analyst_tools, open_database
from agentlab.course.lab02.roles.analyst import analyst, forgets_format, runs_on
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.course.shared.react_steps import OutOfSteps, react_prompt, run_tool
from agentlab.mock import Role
from agentlab.mock.scripts import Turn, call, replies


class RevenueTask:
    """A company with random figures, a question about them, and a model to answer it."""

    def __init__(self, case: Case, role: Role, note: str = "", growth: bool = True) -> None:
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
        self.case, self.tools = case, analyst_tools(self.database)
        self.mock = mock_in(case, {"mock-revenue-analyst": role}, case.rng.randrange(10**6))
        case.given(f"{self.question!r} {note}".strip())

    def run(self, answer: Any, *more: Any, **options: int) -> Any:
        model = self.mock.model("mock-revenue-analyst")
        with self.case.expect_no(ModelError, "The model refused your messages. {error}"):
            return self.case.call(answer, model, self.tools, self.question, *more, **options)

    def expect_answer(self, answer: Any, *more: Any, advice: str, **options: int) -> None:
        with self.case.expect_no(OutOfSteps, f"It raised OutOfSteps. {advice}"):
            result = self.run(answer, *more, **options)
        self.case.expect_type(result, str)
        self.case.expect(result, self.truth, f"This is not the answer. {advice}")

    def rename_table(self) -> None:
        self.database.execute(f"ALTER TABLE revenue RENAME TO ledger{self.case.rng.randint(2, 99)}")
        self.case.description += " The table has been renamed, so the first query fails."


def expect_cap(answer: Any, case: Case, cap: int, step: Turn, last: str, *more: Any) -> None:
    """The model repeats `step`. If there is a `last` reply, it comes in the last allowed call."""
    turns = [step] * (cap - 1) + [last] if last else [step] * (case.fuse.limit + 1)
    ending = f"It answers in call {cap}." if last else "It never answers."
    note = f"max_steps={cap}. The model repeats {step!r}. {ending}"
    task = RevenueTask(case, replies(*turns), note)
    if last:
        task.truth = last.removeprefix("Final Answer: ")
        advice = "An answer in the last of `max_steps` model calls still counts."
        task.expect_answer(answer, *more, advice=advice, max_steps=cap)
    else:
        case.expect_raises(OutOfSteps, task.run, answer, *more, max_steps=cap)
    case.expect(len(task.mock.calls), cap, "It made the wrong number of model calls.")


text_loop = Exercise("react", cases=1, max_calls=40)
ACTION = 'Action: calculate\nAction Input: {"expression": "1 + 1"}'


@text_loop.criterion(growth=[True, False])
def reaches_the_answer(answer: Any, case: Case, growth: bool) -> None:
    """Runs the tools that the model asks for, and returns its final answer."""
    advice = (
        "The model needs `react_prompt(tools)` as the system message, the question, each of its "
        'own replies, and after each one a user message that starts "Observation: ".'
    )
    task = RevenueTask(case, analyst, growth=growth)
    if not growth:
        task.rename_table()
    task.expect_answer(answer, parse_step, advice=advice)
    sent = task.mock.calls[-1].request.messages
    first, last = sent[0], sent[-1]
    case.require(first.role == "system" and react_prompt(task.tools) in first.content, advice)
    case.require(last.role == "user" and "Observation:" in last.content, advice)


@text_loop.criterion
def keeps_inventions_out(answer: Any, case: Case) -> None:
    """Keeps an invented Observation out of the conversation."""
    task = RevenueTask(case, runs_on(analyst), "The model invents an Observation unless stopped.")
    advice = 'Was the model sent the Observation that it invented? Pass `stop=["Observation:"]`.'
    task.expect_answer(answer, parse_step, advice=advice)


@text_loop.criterion
def reports_bad_format(answer: Any, case: Case) -> None:
    """Tells the model why a reply could not be parsed, and continues."""
    reason = f"The reply breaks rule {case.rng.randint(2, 9)} of the format."

    def parse(text: str) -> object:
        try:
            return parse_step(text)
        except ValueError:
            raise ValueError(reason) from None

    note = f"For the first reply, `parse` raises ValueError({reason!r})."
    task = RevenueTask(case, forgets_format(analyst), note, growth=False)
    advice = "Send the message of the ValueError from `parse` back as the observation."
    task.expect_answer(answer, parse, advice=advice)
    first, second, *_ = task.mock.calls
    case.require(reason in second.request.text, advice)
    is_kept = first.reply is not None and first.reply.text in second.request.text
    case.require(is_kept, "Add the reply to the conversation even when it cannot be parsed.")


@text_loop.criterion(
    cap=[3, 1, 10, 3, 4],
    step=[ACTION, ACTION, ACTION, "Good question!", ACTION],
    last=["", "", "", "", "Final Answer: Yes."],
)
def stops_at_the_cap(answer: Any, case: Case, cap: int, step: str, last: str) -> None:
    """Raises `OutOfSteps` after exactly `max_steps` calls with no answer."""
    expect_cap(answer, case, cap, step, last, parse_step)


native_loop = Exercise(
    "tool_loop", cases=1, max_calls=40, off_limits=("agentlab.course.lab01.parts.colleagues",)
)
WHAT_TO_SEND = "Every call needs `tools=tools` and the whole conversation, with the results."
SUM = call("calculate", expression="1 + 1")


@native_loop.criterion(text=[None, "It is 2.", ""])
def runs_a_call(answer: Any, case: Case, text: str | None) -> None:
    """Runs a tool call, sends back its result, and returns the answer."""
    if text is None:
        RevenueTask(case, analyst, growth=False).expect_answer(answer, advice=WHAT_TO_SEND)
        return
    note = f"The first reply has both text and a tool call. The second is {text!r}."
    task = RevenueTask(case, replies(["Let me see.", SUM], *[text] * case.fuse.limit), note)
    task.truth = text
    task.expect_answer(answer, advice="The answer is the first reply that has no tool calls.")


@native_loop.criterion
def runs_every_call(answer: Any, case: Case) -> None:
    """Answers every call when one reply holds several."""
    task = RevenueTask(case, analyst, "The first reply holds two calls.")
    task.expect_answer(answer, advice=WHAT_TO_SEND)


@native_loop.criterion(unknown_tool=[False, True])
def reports_tool_errors(answer: Any, case: Case, unknown_tool: bool) -> None:
    """Lets the model see a tool's error, so that it can try another way."""
    advice = "`run_tool` returns an error as text. Send it as a result."
    if not unknown_tool:
        task = RevenueTask(case, analyst)
        task.rename_table()
        task.expect_answer(answer, advice=advice)
        return
    task = RevenueTask(case, replies(call("search"), "Sorry."), "The model calls an unknown tool.")
    task.truth = "Sorry."
    task.expect_answer(answer, advice=advice)
    sent = [m.content for m in task.mock.calls[-1].request.messages if m.role == "tool"]
    case.expect(sent, [run_tool(task.tools, "search", {})], advice)


@native_loop.criterion(cap=[3, 1, 10, 3], last=["", "", "", "Yes."])
def gives_up_at_the_cap(answer: Any, case: Case, cap: int, last: str) -> None:
    """Raises `OutOfSteps` after exactly `max_steps` calls with no answer."""
    expect_cap(answer, case, cap, [SUM, SUM], last)


LAB = build_lab(__name__, [parser, text_loop, native_loop])
