import json
import re

from agentlab.core import assistant, system, tool_result, user
from agentlab.course.lab02.parts import parsing
from agentlab.course.shared.react_steps import (
    Action,
    FinalAnswer,
    OutOfSteps,
    react_prompt,
    run_tool,
)
from agentlab.workshop.authoring.samples import right, wrong


@right("parse_step")
def line_by_line(text):
    lines = text.strip().splitlines()
    if lines and lines[0].startswith("```"):
        lines = lines[1:-1]
    name = None
    for number, line in enumerate(lines):
        label, _, value = line.strip().partition(":")
        label, value = label.strip("*").lower(), value.removeprefix("**")
        rest = "\n".join([value, *lines[number + 1 :]]).strip()
        if label == "observation":
            break
        if label == "final answer" and rest and not name:
            return FinalAnswer(rest)
        if label == "action":
            name = value.strip()
        if label == "action input" and name:
            start = rest.removeprefix("```").removeprefix("json").strip()
            if not start.startswith("{"):
                break
            return Action(name, json.JSONDecoder().raw_decode(start)[0])
    raise ValueError("no step")


@wrong("parse_step", fails="is_not_fooled")
def looks_for_the_answer_first(text):
    if "Final Answer:" in text:
        return FinalAnswer(text.partition("Final Answer:")[2].strip())
    return line_by_line(text)


@wrong("parse_step", fails="is_not_fooled")
def takes_the_last_answer(text):
    step = line_by_line(text)
    is_answer = isinstance(step, FinalAnswer)
    return FinalAnswer(step.text.split("Final Answer:")[-1].strip()) if is_answer else step


@wrong("parse_step", fails="is_not_fooled")
def matches_braces_greedily(text):
    step, found = line_by_line(text), re.search(r"(?s)\{.*\}", text)
    return Action(step.tool, json.loads(found[0])) if isinstance(step, Action) else step


@wrong("parse_step", fails="reads_tidy_steps")
def refuses_empty_arguments(text):
    if isinstance(step := line_by_line(text), Action) and not step.arguments:
        raise ValueError("no input")
    return step


@wrong("parse_step", fails="reads_bold_labels")
def deletes_every_star(text):
    return line_by_line(text.replace("**", ""))


@wrong("parse_step", fails="ignores_case")
def lowers_everything(text):
    return line_by_line(text.lower())


@wrong("parse_step", fails="reads_fences_and_long_json")
def wants_one_line(text):
    if found := re.search(r"Action: (\w+)\nAction Input:(.*)", text):
        return Action(found[1], json.loads(found[2]))
    return line_by_line(text)


@wrong("parse_step", fails="refuses_the_rest")
def takes_chatter_for_an_answer(text):
    try:
        return line_by_line(text)
    except ValueError:
        return FinalAnswer(text)


@wrong("parse_step", fails="reads_tidy_steps")
def calls_the_course_parser(text):
    return parsing.parse_step(text)


@wrong("parse_step", fails="reads_tidy_steps", hard_coded=True)
def always_the_first_query(text):
    return Action("query_database", {"sql": "SELECT SUM(amount) FROM revenue WHERE year = 2023"})


@right("react")
def one_growing_prompt(model, tools, question, parse, max_steps=8):
    notes = f"Question: {question}"
    while max_steps:
        max_steps -= 1
        said = model.ask(notes, system=react_prompt(tools)).split("Observation:")[0]
        try:
            step = parse(said)
            if isinstance(step, FinalAnswer):
                return step.text
            seen = run_tool(tools, step.tool, step.arguments)
        except ValueError as error:
            seen = error
        notes += f"\n{said}\nObservation: {seen}"
    raise OutOfSteps


def text_loop(model, tools, question, parse, max_steps, flaw=None):
    messages = [system(react_prompt(tools)), user(question)]
    for _ in range(max_steps):
        said = model.chat(messages, stop=[] if flaw == "no stop" else ["Observation:"]).text
        try:
            step = parse(said)
            if isinstance(step, FinalAnswer):
                return step.text
            seen = run_tool(tools, step.tool, step.arguments)
        except ValueError as error:
            seen = "Try again." if flaw == "vague" else error
        is_bad = isinstance(seen, ValueError)
        if flaw == "quits" and str(seen).startswith("Error"):
            return seen
        if flaw != "forgets" and not (flaw == "drops bad replies" and is_bad):
            messages.append(assistant(said))
        messages.append((system if flaw == "wrong role" else user)(f"Observation: {seen}"))
    if flaw == "pretends":
        return said
    raise OutOfSteps


