"""Lab 33's checks of recovering from a dead service, and of tracing across processes."""

from contextlib import AbstractContextManager
from typing import Any

from agentlab.apps.reference.failures import Impostor, JobFailed, Unreachable
from agentlab.checking import Case, Exercise
from agentlab.course.lab33.parts.rehearsal import Blackout, ShakyService

recovery = Exercise("with_recovery", off_limits=("agentlab.apps.reference.recovery",))


OUTCOMES: dict[str | Exception, str] = {
    "works": "call works",
    "dies starting": "address() raises Unreachable",
    "dies working": "call raises Unreachable",
}


def shaky(case: Case, attempts: int, *lives: str | Exception) -> ShakyService:
    outcomes = [OUTCOMES.get(life, f"call raises {type(life).__name__}") for life in lives]
    case.given(f"attempts={attempts}; " + "; after a restart, ".join(outcomes))
    return ShakyService(*lives, port=case.rng.randrange(2000, 9000))


@recovery.criterion(
    deaths=[[], ["dies working"], ["dies starting", "dies working", "dies starting"]]
)
def restarts_and_finishes(answer: Any, case: Case, deaths: list[str]) -> None:
    """Restarts a service once for each death, and returns the result from its new address."""
    attempts = max(len(deaths) + 1, 3)
    service = shaky(case, attempts, *deaths, "works")
    too_soon = "It raised Unreachable, although a later attempt would work. The error says: {error}"
    with case.expect_no(Unreachable, too_soon):
        result = case.call(answer, service, service.call, attempts)
    case.expect(result, f"done at port {service.port + len(deaths)}", "The result differs.")
    case.expect(service.restarts, len(deaths), "The number of restarts is wrong.")
    case.expect(
        len(service.called), deaths.count("dies working") + 1, "The number of calls is wrong."
    )
    urls: list[str] = []
    case.given("attempts=3, and a call that works and returns None")
    case.call(answer, ShakyService("works"), urls.append, 3)
    case.expect(len(urls), 1, "None is a result too, so one call is enough.")


@recovery.criterion
def gives_up_in_time(answer: Any, case: Case) -> None:
    """Raises the last attempt's Unreachable, and does not restart after it."""
    attempts = case.pick(1, 2, case.rng.randint(4, 7))
    service = shaky(case, attempts, "dies working")
    error = case.expect_raises(Unreachable, answer, service, service.call, attempts)
    case.require(
        "It died in the middle of the call." in str(error),
        f"Raise the last attempt's own error, since it says what went wrong. This says: {error}",
    )
    case.expect(len(service.called), attempts, "The number of calls is wrong.")
    case.expect(service.restarts, attempts - 1, "The number of restarts is wrong.")
    service = shaky(case, 3, "dies working", "dies starting", "dies starting", "works")
    error = case.expect_raises(Unreachable, answer, service, service.call, 3)
    case.require("It did not start." in str(error), f"Raise the last error, and not: {error}")


@recovery.criterion(kind=[Impostor, JobFailed, KeyError, TimeoutError], deaths=[0, 0, 1, 0])
def retries_nothing_else(answer: Any, case: Case, kind: type[Exception], deaths: int) -> None:
    """Raises any other exception at once, such as Impostor, JobFailed or a bug."""
    service = shaky(case, 4, *["dies working"] * deaths, kind("on purpose"), "works")
    case.expect_raises(kind, answer, service, service.call, 4)
    case.expect(service.restarts, deaths, "It should restart only after Unreachable.")
    case.expect(len(service.called), deaths + 1, "It should try again only after Unreachable.")


linking = Exercise(
    "linked_span", cases=1, seconds=20, off_limits=("agentlab.apps.reference.linking",)
)


