"""Tool calls in ReAct text: read such a prompt as a native request, and write the reply back."""

import ast
import json
import re
from dataclasses import replace
from typing import Any

from agentlab.core import Message, Request, ToolCall, ToolSpec, tool_result, user
from agentlab.mock.role import Answer
from agentlab.mock.skills.filling import fill
from agentlab.mock.text import json_in, keywords, words

# "- name(a, b): description", as in lab 02; and the blocks that LlamaIndex and CrewAI write.
TOOL_LINE = re.compile(r"(?m)^[-* ]{0,9}(\w{1,64})\(([^)\n]{0,500})\)[ :-]+(?!>)(.*)")
TOOL_BLOCK = re.compile(r"(?m)^(?:> )?Tool Name: ")
BLOCK_SCHEMA = re.compile(r"(?ms)^Tool Arg(?:ument)?s: (\{[^\n]*\}$|\{.{0,5000}?^\})")
BLOCK_DESCRIPTION = re.compile(r"Tool Description: (?:\w+\(.*\n)?(.*)")
LABEL = re.compile(r"(?im)^(Question|Thought|Action|Action Input|Observation|(?:Final )?Answer): *")
WANTS_TEXT = re.compile(r"\b(\w+): [\d.-]+ is not of type 'string'")
NUMERIC = keywords("amount count number size total value price rate percent id age year days weeks")


def listed_tools(request: Request, task: str) -> list[ToolSpec]:
    """The tools that a prompt describes in its text."""
    prompt = "\n".join(m.content for m in request.messages if m.role != "assistant")
    if blocks := TOOL_BLOCK.split(prompt)[1:]:
        return [_from_block(block) for block in blocks]
    texts = set(WANTS_TEXT.findall(prompt))
    return [_from_line(found, task, texts) for found in TOOL_LINE.findall(prompt)[:128]]


def as_native(request: Request) -> Request | None:
    """The same task, tools and results in the API's own form. None if this is not ReAct."""
    if request.tools or not re.search(r"(?i)\baction input\b", request.text):
        return None
    ends = [n for n, m in enumerate(request.messages) if m.role == "assistant" and _is_final(m)]
    since = request.messages[ends[-1] + 1 :] if ends else request.messages
    task = _question(next((m.content for m in since if m.role == "user"), ""))
    messages, said = [user(task)], dict[str, str]()
    for label, text in _labelled("\n".join(m.content for m in since)):
        said[label] = text
        if label == "observation" and (arguments := _arguments(said.get("action input", ""))):
            call = ToolCall(f"call_{len(messages)}", said.get("action", ""), arguments)
            messages += [Message("assistant", "", tool_calls=(call,)), tool_result(call, text)]
            said = {}
    return replace(request, messages=messages, tools=listed_tools(request, task))


def as_react(request: Request, answer: Answer, thought: str = "") -> str:
    """The first of an answer's calls, or else its text, under the labels that `request` uses."""
    if answer.tool_calls:
        call = answer.tool_calls[0]
        thought = thought or f"{call.name} fits this task."
        return f"Thought: {thought}\nAction: {call.name}\nAction Input: {call.arguments}"
    is_short = "\nAnswer:" in request.text and "Final Answer:" not in request.text
    label = "Answer" if is_short else "Final Answer"
    return f"Thought: {thought or 'I have nothing more to look up.'}\n{label}: {answer.text}"


def _labelled(text: str) -> list[tuple[str, str]]:
    parts = LABEL.split(text)
    return [(a.lower(), b.strip()) for a, b in zip(parts[1::2], parts[2::2], strict=True)]


def _arguments(text: str) -> str:
    """An action's input as JSON, or "". LlamaIndex sends it back as a Python dict."""
    line = text.partition("\n")[0]
    try:
        value = json_in(line) if line.startswith('{"') else ast.literal_eval(line[:2000])
        return json.dumps(value) if isinstance(value, dict) else ""
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ""


def _is_final(message: Message) -> bool:
    labels = {label for label, _ in _labelled(message.content)}
    return "action" not in labels and bool(labels & {"answer", "final answer"})


def _question(prompt: str) -> str:
    """One message may hold the format, the question and the steps so far."""
    parts = _labelled(prompt)
    asked = [text for label, text in parts if label == "question"][-1:]
    asked += [text.partition("\n")[2].strip() for label, text in parts if label.endswith("answer")]
    question = next(filter(None, asked), LABEL.split(prompt)[0].strip())
    # A reply that had no labels would run on from the question.
    has_steps = any(label == "observation" for label, _ in parts)
    return question.partition("\n")[0] if has_steps else question


def _from_block(block: str) -> ToolSpec:
    schema, description = BLOCK_SCHEMA.search(block), BLOCK_DESCRIPTION.search(block)
    parameters = json_in(schema[1]) if schema else None
    name = block.partition("\n")[0].strip()
    return ToolSpec(name, description[1] if description else "", parameters or {})


def _from_line(line: tuple[str, str, str], task: str, texts: set[str]) -> ToolSpec:
    """A line gives no types and marks nothing as optional, so the task and errors decide both."""
    name, parameters, description = line
    names = re.findall(r"(?:^|,) *(\w+)", parameters)
    numbers = {n for n in names if len(n) == 1 or keywords(" ".join(words(n)[-1:])) & NUMERIC}
    numbers -= texts

    def schema(numbers: set[str], required: list[str]) -> dict[str, Any]:
        types = {n: {"type": "number" if n in numbers else "string"} for n in names}
        return {"type": "object", "properties": types, "required": required}

    missing = set(fill(schema(numbers, names), task).missing) - {"title", "name", "text", "city"}
    still_missing = set(fill(schema(numbers ^ missing, names), task).missing)
    required = [n for n in names if n not in still_missing or n in names[:1]]
    return ToolSpec(name, description, schema(numbers ^ (missing - still_missing), required))
