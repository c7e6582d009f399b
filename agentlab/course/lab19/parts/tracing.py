"""A trace processor for the Agents SDK that keeps spans in memory. Importing this loads the SDK."""

from typing import Any

from agents import Span, Trace, TracingProcessor


class SpanLog(TracingProcessor):
    def __init__(self) -> None:
        self.spans: list[Span[Any]] = []

    def on_span_start(self, span: Span[Any]) -> None:
        self.spans.append(span)

    def outline(self) -> str:
        """One line for each span, indented under the span that it ran in."""
        depths: dict[str | None, int] = {}
        lines = []
        for span in self.spans:
            depth = depths[span.span_id] = depths.get(span.parent_id, -1) + 1
            data = span.span_data
            name = getattr(data, "name", None) or getattr(data, "to_agent", None) or ""
            lines.append(f"{'  ' * depth}{data.type} {name}".rstrip())
        return "\n".join(lines)

    # The SDK requires the rest. A processor that exports would send its spans from them.
    def on_span_end(self, span: Span[Any]) -> None: ...
    def on_trace_start(self, trace: Trace) -> None: ...
    def on_trace_end(self, trace: Trace) -> None: ...
    def force_flush(self) -> None: ...
    def shutdown(self) -> None: ...