class SpanRecorder:
    """A real tracer, and a record of which spans had ended when `flush` was last called."""

    def __init__(self, answer: Any, case: Case) -> None:
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import SimpleSpanProcessor
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

        self.answer, self.case, self.exporter = answer, case, InMemorySpanExporter()
        provider = TracerProvider(resource=Resource({}), shutdown_on_exit=False)
        provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.tracer = provider.get_tracer("check")
        self.name = f"{case.rng.choice(['serve', 'delegate'])} job {case.rng.randrange(100)}"
        self.flushed: list[str] = []

    def open(self, headers: dict[str, str]) -> Any:
        block = self.case.call(self.answer, self.tracer, self._flush, self.name, headers)
        self.case.require(
            isinstance(block, AbstractContextManager), "It should work in a `with` statement."
        )
        return block

    def span(self, name: str = "") -> Any:
        found = [s for s in self.exporter.get_finished_spans() if s.name == (name or self.name)]
        self.case.expect(len(found), 1, f"One span called {name or self.name!r} should end.")
        return found[0]

    def _flush(self) -> None:
        self.flushed = [span.name for span in self.exporter.get_finished_spans()]


def ids_of(context: Any) -> str | None:
    return context and f"{context.trace_id:032x}-{context.span_id:016x}"


@linking.criterion
def finds_its_parent(answer: Any, case: Case) -> None:
    """Is a child of the span in the header, or of the current span if there is no header."""
    caller = f"{case.rng.getrandbits(128):032x}-{case.rng.getrandbits(64):016x}"
    for headers in ({"traceparent": f"00-{caller}-01"}, {}, {"accept": "*/*"}):
        spans = SpanRecorder(answer, case)
        case.given(f"headers={headers}, inside another span")
        passed = dict(headers)
        with spans.tracer.start_as_current_span("outer") as outer:
            with spans.open(passed):
                pass
            spans.tracer.start_span("later").end()
        case.expect(passed, headers, "It changed `headers`. Inject into a new dict.")
        parent = caller if "traceparent" in headers else ids_of(outer.get_span_context())
        right = 'the span in "traceparent"' if "traceparent" in headers else "the current span"
        case.expect(ids_of(spans.span().parent), parent, f"The span's parent should be {right}.")
        message = "After the block, the outer span should be the current one again."
        case.expect(ids_of(spans.span("later").parent), ids_of(outer.get_span_context()), message)


@linking.criterion
def passes_itself_on(answer: Any, case: Case) -> None:
    """Is the parent of what happens inside it, here or in another process."""
    spans = SpanRecorder(answer, case)
    secrets = {"authorization": "secret", "x-team-key": "secret"}
    headers = {"traceparent": f"00-{'a' * 32}-{'b' * 16}-01", **secrets}
    case.given(f"headers={headers}; a second linked span is opened inside the block")
    with spans.open(headers) as onward, spans.tracer.start_as_current_span("inner"):
        case.expect_type(onward, dict, "What it yields")
        with SpanRecorder(answer, case).open({}):
            pass
    own = ids_of(spans.span().context)
    case.expect(onward.get("traceparent", "")[3:-3], own, "The header should name the new span.")
    case.expect([key for key in onward if key in secrets], [], "Copy nothing from `headers`.")
    case.expect(ids_of(spans.span("inner").parent), own, "The new span is not the current one.")


@linking.criterion(fails=[False, True])
def is_always_sent(answer: Any, case: Case, fails: bool) -> None:
    """Is marked for Langfuse and flushed once it has ended, even if the block raises."""
    spans = SpanRecorder(answer, case)
    case.given("a block that raises" if fails else "a block that ends normally")

    def work() -> None:
        with spans.open({}):
            if fails:
                raise Blackout

    was_raised = isinstance(case.attempt(Blackout, work), Blackout)
    case.require(was_raised == fails, "It hid the block's exception. Let it reach the caller.")
    operation = spans.span().attributes.get("gen_ai.operation.name")
    case.expect(operation, spans.name.split()[0], "Its gen_ai.operation.name is wrong.")
    case.expect(spans.flushed, [spans.name], "Call `flush` after the span has ended.")
    case.expect(not spans.span().status.is_ok, fails, "Should the span's status be an error?")
