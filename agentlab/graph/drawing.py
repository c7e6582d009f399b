"""Draw a graph as Mermaid text. A conditional edge is dotted, and a fan-out is thick."""

import re
from collections.abc import Iterator

from agentlab.graph.wiring import END, START, Wiring


def mermaid(graph: Wiring) -> str:
    """Return the graph as a Mermaid flowchart. Raise GraphError if its wiring is incomplete."""
    graph.check()
    return "\n    ".join(["flowchart TD", *_lines(graph, "n")])


def _lines(graph: Wiring, prefix: str) -> Iterator[str]:
    ids = {name: f"{prefix}{n}" for n, name in enumerate([START, *graph.nodes, END])}
    for name, node_id in ids.items():
        if isinstance(work := graph.nodes.get(name), Wiring):
            yield f"subgraph {node_id} [{_text(name)}]"
            yield from (f"    {line}" for line in _lines(work, f"{node_id}_"))
            yield "end"
        else:
            yield f"{node_id}([{name}])" if work is None else f"{node_id}[{_text(name)}]"
    for source, edges in graph.edges.items():
        for edge in edges:
            arrows = ["-.->" if edge.choose else "-->"] * len(edge.targets)
            if edge.over:
                arrows = [f"==>|{_text(f'each of {edge.over}')}|", "-.->|none|"]
            for arrow, target in zip(arrows, edge.targets, strict=True):
                yield f"{ids[source]} {arrow} {ids[target]}"


def _text(name: str) -> str:
    """Quote a name, and escape whatever Mermaid could read as syntax, Markdown or HTML."""
    return '"' + re.sub(r"[^\w ]|(?<![^\W_])_", lambda match: f"#{ord(match[0])};", name) + '"'
