"""The role behind `mock-revenue-analyst`: one line of reasoning, in three forms.

It calls tools natively if the request offers them, and otherwise writes ReAct text or a plan, as
its prompt asks. It learns the tools from their descriptions and every figure from their results.
A question that is not only about revenue goes to the assistant, with the other tools.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentlab.core import Request, ToolSpec
from agentlab.course.lab02.roles.question import CAN, Question, read
from agentlab.course.shared.tool_protocol import results_by_argument
from agentlab.mock import Answer, Role, dice, play
from agentlab.mock.assistant import assistant
from agentlab.mock.limits import refusal
from agentlab.mock.sharing import play_part
from agentlab.mock.skills import call_to, task_of
from agentlab.mock.skills.choosing import parameters_of
from agentlab.mock.skills.planning import plan
from agentlab.mock.skills.react import as_native, as_react, listed_tools

TABLE = re.compile(r"\b(\w+)\"? ?\(([\w\", ]+)\)")
LIST_TABLES = "SELECT sql FROM sqlite_master"
GROWTH_FORMULA = "({1} - {0}) / {0} * 100"


@dataclass(frozen=True)
class Move:
    thought: str
    calls: tuple[tuple[str, dict[str, str]], ...] = ()
    answer: str = ""
    figure: str = ""  # the revenue, if the answer is one figure


def analyst(request: Request) -> Answer | str:
    if request.tools:
        return _step(request)[1]
    if native := as_native(request):
        thought, answer = _step(native)
        return as_react(request, answer, thought)
    tools = listed_tools(request, task_of(request))
    if tools and re.search(r"(?i)\bplan\b", request.text):
        return _plan(task_of(request), tools)
    if not read(task_of(request)).years:
        return assistant(request)
    return "I cannot say. I have no figures, and no way to look them up."


def runs_on(role: Role) -> Role:
    """A fault: after an action, it invents the observation and continues."""

    def faulty(request: Request) -> Answer:
        answer = play(role, request)
        if "\nAction:" not in answer.text:
            return answer
        figure = dice(request).randint(2, 9) * 1_000_000
        more = f"\nObservation: {figure}\nThought: That settles it.\nFinal Answer: {figure:,}"
        return replace(answer, text=answer.text + more)

    return faulty


def forgets_format(role: Role) -> Role:
    """A fault: it ignores the format until it has been sent an observation."""

    def faulty(request: Request) -> Answer | str:
        was_told = re.search(r"(?im)^observation:", request.text)
        return play(role, request) if was_told else "Good question! I would check the database."

    return faulty


def _step(request: Request) -> tuple[str, Answer]:
    """A thought, and the next calls or the answer."""
    task, seen = task_of(request), results_by_argument(request)
    question, database = read(task), _database(request.tools)
    others = [tool for tool in request.tools if tool is not database]
    needs_help = question.left or not database
    if not question.years or (needs_help and _is_covered(task, others)):
        if plan(task, others).calls:
            return "", play_part(assistant, request, task, others)
    elif not question.left or _sequel(question, "1", others):
        move = _decide(question, request.tools, seen)
        if question.left and move.figure:
            answer = play_part(assistant, request, _sequel(question, move.figure, others), others)
            text = "" if answer.tool_calls else f"{move.answer} {answer.text}"
            return "", replace(answer, text=text)
        calls = (call_to(request, *call, number) for number, call in enumerate(move.calls))
        return move.thought, Answer(move.answer, tuple(calls))
    return "I cannot go further.", Answer(_refusal(question))


def _refusal(question: Question) -> str:
    return refusal(question.left or "The question must name revenue and one or two years", CAN)


def _sequel(question: Question, figure: str, tools: Sequence[ToolSpec]) -> str:
    """The rest of a question as a task for another tool, such as "in euros 1500000"; or ""."""
    if len(question.years) != 1:
        return ""
    year = f"year: {question.years[0]}"
    tasks = (question.rest, f"{question.rest} {year}", f"{question.rest} {figure}")
    return next((task for task in tasks if _is_covered(task, tools)), "")


def _is_covered(task: str, tools: Sequence[ToolSpec]) -> bool:
    planned = plan(task, tools)
    return bool(planned.calls) and not (planned.left or any(f.missing for _, f in planned.calls))


def _plan(task: str, tools: Sequence[ToolSpec]) -> str:
    question, calculator = read(task), _calculator(tools)
    others = [tool for tool in tools if tool is not _database(tools)]
    if (question.left or not question.years) and _is_covered(task, others):
        calls = [(tool.name, filled.value) for tool, filled in plan(task, others).calls]
    elif question.left or not question.years:
        return _refusal(question)
    elif not (calls := list((move := _decide(question, tools, {})).calls)):
        return move.answer
    elif question.is_growth and len(calls) == 2 and calculator:
        calls.append(_call(calculator, GROWTH_FORMULA.format("#1", "#2")))
    return json.dumps([{"tool": name, "arguments": arguments} for name, arguments in calls])


def _decide(question: Question, tools: Sequence[ToolSpec], seen: dict[str, str]) -> Move:
    """The next move, given the result of each query and sum so far."""
    if not (database := _database(tools)):
        return _stuck("no tool's description says that it reads a database")
    queries = _queries(seen.get(LIST_TABLES, database.description), question)
    if not queries or any("no such" in seen.get(query, "") for query in queries):
        if LIST_TABLES in seen:
            columns = "a year, a region" if question.region else "a year"
            return _stuck(f"I can find no table with {columns} and an amount")
        return Move("I need to see which tables there are.", (_call(database, LIST_TABLES),))
    asked = dict(zip(question.years, queries, strict=True))
    if missing := [year for year, query in asked.items() if query not in seen]:
        calls = tuple(_call(database, asked[year]) for year in missing)
        return Move(f"I need the revenue for {missing[0]}.", calls)
    for year, query in asked.items():
        if not _is_number(seen[query]):
            return _stuck(
                f"I have no figure for {year}{question.where}. The database said: {seen[query]}"
            )
    return _conclude(question, [seen[query] for query in queries], _calculator(tools), seen)


def _conclude(
    question: Question, figures: list[str], calculator: ToolSpec | None, seen: dict[str, str]
) -> Move:
    subject = f"Revenue{question.where}"
    stated = [f"{float(f):,.15g} in {y}" for f, y in zip(figures, question.years, strict=True)]
    if not question.is_growth:
        answer = f"{subject} was {' and '.join(stated)}."
        return Move("I have the figure.", answer=answer, figure=figures[0])
    if not calculator:
        return _stuck(f"revenue was {' and '.join(stated)}, but no tool does arithmetic")
    expression = GROWTH_FORMULA.format(*figures)
    if expression not in seen:
        return Move("I have both figures, and need the growth.", (_call(calculator, expression),))
    if not _is_number(seen[expression]):
        return _stuck(f"the calculator said: {seen[expression]}")
    growth = round(float(seen[expression]), 1)
    change = f"{'fell' if growth < 0 else 'grew'} {abs(growth):,.12g}%"
    return Move("I have the growth.", answer=f"{subject} {change}, from {' to '.join(stated)}.")


def _queries(schema: str, question: Question) -> list[str]:
    for table, columns in TABLE.findall(schema):
        year, amount, place = (
            re.search(rf"(?i)\b\w*(?:{cue})\w*", columns)
            for cue in ("year", "amount|revenue|sales|total", "region|area")
        )
        if year and amount and (place or not question.region):
            where = f" AND {place[0]} = '{question.region}'" if place and question.region else ""
            select = f"SELECT SUM({amount[0]}) FROM {table} WHERE {year[0]} ="
            return [f"{select} {wanted}{where}" for wanted in question.years]
    return []


def _call(tool: ToolSpec, value: str) -> tuple[str, dict[str, str]]:
    return tool.name, dict.fromkeys(parameters_of(tool), value)


def _database(tools: Sequence[ToolSpec]) -> ToolSpec | None:
    return _described_as(r"\bsql\b", tools) or _described_as(r"database", tools, "sql|query")


def _calculator(tools: Sequence[ToolSpec]) -> ToolSpec | None:
    return _described_as(r"arithmetic|calculat|\bmath", tools, "expr|formula|input|sum")


def _described_as(cue: str, tools: Sequence[ToolSpec], argument: str = "") -> ToolSpec | None:
    """The first tool of one argument whose description, and whose argument's name, fit."""
    for tool in tools:
        names = list(parameters_of(tool))
        takes_it = len(names) == 1 and re.match(argument, names[0])
        if takes_it and re.search(cue, tool.description, re.IGNORECASE):
            return tool
    return None


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?", text))


def _stuck(why: str) -> Move:
    return Move("I cannot go further.", answer=f"I cannot answer: {why.rstrip('.')}.")
