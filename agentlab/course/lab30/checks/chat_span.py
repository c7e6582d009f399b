"""Exercise 1: a span for a model call."""

import os
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ModelError, Reply, Request, system, user
from agentlab.mock import Mock

chat = Exercise("traced_chat", cases=2)
SURNAME = "Okafor"  # it starts and ends every text, so that even a shortened copy contains it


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
        question = f"{SURNAME} here.{' Please call.' * case.rng.randint(9, 30)} Thanks, {SURNAME}"
        self.messages = [system(f"{SURNAME} is the guest. Help {SURNAME}"), user(question)]
        self.current = 0

        def role(request: Request) -> str:
            self.current = get_current_span().get_span_context().span_id
            if error:
                raise error
            return f"{SURNAME}, I will call you. Goodbye, {SURNAME}"

        name = f"mock-{case.rng.choice(['small', 'large'])}-{case.rng.randint(2, 9)}"
        self.mock = Mock({name: role}, fuse=case.fuse)
        self.model = self.mock.model(name)
        case.given(f"a model named {name}" + (f" that raises {error!r}" if error else ""))

    def run(self, answer: Any, **options: Any) -> Any:
        return self.case.call(answer, self.tracer, self.model, list(self.messages), **options)

    def span(self) -> Any:
        spans = [span for span in self.exporter.get_finished_spans() if span.name != "outer"]
        self.case.expect(len(spans), 1, "One span should have been started and ended.")
        return spans[0]

    def expect(self, attributes: dict[str, object]) -> None:
        found = self.span().attributes
        for key, value in attributes.items():
            self.case.expect(found.get(key), value, f"The attribute {key} is missing or wrong.")

    def expect_named(self) -> None:
        self.case.expect(self.span().name, f"chat {self.model.name}", "The span's name is wrong.")
        self.expect({"gen_ai.operation.name": "chat", "gen_ai.request.model": self.model.name})


@chat.criterion
def makes_the_call(answer: Any, case: Case) -> None:
    """Calls the model once, with the options, and returns its reply."""
    watched = WatchedCall(case)
    options = {"seed": case.pick(case.rng.randint(1, 99), 0), "temperature": 0.5, "max_tokens": 90}
    case.expect_type(reply := watched.run(answer, **options), Reply)
    case.expect(len(watched.mock.calls), 1, "The model should be called exactly once.")
    sent = watched.mock.calls[0].request
    case.expect({key: getattr(sent, key) for key in options}, options, "Pass on every option.")
    case.expect(sent.messages, watched.messages, "Send the messages unchanged.")
    case.expect(reply, watched.mock.calls[0].reply, "Return the model's reply unchanged.")


@chat.criterion
def follows_conventions(answer: Any, case: Case) -> None:
    """Names the span, the operation, the model and the token counts as the conventions do."""
    watched = WatchedCall(case)
    watched.model.ask("An earlier call, whose tokens are on the meter too.")
    case.expect_type(reply := watched.run(answer), Reply)
    watched.expect_named()
    watched.expect({"gen_ai.usage.input_tokens": reply.usage.input_tokens})
    watched.expect({"gen_ai.usage.output_tokens": reply.usage.output_tokens})
    is_marked = "error.type" in watched.span().attributes or not watched.span().status.is_ok
    case.require(not is_marked, "The call succeeded, but the span records an error.")


@chat.criterion
def covers_the_call(answer: Any, case: Case) -> None:
    """Makes the span a child of the current one, and keeps it current during the model call."""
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


@chat.criterion(kind=[ModelError, TimeoutError, ValueError])
def records_failure(answer: Any, case: Case, kind: type[Exception]) -> None:
    """Marks a failed call with its error's type, and raises the error again."""
    watched = WatchedCall(case, kind("The call failed."))
    case.expect_raises(kind, watched.run, answer)
    case.expect(len(watched.mock.calls), 1, "The model should be called exactly once.")
    watched.expect_named()
    watched.expect({"error.type": kind.__name__})
    status = watched.span().status.status_code.name
    case.expect(status, "ERROR", "The span is not marked as failed. Raise inside the `with`.")


@chat.criterion
def keeps_text_out(answer: Any, case: Case) -> None:
    """Keeps the words of the prompt and the reply out of the span."""
    watched = WatchedCall(case, case.pick(None, ModelError("The call failed.")))
    case.attempt(ModelError, watched.run, answer)
    case.require(
        SURNAME not in watched.span().to_json(),
        f"The span holds text of the messages or the reply, including the guest's name, {SURNAME}.",
    )
