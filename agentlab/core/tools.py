"""A tool is a function plus the schema that tells a model how to call it."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agentlab.core.errors import AgentlabError
from agentlab.support.schemas import schema_problems, standard


class ToolError(AgentlabError):
    """A tool call was rejected. The message tells the model what to correct."""


@dataclass(frozen=True)
class ToolSpec:
    """What a model is told about a tool: its name, what it does, and its parameters."""

    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema


@dataclass(frozen=True)
class Tool(ToolSpec):
    """A tool's specification and the function that does the work. Make one with `@tool`."""

    function: Callable[..., Any] = field(repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", standard(self.parameters))

    def validate(self, arguments: str | dict[str, Any]) -> dict[str, Any]:
        """Return the arguments as a dict, or raise ToolError with everything that is wrong."""
        try:
            values = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
        except (ValueError, RecursionError) as error:
            raise ToolError(f"The arguments of {self.name} are not JSON: {error}.") from None
        if not isinstance(values, dict):
            raise self._refusal(["they must be one JSON object, with a key for each argument"])
        if problems := schema_problems(self.parameters, values):
            raise self._refusal(problems)
        return dict(values)

    def run(self, arguments: str | dict[str, Any]) -> Any:
        """Validate the arguments, call the function, and return its result.

        Invalid arguments raise ToolError. The function's own exceptions are not caught.
        """
        from pydantic import ValidationError

        values = self.validate(arguments)
        try:
            return self.function(**values)
        except ValidationError as error:  # such as a string that is not a valid date
            if error.title != getattr(self.function, "__qualname__", None):
                raise
            problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
            raise self._refusal(problems) from None

    def _refusal(self, problems: list[str]) -> ToolError:
        return ToolError(f"Bad arguments for {self.name}: {'; '.join(problems)}.")


def tool(function: Callable[..., Any]) -> Tool:
    """Make a tool from a typed function. Its docstring becomes the description."""
    from pydantic import TypeAdapter, validate_call

    parameters = TypeAdapter(function).json_schema()
    # validate_call turns JSON values into the annotated types: dates, enums, models.
    return Tool(
        function.__name__, inspect.getdoc(function) or "", parameters, validate_call(function)
    )
