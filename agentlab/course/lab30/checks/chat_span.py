"""Exercise 1: a span for a model call."""

import os
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ModelError, Reply, Request, user
from agentlab.mock import Mock

chat = Exercise("traced_chat", cases=2)


class WatchedCall:
    """A real OpenTelemetry tracer that keeps its spans, and a model that notes the current one."""

    def __init__(self, case: Case, error: Exception | None = None) -> None:
        from unittest.mock import patch

        from opentelemetry.sdk.trace import TracerProvider, export, sampling
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
        from opentelemetry.trace import get_current_span

        with patch.dict(os.environ, OTEL_SDK_DISABLED="false"):  # the learner's may be off
            provider = TracerProvider(sampling.ALWAYS_ON, shutdown_on_exit=False)
        self.exporter = InMemorySpanExporter()
        provider.add_span_processor(export.SimpleSpanProcessor(self.exporter))
        self.case, self.tracer = case, provider.get_tracer("check")
        self.phone = f"07700 900{case.rng.randint(100, 999)}"
        self.messages = [user(f"Ring me on {self.phone}." + " Please." * case.rng.randint(9, 30))]
        self.current = 0

        def role(request: Request) -> str:
            self.current = get_current_span().get_span_context().span_id
            if error:
                raise error
            return f"I will ring {self.phone}."

        name = f"mock-{case.rng.choice(['small', 'large'])}-{case.rng.randint(2, 9)}"
        self.mock = Mock({name: role}, fuse=case.fuse)
        self.model = self.mock.model(name)
        case.given(f"a model named {name}" + (f" that raises {error!r}" if error else ""))

    def run(self, answer: Any, **options: Any) -> Any:
        return self.case.call(answer, self.tracer, self.model, self.messages, **options)

    def span(self) -> Any:
        spans = [span for span in self.exporter.get_finished_spans() if span.name != "outer"]
        self.case.expect(len(spans), 1, "One span should have been started and ended.")
        return spans[0]

    def expect(self, attributes: dict[str, object]) -> None:
        found = self.span().attributes
        for key, value in attributes.items():
            self.case.expect(found.get(key), value, f"The attribute {key} is absent or wrong.")

    def expect_named(self) -> None:
        self.case.expect(self.span().name, f"chat {self.model.name}", "The span's name differs.")
        self.expect({"gen_ai.operation.name": "chat", "gen_ai.request.model": self.model.name})


@chat.criterion
def makes_the_call(answer: Any, case: Case) -> None:
    """Calls the model once, with the options, and returns its reply."""
    watched, seed = WatchedCall(case), case.rng.randint(1, 99)
    case.expect_type(reply := watched.run(answer, seed=seed), Reply)
    case.expect(len(watched.mock.calls), 1, "The model should be called exactly once.")
    case.expect(watched.mock.calls[0].request.seed, seed, "The option `seed` was not passed on.")
    case.expect(reply, watched.mock.calls[0].reply, "Return the model's reply as it is.")


@chat.criterion
def follows_conventions(answer: Any, case: Case) -> None:
    """Names the span, the operation, the model and the token counts as the conventions do."""
    watched = WatchedCall(case)
    watched.run(answer)
    watched.expect_named()
    usage = watched.mock.meter.total
    watched.expect({"gen_ai.usage.input_tokens": usage.input_tokens})
    watched.expect({"gen_ai.usage.output_tokens": usage.output_tokens})


@chat.criterion
def covers_the_call(answer: Any, case: Case) -> None:
    """Makes the span a child of the current one, and current while the model works."""
    watched = WatchedCall(case)
    with watched.tracer.start_as_current_span("outer") as outer:
        watched.run(answer)
    span = watched.span()
    is_child = span.parent == outer.get_span_context()
    case.require(is_child, "The span is not a child of the one that was current.")
    case.require(
        watched.current == span.context.span_id,
        "The model was called outside the span. Call it inside `start_as_current_span`.",
    )


@chat.criterion
def records_failure(answer: Any, case: Case) -> None:
    """Marks a failed call with its error's type, and lets the error through."""
    error = [ModelError("Too many requests.", 429), TimeoutError("No reply.")][case.number]
    watched = WatchedCall(case, error)
    case.expect_raises(type(error), watched.run, answer)
    watched.expect_named()
    watched.expect({"error.type": type(error).__name__})
    status = watched.span().status.status_code.name
    case.expect(status, "ERROR", "The span is not marked as failed. Raise inside the `with`.")


@chat.criterion
def keeps_text_out(answer: Any, case: Case) -> None:
    """Keeps the words of the prompt and the reply out of the span."""
    watched = WatchedCall(case)
    watched.run(answer)
    case.require(
        watched.phone not in watched.span().to_json(),
        f"The guest's telephone number, {watched.phone}, would be sent to the tracing server.",
    )
