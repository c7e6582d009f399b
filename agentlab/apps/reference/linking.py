"""One trace across processes: each span is told its parent in a header."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from opentelemetry.trace import Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from agentlab.apps.observing import Tracing
from agentlab.core import Model, Reply, Request


@contextmanager
def linked_span(
    tracer: Tracer, flush: Callable[[], object], name: str, headers: dict[str, str]
) -> Iterator[dict[str, str]]:
    """Run the block in a span called `name`, and yield new headers for calls made from it.

    If `headers` has a "traceparent", that is the span's parent. If not, the current span is.
    Inside the block the new span is the current one. The yielded headers name it as parent, and
    copy nothing from `headers`, which may hold a caller's secrets.
    Give it the attribute "gen_ai.operation.name": the first word of `name`.

    When the span has ended, call `flush()`. If the block raises, the span is still sent, with
    an error status, and the exception reaches the caller.
    """
    propagator = TraceContextTextMapPropagator()
    parent = propagator.extract(headers) if "traceparent" in headers else None
    facts = {"gen_ai.operation.name": name.split()[0]}
    try:
        with tracer.start_as_current_span(name, parent, attributes=facts):
            onward: dict[str, str] = {}
            propagator.inject(onward)
            yield onward
    finally:
        flush()


class SpannedModel(Model):
    """Another model, with a span for each call. It holds token counts, and none of the text."""

    def __init__(self, inner: Model, traced: Tracing) -> None:
        super().__init__(inner.name)
        self.inner, self.traced = inner, traced

    def generate(self, request: Request) -> Reply:
        with self.traced.span(f"chat {self.name}", {"gen_ai.request.model": self.name}) as span:
            reply = self.inner.chat(**vars(request))
            span.set_attribute("gen_ai.usage.input_tokens", reply.usage.input_tokens)
            span.set_attribute("gen_ai.usage.output_tokens", reply.usage.output_tokens)
        return reply
