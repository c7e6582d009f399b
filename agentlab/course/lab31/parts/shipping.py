"""Take a notebook's function apart, so that another process of the same Python can run it."""

import dis
import marshal
import pickle
import types
from collections.abc import Iterator
from typing import Any

from agentlab.core import AgentlabError

TYPE_NAMES = {value: name for name, value in vars(types).items() if isinstance(value, type)}


def pack(function: Any) -> tuple[str, dict[str, tuple[str, Any]]]:
    """A name for the function, and it with the modules, values and functions that it uses."""
    if not isinstance(function, types.FunctionType) or function.__closure__:
        raise AgentlabError("Only a plain function can be sent to a worker. Define it with `def`.")
    parts: dict[str, tuple[str, Any]] = {}
    scope, waiting = function.__globals__, [("<answer>", function)]
    while waiting:
        name, value = waiting.pop()
        if name in parts:
            continue
        if isinstance(value, types.FunctionType) and value.__globals__ is scope:
            code = marshal.dumps(value.__code__)
            parts[name] = ("function", (code, value.__defaults__, value.__kwdefaults__))
            waiting += [(used, scope[used]) for used in _globals(value.__code__) if used in scope]
        else:
            parts[name] = _part(name, value)
    return "<answer>", parts


def _part(name: str, value: object) -> tuple[str, Any]:
    if isinstance(value, types.ModuleType):
        return "module", value.__name__
    if isinstance(value, type) and value in TYPE_NAMES:  # FrameType, in a handler's annotations
        return "type", TYPE_NAMES[value]
    try:
        return "value", pickle.dumps(value)
    except (pickle.PicklingError, TypeError, AttributeError):
        raise AgentlabError(
            f"`{name}` cannot be sent to another process. Make it inside the function."
        ) from None


def _globals(code: types.CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _globals(constant)