@wrong("react", fails="reaches_the_answer")
def forgets_the_replies(*given, max_steps=8):
    return text_loop(*given, max_steps, "forgets")


@wrong("react", fails="reaches_the_answer")
def returns_a_tool_error(*given, max_steps=8):
    return text_loop(*given, max_steps, "quits")


@wrong("react", fails="reaches_the_answer")
def observes_as_the_system(*given, max_steps=8):
    return text_loop(*given, max_steps, "wrong role")


@wrong("react", fails="reports_bad_format")
def drops_a_bad_reply(*given, max_steps=8):
    return text_loop(*given, max_steps, "drops bad replies")


@wrong("react", fails="reports_bad_format")
def ignores_the_parser(model, tools, question, parse, max_steps=8):
    return text_loop(model, tools, question, line_by_line, max_steps)


@wrong("react", fails="keeps_inventions_out")
def lets_it_run_on(*given, max_steps=8):
    return text_loop(*given, max_steps, "no stop")


@wrong("react", fails="reports_bad_format")
def hides_the_reason(*given, max_steps=8):
    return text_loop(*given, max_steps, "vague")


@wrong("react", fails="stops_at_the_cap")
def returns_the_last_reply(*given, max_steps=8):
    return text_loop(*given, max_steps, "pretends")


@wrong("react", fails="stops_at_the_cap")
def reacts_for_ever(*given, max_steps=8):
    return text_loop(*given, 10**9)


@wrong("react", fails="reaches_the_answer", hard_coded=True)
def always_25_percent(*given, max_steps=8):
    return "Revenue grew 25%, from 1,200,000 in 2023 to 1,500,000 in 2024."


@right("tool_loop")
def recursive(model, tools, question, max_steps=8, history=()):
    if max_steps == 0:
        raise OutOfSteps
    said = model.chat([system("Be brief."), user(question), *history], tools=tools).message
    results = [tool_result(c, run_tool(tools, c.name, c.arguments)) for c in said.tool_calls[::-1]]
    if not results:
        return said.content
    return recursive(model, tools, question, max_steps - 1, (*history, said, *results))


def native_loop(model, tools, question, max_steps, flaw=None):
    messages = [user(question)]
    for _ in range(max_steps):
        said = model.chat(messages, tools=tools).message
        if not said.tool_calls or (flaw == "any text" and said.content):
            return said.content
        messages += [] if flaw == "forgets" else [said]
        for call in said.tool_calls[: 1 if flaw == "first only" else None]:
            result = run_tool(tools, call.name, call.arguments)
            if flaw == "repeats" and call is not said.tool_calls[0]:
                messages.append(said)
            if flaw == "quits" and result.startswith("Error"):
                return result
            messages.append(tool_result(call, result))
    raise OutOfSteps


@wrong("tool_loop", fails="runs_a_call")
def sends_results_alone(*given, max_steps=8):
    return native_loop(*given, max_steps, "forgets")


@wrong("tool_loop", fails="runs_every_call")
def runs_the_first_call(*given, max_steps=8):
    return native_loop(*given, max_steps, "first only")


@wrong("tool_loop", fails="runs_every_call")
def adds_the_reply_for_each_call(*given, max_steps=8):
    return native_loop(*given, max_steps, "repeats")


@wrong("tool_loop", fails="runs_a_call")
def takes_any_text_for_the_answer(*given, max_steps=8):
    return native_loop(*given, max_steps, "any text")


@wrong("tool_loop", fails="reports_tool_errors")
def quits_at_an_error(*given, max_steps=8):
    return native_loop(*given, max_steps, "quits")


@wrong("tool_loop", fails="gives_up_at_the_cap")
def calls_for_ever(*given, max_steps=8):
    return native_loop(*given, 10**9)


@wrong("tool_loop", fails="gives_up_at_the_cap", hard_coded=True)
def always_eight_steps(*given, max_steps=8):
    return native_loop(*given, 8)
