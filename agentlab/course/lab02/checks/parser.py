"""Lab 02's first exercise: the checks of the ReAct parser."""

import json
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.shared.react_steps import Action, FinalAnswer

parser = Exercise("parse_step", cases=2, off_limits=("agentlab.course.lab02.parts.parsing",))


def some_step(case: Case) -> tuple[Action, str, FinalAnswer]:
    """An action, its input as JSON, and a final answer."""
    year, growth = case.rng.randint(2001, 2022), case.rng.randint(2, 60)
    action = case.pick(
        Action("query_database", {"sql": f"SELECT amount FROM revenue WHERE year = {year}"}),
        Action("getForecast", {"City": "Oslo", "days": growth}),
    )
    return action, json.dumps(action.arguments), FinalAnswer(f"Revenue grew {growth}% in {year}.")


def expect_read(answer: Any, case: Case, forms: list[tuple[str, Action | FinalAnswer]]) -> None:
    for text, step in forms:
        case.given(repr(text))
        result = case.call(answer, text)
        if not isinstance(result, type(step)):
            case.fail(f"It should return this {type(step).__name__}.", repr(step), repr(result))
        case.expect(result, step, "The result differs from what the reply says.")


@parser.criterion
def reads_tidy_steps(answer: Any, case: Case) -> None:
    """Reads an action and a final answer."""
    action, given, final = some_step(case)
    two_lines = FinalAnswer(f"{final.text}\nSource: the database.")
    forms: list[tuple[str, Action | FinalAnswer]] = [
        (f"Thought: I need data.\nAction: {action.tool}\nAction Input: {given}", action),
        (f"Action: {action.tool}\nAction Input: {given}\n", action),
        ("Action: list_tables\nAction Input: {}", Action("list_tables", {})),
        (f"Thought: I know.\nFinal Answer: {final.text}\n", final),
        (f"Final Answer: {two_lines.text}", two_lines),
    ]
    expect_read(answer, case, forms)


@parser.criterion
def ignores_case(answer: Any, case: Case) -> None:
    """Accepts labels in any letter case or indented, and does not change the values."""
    action, given, final = some_step(case)
    forms: list[tuple[str, Action | FinalAnswer]] = [
        (f"THOUGHT: Data.\nACTION: {action.tool}\nACTION INPUT: {given}", action),
        (f"thought: Data.\n  action:  {action.tool} \n\n  action input:{given}", action),
        (f"\tAction: {action.tool}\n\tAction Input: {given}", action),
        (f"Thought: I know.\nFINAL ANSWER: {final.text}", final),
        (f"Thought: I know.\n  Final answer:\n{final.text}", final),
    ]
    expect_read(answer, case, forms)


@parser.criterion
def reads_bold_labels(answer: Any, case: Case) -> None:
    """Accepts bold labels, and keeps any `*` inside a value."""
    action, given, final = some_step(case)
    power = Action("calculate", {"expression": f"{case.rng.randint(2, 9)} ** 2"})
    starred = FinalAnswer(f"**Good news.** {final.text} **Well done.**")
    forms: list[tuple[str, Action | FinalAnswer]] = [
        (f"**Thought:** Data.\n**Action:** {action.tool}\n**Action Input:** {given}", action),
        (f"**Action**: {power.tool}\n**Action Input**: {json.dumps(power.arguments)}", power),
        (f"  **ACTION:** {action.tool}\n  **action input**: {given}", action),
        (f"**Thought**: I know.\n**Final Answer**: {final.text}", final),
        (f"**Final Answer:** {starred.text}", starred),
    ]
    expect_read(answer, case, forms)


@parser.criterion
def reads_fences_and_long_json(answer: Any, case: Case) -> None:
    """Accepts code fences, and JSON over several lines."""
    action, given, final = some_step(case)
    start, long = f"Action: {action.tool}\nAction Input:", json.dumps(action.arguments, indent=2)
    with_code = FinalAnswer(f"{final.text} I ran:\n```sql\nSELECT 1\n```")
    more = FinalAnswer(f"{with_code.text}\nThat is all.")
    forms: list[tuple[str, Action | FinalAnswer]] = [
        (f"{start} {long}", action),
        (f"{start}\n```json\n{long}\n```", action),
        (f"```\nThought: Data.\n{start} {given}\n```", action),
        (f"```text\nThought: I know.\nFinal Answer: {final.text}\n```\n", final),
        (f"Final Answer: {with_code.text}", with_code),
        (f"```\nFinal Answer: {with_code.text}\nThat is all.\n```", more),
    ]
    expect_read(answer, case, forms)


@parser.criterion
def is_not_fooled(answer: Any, case: Case) -> None:
    """Is not fooled by an invented Observation, or by labels and braces inside a value."""
    action, given, final = some_step(case)
    start = f"Action: {action.tool}\nAction Input:"
    odd = Action(action.tool, {"filter": {"note": "Observation: a } brace"}, **action.arguments})
    rest = FinalAnswer(f"{final.text}\nObservation: a good year.\nAction: none\nFinal Answer: yes")
    forms: list[tuple[str, Action | FinalAnswer]] = [
        (f"{start} {given}\nObservation: 42\nThought: Done.\nFinal Answer: 42", action),
        (f'{start} {given}\nObservation: {{"a": 1}}\nAction: other\nAction Input: {{}}', action),
        (f"{start} {json.dumps(odd.arguments)}", odd),
        (f"{start} {given}\nI will wait for {{the result}}.", action),
        (f"Thought: No Final Answer: I lack {{data}}.\n{start} {given}", action),
        (f"Final Answer: {rest.text}", rest),
        (f"Thought: I need no further action: I know.\nFinal Answer: {final.text}", final),
    ]
    expect_read(answer, case, forms)


@parser.criterion
def refuses_the_rest(answer: Any, case: Case) -> None:
    """Raises `ValueError` for a reply that is neither a whole action nor an answer."""
    action, given, final = some_step(case)
    start = f"Thought: Data.\nAction: {action.tool}"
    texts = [
        f"I believe that {final.text}",
        "",
        start,
        f"{start}\nObservation: {given}",
        f"{start}\nFinal Answer: {final.text}",
        f"{start}\nAction Input: {given[:-1]}",
        f"{start}\nAction Input: {action.arguments}",
        f"{start}\nAction Input: [1, 2]",
        f"{start}\nAction Input: 2024",
        f"{start}\nAction Input: [{given}]",
        f"{start}\nAction Input:\nObservation: {given}",
        "Thought: I know.\nFinal Answer: ",
        f"Observation: 42\nFinal Answer: {final.text}",
        f"**observation**: 42\n{start}\nAction Input: {given}",
    ]
    for text in texts:
        case.given(repr(text))
        case.expect_raises(ValueError, answer, text)
