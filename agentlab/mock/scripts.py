"""Roles that you write as data: turns in order, or rules that pick a turn by a pattern."""

import itertools
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from agentlab.core import ModelError, Request
from agentlab.mock.role import Answer, Role, play
from agentlab.mock.skills.steps import answer_from_results, call_to, task_of, task_position


@dataclass(frozen=True)
class ToolUse:
    """A tool's name and arguments. Make one with `call`."""

    name: str
    arguments: dict[str, Any]

    def __repr__(self) -> str:
        shown = [f"{key}={value!r}" for key, value in self.arguments.items()]
        return f"call({', '.join([repr(self.name), *shown])})"


# Text; a dict, which is sent as JSON text; a tool call; or a list of these, sent as one reply.
Turn: TypeAlias = str | dict[str, Any] | ToolUse | Sequence[str | ToolUse]


def call(name: str, /, **arguments: Any) -> ToolUse:
    """A turn in which the model calls the tool `name`."""
    return ToolUse(name, arguments)


def script(*turns: Turn) -> Role:
    """The model's turns in one conversation, in order. A new conversation starts at the first.

    The place in the script is the number of assistant messages in the request.
    """
    steps = [_parts(turn) for turn in turns]

    def role(request: Request) -> Answer:
        return _answer(request, steps, sum(m.role == "assistant" for m in request.messages))

    return role


def replies(*turns: Turn) -> Role:
    """One turn for each call, whatever it says. For chains and retries, which send no history."""
    steps, calls = [_parts(turn) for turn in turns], itertools.count()
    return lambda request: _answer(request, steps, next(calls))


def rules(table: Mapping[str, Turn | Role], otherwise: Turn | Role | None = None) -> Role:
    """Reply by the first regular expression that is found in the user's last message.

    Letter case is ignored. After a tool call, the model reports the tool's result. A role, such
    as a `script`, is shown the conversation from that message on.
    """
    try:
        known = [(re.compile(words, re.IGNORECASE), _role(turn)) for words, turn in table.items()]
    except re.error as error:
        raise ValueError(
            f"rules: {error.pattern!r} is not a valid regular expression: {error}."
        ) from None
    fallback = None if otherwise is None else _role(otherwise)

    def role(request: Request) -> Answer:
        task, start = task_of(request), max(task_position(request), 0)
        if chosen := next((then for words, then in known if words.search(task)), None):
            instructions = [m for m in request.messages[:start] if m.role == "system"]
            recent = replace(request, messages=(*instructions, *request.messages[start:]))
            answer = play(chosen, recent)
            # Ids must be new to the whole conversation, not only to its recent part.
            calls = [replace(made, id=f"{made.id}_{start}") for made in answer.tool_calls]
            return replace(answer, tool_calls=tuple(calls))
        if fallback:
            return play(fallback, request)
        raise ModelError(
            f"No rule matches {task[:200]!r}. The patterns are {list(table)}. "
            "Add a rule, or give `otherwise`.",
            code="no_rule_matches",
        )

    return role


def _role(turn: Turn | Role) -> Role:
    if callable(turn):
        return turn
    parts = _parts(turn)
    is_call = any(isinstance(part, ToolUse) for part in parts)
    return lambda request: (
        (is_call and answer_from_results(request)) or _answer(request, [parts], 0)
    )


def _parts(turn: Turn) -> list[str | ToolUse]:
    if isinstance(turn, dict):
        return [json.dumps(turn, ensure_ascii=False)]
    parts = list(turn) if isinstance(turn, list | tuple) else [turn]
    if not all(isinstance(part, str | ToolUse) for part in parts):
        raise TypeError(f"A turn is text, a dict, call(...), or a list of text and calls: {turn!r}")
    json.dumps([part.arguments for part in parts if isinstance(part, ToolUse)])  # fail here, early
    return parts  # type: ignore[return-value]


def _answer(request: Request, steps: Sequence[list[str | ToolUse]], place: int) -> Answer:
    if place >= len(steps):
        raise ModelError(
            f"The script has run out: this request needs turn {place + 1}, and it has "
            f"{len(steps)}. Add a turn, or see why the agent asks again. "
            f"The last message was: {str(request.messages[-1])[:200]!r}",
            code="script_ran_out",
        )
    uses = [part for part in steps[place] if isinstance(part, ToolUse)]
    return Answer(
        "\n".join(part for part in steps[place] if isinstance(part, str)),
        tuple(call_to(request, use.name, use.arguments, n) for n, use in enumerate(uses)),
    )
