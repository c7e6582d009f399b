"""The registry: lab 03's first answer, which its later exercises also run on."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from agentlab.core import ToolSpec


class Registry:
    """The tools of one agent, each with a pydantic schema for its arguments."""

    def __init__(self) -> None:
        """Start with no tools. Two registries share nothing."""
        self.tools: dict[str, tuple[Callable[..., Any], type[BaseModel]]] = {}

    def add(self, function: Callable[..., Any], schema: type[BaseModel]) -> None:
        """Keep the function under its `__name__`. Raise ValueError if that name is taken."""
        if function.__name__ in self.tools:
            raise ValueError(f"There is already a tool called {function.__name__}.")
        self.tools[function.__name__] = function, schema

    def specs(self) -> list[ToolSpec]:
        """List a ToolSpec(name, the function's docstring, JSON Schema) for each tool, in order."""
        return [
            ToolSpec(name, function.__doc__ or "", schema.model_json_schema())
            for name, (function, schema) in self.tools.items()
        ]

    def run(self, name: str, arguments: str) -> Any:
        """Validate the JSON text, call the tool with the validated fields, and return its result.

        Raise KeyError for an unknown name, and ValidationError for bad arguments or broken JSON.
        Do not catch an exception that the tool itself raises.
        """
        function, schema = self.tools[name]
        return function(**dict(schema.model_validate_json(arguments)))
