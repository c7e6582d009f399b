"""Give a process a Langfuse client and an OpenTelemetry tracer that exports through it."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from agentlab.apps.observing.receiver import TRACES_PATH
from agentlab.core import AgentlabError
from agentlab.support.quiet import quiet_frameworks

if TYPE_CHECKING:
    from langfuse import Langfuse
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.trace import Span, Tracer

KEYS = ("LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY")


@dataclass(frozen=True)
class Tracing:
    """Langfuse exports a span of `tracer` only if it has an attribute that starts `gen_ai.`."""

    langfuse: "Langfuse"
    tracer: "Tracer"

    def span(
        self, name: str, attributes: Mapping[str, Any] | None = None, parent: str | None = None
    ) -> AbstractContextManager["Span"]:
        """A span that is always exported. `parent` is another process's `traceparent()`."""
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        carrier = {"traceparent": parent or ""}
        context = TraceContextTextMapPropagator().extract(carrier) if parent else None
        facts = {"gen_ai.operation.name": name.partition(" ")[0], **(attributes or {})}
        return self.tracer.start_as_current_span(name, context, attributes=facts)

    def flush(self) -> None:
        """Send the spans that have ended. A process that is killed loses the unsent ones."""
        self.langfuse.flush()


def traceparent() -> str:
    """The current span as a W3C `traceparent` header, or "" outside any span."""
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    carrier: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(carrier)
    return carrier.get("traceparent", "")


def langfuse_server() -> str | None:
    """The server that Langfuse's own settings name, if both of its keys are set."""
    missing = [key for key in KEYS if not os.environ.get(key)]
    if len(missing) == 1:
        raise AgentlabError(
            f"Langfuse needs two keys. Set {missing[0]} too, or unset the other key."
        )
    named = os.environ.get("LANGFUSE_BASE_URL") or os.environ.get("LANGFUSE_HOST")
    return None if missing else named or "https://cloud.langfuse.com"


@contextmanager
def tracing(service: str, receiver_url: str, *, local_only: bool = False) -> Iterator[Tracing]:
    """Trace this process under the name `service`, and flush at the end of the block.

    Spans go to the receiver. If `langfuse_server()` names a server they go there, and the
    receiver gets a copy, unless `local_only`. OpenTelemetry's global provider is left alone.
    """
    quiet_frameworks()
    from langfuse import Langfuse
    from langfuse._client.resource_manager import LangfuseResourceManager
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider

    server = None if local_only else langfuse_server()
    local_keys = (f"pk-lf-local-{secrets.token_hex(8)}", "sk-lf-local")
    public, secret = (os.environ[key] for key in KEYS) if server else local_keys
    # The SDK keeps one client a key for ever, and would ignore the provider of a second.
    clients = LangfuseResourceManager._instances
    if public in clients:
        raise AgentlabError(
            "This process already has a Langfuse client with these keys. Use that one, or end "
            "its `with` block first."
        )
    provider = TracerProvider(resource=Resource({"service.name": service}), shutdown_on_exit=False)
    with ExitStack() as stack:
        stack.callback(provider.shutdown)
        client = Langfuse(
            public_key=public,
            secret_key=secret,
            base_url=server or receiver_url,
            tracer_provider=provider,
        )
        stack.callback(clients.pop, public, None)
        stack.callback(client.shutdown)
        if server:
            _copy_spans(provider, receiver_url)
        yield Tracing(client, provider.get_tracer("agentlab"))


def _copy_spans(provider: "TracerProvider", receiver_url: str) -> None:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(receiver_url + TRACES_PATH)))
