"""Lab 24: shorthand for n8n's workflow JSON, a drawing of it, and the result of running it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Json = dict[str, Any]

TRIGGER = "n8n-nodes-base.manualTrigger"
NO_OP = "n8n-nodes-base.noOp"
IF = "n8n-nodes-base.if"
HTTP_TOOL = "n8n-nodes-base.httpRequestTool"
AGENT = "@n8n/n8n-nodes-langchain.agent"
CHAT_MODEL = "@n8n/n8n-nodes-langchain.lmChatOpenAi"
CALCULATOR = "@n8n/n8n-nodes-langchain.toolCalculator"
VERSIONS = {
    TRIGGER: 1,
    NO_OP: 1,
    IF: 2.2,
    HTTP_TOOL: 4.2,
    AGENT: 3.1,
    CHAT_MODEL: 1.3,
    CALCULATOR: 1,
}
MODEL_NAME = "mock-nursery-agent"
CREDENTIAL = {"id": "agentlab", "name": "agentlab"}


class Link(NamedTuple):
    source: str
    target: str
    kind: str = "main"
    output: int = 0


@dataclass
class Run:
    """What became of one item. A run that was refused or failed has nothing else."""

    refused: str = ""  # why the workflow could not be imported
    error: str = ""  # why it stopped part-way
    items: dict[str, list[Json]] = field(default_factory=dict)  # what each node gave out
    calls: dict[str, int] = field(default_factory=dict)  # how often each model and tool was used

    @property
    def reply(self) -> str:
        """What the agents said, if any ran."""
        given = [item for items in self.items.values() for item in items]
        return " ".join(dict.fromkeys(str(item["output"]) for item in given if "output" in item))


def node(name: str, kind: str, /, **parameters: Any) -> Json:
    """A node, in the version of its type that this lab teaches."""
    about = {"name": name, "type": kind, "typeVersion": VERSIONS.get(kind, 1)}
    return about | {"position": [0, 0], "parameters": parameters}


def model_node(name: str = "Model") -> Json:
    """A chat model. It names a stored credential, which holds the address and the key."""
    model = {"__rl": True, "mode": "id", "value": MODEL_NAME}
    chat = node(name, CHAT_MODEL, model=model, responsesApiEnabled=False)
    return chat | {"credentials": {"openAiApi": dict(CREDENTIAL)}}


def assemble(name: str, nodes: Iterable[Json], links: Iterable[Link]) -> Json:
    """A workflow, with its nodes laid out in rows of three."""
    connections: Json = {}
    for source, target, kind, output in links:
        outputs = connections.setdefault(source, {}).setdefault(kind, [])
        outputs += [[] for _ in range(output + 1 - len(outputs))]
        outputs[output].append({"node": target, "type": kind, "index": 0})
    placed = [one | {"position": [n % 3 * 300, n // 3 * 200]} for n, one in enumerate(nodes)]
    settings = {"executionOrder": "v1"}
    return {"name": name, "nodes": placed, "connections": connections, "settings": settings}


def links_of(workflow: Json) -> Iterator[Link]:
    for source, kinds in workflow["connections"].items():
        for kind, outputs in kinds.items():
            for output, targets in enumerate(outputs):
                yield from (Link(source, end["node"], kind, output) for end in targets or ())


@dataclass(frozen=True)
class Drawing:
    """A workflow as a diagram. Items follow solid arrows; dotted ones plug into an agent."""

    workflow: Json

    def __repr__(self) -> str:
        types = {one["name"]: one["type"] for one in self.workflow["nodes"]}
        ids = {name: f"n{number}" for number, name in enumerate(types)}
        lines = ["flowchart LR", *(f"{ids[name]}[{_label(name)}]" for name in types)]
        for source, target, kind, output in links_of(self.workflow):
            arrow = "-->" if kind == "main" else f"-. {_label(kind)} .->"
            if types[source] == IF:
                arrow = f"-- {'false' if output else 'true'} -->"
            lines.append(f"{ids[source]} {arrow} {ids[target]}")
        return "\n    ".join(lines)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return dict.fromkeys(["text/vnd.mermaid", "text/plain"], repr(self))


def _label(text: str) -> str:
    """Text that Mermaid cannot take for syntax or HTML."""
    return '"' + re.sub(r"[^\w ]", lambda found: f"#{ord(found[0])};", text) + '"'
