"""What n8n 2.41 asks of a workflow before it will import it. It does not look at parameters."""

import json
from collections import Counter
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agentlab.course.lab24.parts.workflows import links_of

Text = Annotated[str, Field(min_length=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class _Node(_Strict):
    name: Text
    type: Text
    position: Annotated[list[float], Field(min_length=2, max_length=2)]
    version: float = Field(1, alias="typeVersion")
    parameters: dict[str, Any] = {}
    id: str | None = None


class _End(_Strict):
    node: Text
    type: Text
    index: Annotated[int, Field(ge=0)]


class _Workflow(_Strict):
    name: str
    nodes: list[_Node]
    connections: dict[str, dict[str, list[list[_End] | None]]]


def import_problems(workflow: object) -> list[str]:
    try:
        text = json.dumps(workflow, allow_nan=False)
        nodes = _Workflow.model_validate_json(text).nodes
    except ValidationError as error:
        return [f"{_place(problem['loc'])}: {problem['msg']}" for problem in error.errors()]
    except (TypeError, ValueError) as error:
        return [f"it cannot be written as JSON: {error}"]
    names, ids = Counter(node.name for node in nodes), Counter(node.id for node in nodes if node.id)
    plain = json.loads(text)
    linked = [*plain["connections"], *(link.target for link in links_of(plain))]
    return [
        *(f"two nodes are called {name!r}" for name, count in names.items() if count > 1),
        *(f"two nodes have the id {id_!r}" for id_, count in ids.items() if count > 1),
        *(f"connections: no node is called {name!r}" for name in linked if name not in names),
    ]


def _place(path: tuple[int | str, ...]) -> str:
    return "workflow" + "".join(f"[{json.dumps(step, ensure_ascii=False)}]" for step in path)
