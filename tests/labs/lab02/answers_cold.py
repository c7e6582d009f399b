"""Answers written from the learner notebook alone."""

import json
import re

from agentlab.core import assistant, system, tool_result, user
from agentlab.course.shared.react_steps import (
    Action,
    FinalAnswer,
    OutOfSteps,
    react_prompt,
    run_tool,
)
from agentlab.workshop.authoring.samples import right, wrong


def unbold(text):
    return re.sub(r"(?m)^\s*\*\*([\w ]+)(?::\*\*|\*\*:)", r"\1:", text)


@wrong("parse_step", fails="reads_bold_labels")
def by_regex(text):
    text = text.strip()
    if text.startswith("```"):
        text = text.partition("\n")[2].removesuffix("```")
    label = re.search(r"^[ \t]*(action|final answer|observation):", text, re.I | re.M)
    if not label or label[1].lower() == "observation":
        raise ValueError("Expected an Action or a Final Answer.")
    rest = text[label.end() :].strip()
    if label[1].lower() == "final answer":
        if not rest:
            raise ValueError("Empty answer.")
        return FinalAnswer(rest)
    found = re.match(r"(.+)\n\s*action input:\s*(?:```\w*\s*)?", rest, re.I)
    if not found:
        raise ValueError("No Action Input.")
    arguments, _ = json.JSONDecoder().raw_decode(rest[found.end() :])
    if not isinstance(arguments, dict):
        raise ValueError("Not an object.")
    return Action(found[1].strip(), arguments)


@right("parse_step")
def unbolds_the_labels_first(text):
    return by_regex(unbold(text))


@right("parse_step")
def line_by_line(text):
    lines = unbold(text).strip().splitlines()
    if lines and lines[0].startswith("```"):
        lines = lines[1:-1]
    name = None
    for number, line in enumerate(lines):
        label, _, value = line.partition(":")
        label, rest = label.strip().lower(), "\n".join([value, *lines[number + 1 :]]).strip()
        if label == "observation":
            break
        if label == "final answer" and name is None and rest:
            return FinalAnswer(rest)
        if label == "action" and name is None:
            name = value.strip()
        if label == "action input" and name:
            rest = rest.removeprefix("```").removeprefix("json").strip()
            arguments = json.JSONDecoder().raw_decode(rest)[0]
            if isinstance(arguments, dict):
                return Action(name, arguments)
            break
    raise ValueError("I could not read that.")


@wrong("parse_step", fails="reads_fences_and_long_json")
def deletes_every_fence(text):
    return unbolds_the_labels_first(re.sub(r"```\w*", "", text))


@wrong("parse_step", fails="ignores_case")
def lowers_everything(text):
    return by_regex(text.lower())


@right("react")
def as_briefed(model, tools, question, parse, max_steps=8):
    messages = [system(react_prompt(tools)), user(question)]
    for _ in range(max_steps):
        reply = model.chat(messages, stop=["Observation:"])
        try:
            step = parse(reply.text)
            if isinstance(step, FinalAnswer):
                return step.text
            seen = run_tool(tools, step.tool, step.arguments)
        except ValueError as error:
            seen = str(error)
        messages += [reply.message, user(f"Observation: {seen}")]
    raise OutOfSteps


@right("react")
def stops_at_a_bare_string(model, tools, question, parse, max_steps=8):
    messages = [system(react_prompt(tools)), user(question)]
    while len(messages) < 2 + 2 * max_steps:
        text = model.chat(messages, stop="Observation:").text
        messages.append(assistant(text))
        try:
            step = parse(text)
        except ValueError as error:
            messages.append(user(f"Observation: {error}"))
            continue
        if isinstance(step, FinalAnswer):
            return step.text
        messages.append(user("Observation: " + run_tool(tools, step.tool, step.arguments)))
    raise OutOfSteps("no answer")


@wrong("react", fails="reaches_the_answer")
def forgets_its_own_reply(model, tools, question, parse, max_steps=8):
    messages = [system(react_prompt(tools)), user(question)]
    for _ in range(max_steps):
        try:
            step = parse(model.chat(messages, stop=["Observation:"]).text)
            if isinstance(step, FinalAnswer):
                return step.text
            seen = run_tool(tools, step.tool, step.arguments)
        except ValueError as error:
            seen = str(error)
        messages.append(user(f"Observation: {seen}"))
    raise OutOfSteps


@right("tool_loop")
def with_a_system_prompt(model, tools, question, max_steps=8):
    messages = [system("You are a helpful analyst."), user(question)]
    for _ in range(max_steps):
        reply = model.chat(messages, tools=tools)
        if not reply.message.tool_calls:
            return reply.text
        messages.append(reply.message)
        for call in reply.message.tool_calls:
            messages.append(tool_result(call, run_tool(tools, call.name, call.arguments)))
    raise OutOfSteps


@wrong("tool_loop", fails="runs_a_call")
def adds_the_text_and_not_the_message(model, tools, question, max_steps=8):
    messages = [user(question)]
    for _ in range(max_steps):
        reply = model.chat(messages, tools=tools)
        if not reply.message.tool_calls:
            return reply.text
        messages.append(assistant(reply.text))
        for call in reply.message.tool_calls:
            messages.append(tool_result(call, run_tool(tools, call.name, call.arguments)))
    raise OutOfSteps


@wrong("parse_step", fails="refuses_the_rest")
def skips_to_the_first_brace(text):
    def label(names):
        return re.compile(rf"^[ \t]*(?:\*\*)?({names})(?::\*\*|\*\*:|:)", re.I | re.M)

    text = text.strip()
    if text.startswith("```") and text.endswith("```"):
        text = text.partition("\n")[2][:-3]
    first = label("action|final answer|observation").search(text)
    if not first or first[1].lower() == "observation":
        raise ValueError("Write an Action or a Final Answer.")
    rest = text[first.end() :]
    if first[1].lower() == "final answer":
        if not rest.strip():
            raise ValueError("The answer is empty.")
        return FinalAnswer(rest.strip())
    given = label("action input").search(rest)
    if not given:
        raise ValueError("The action has no input.")
    arguments, _ = json.JSONDecoder().raw_decode(rest[rest.index("{", given.end()) :])
    return Action(rest.split("\n")[0].strip(), arguments)
