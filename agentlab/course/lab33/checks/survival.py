"""Getting past a dead service, and seeing afterwards what happened."""

from contextlib import AbstractContextManager
from typing import Any

from agentlab.apps.reference.failures import Impostor, JobFailed, Unreachable
from agentlab.checking import Case, Exercise
from agentlab.course.lab33.parts.rehearsal import Blackout, ShakyService

recovery = Exercise("with_recovery", off_limits=("agentlab.apps.reference.recovery",))


def shaky(case: Case, attempts: int, *lives: str | Exception) -> ShakyService:
    case.given(f"attempts={attempts}, and launch by launch the service: {list(lives)}")
    return ShakyService(*lives, port=case.rng.randrange(2000, 9000))


@recovery.criterion
def restarts_and_finishes(answer: Any, case: Case) -> None:
    """Restarts a service once for each death, and returns the result from its new address."""
    deaths = [[], ["dies working"], ["dies starting", "dies working", "dies starting"]][case.number]
    attempts = max(len(deaths) + 1, 3)
    service = shaky(case, attempts, *deaths, "works")
    try:
        result = case.call(answer, service, service.call, attempts)
    except Unreachable as error:
        case.fail(f"It gave up, though the last launch works. The error was: {error}")
    case.expect(result, f"done at port {service.port + len(deaths)}", "The result is off.")
    case.expect(service.restarts, len(deaths), "The number of restarts is off.")
    case.expect(len(service.called), deaths.count("dies working") + 1, "It made this many calls.")
    urls: list[str] = []
    case.given("attempts=3, and a call that works and returns None")
    case.call(answer, ShakyService("works"), urls.append, 3)
    case.expect(len(urls), 1, "None is a result too. It made this many calls.")


@recovery.criterion
def gives_up_in_time(answer: Any, case: Case) -> None:
    """Lets Unreachable out after the last attempt, with no restart that nobody will use."""
    attempts = [1, 2, case.rng.randint(4, 7)][case.number]
    service = shaky(case, attempts, "dies working")
    error = case.expect_raises(Unreachable, answer, service, service.call, attempts)
    case.require(
        "It died in the middle of the call." in str(error),
        f"Let the last attempt's own error out, since it says what went wrong. This says: {error}",
    )
    case.expect(len(service.called), attempts, "It made this many calls.")
    case.expect(service.restarts, attempts - 1, "The number of restarts is off.")


@recovery.criterion
def retries_nothing_else(answer: Any, case: Case) -> None:
    """Lets an impostor, a failed job or a bug out at once."""
    error = [Impostor("forged"), JobFailed("no credit"), KeyError("reply")][case.number]
    service = shaky(case, 3, error, "works")
    case.expect_raises(type(error), answer, service, service.call, 3)
    case.expect(service.restarts, 0, "A restart does not cure this. It made this many.")


linking = Exercise(
    "linked_span", cases=1, seconds=20, off_limits=("agentlab.apps.reference.linking",)
)


class SpanTrial:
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
        spans = [s for s in self.exporter.get_finished_spans() if s.name == (name or self.name)]
        self.case.expect(len(spans), 1, f"This many spans called {name or self.name!r} ended.")
        return spans[0]

    def _flush(self) -> None:
        self.flushed = [span.name for span in self.exporter.get_finished_spans()]


def ids_of(context: Any) -> str | None:
    return context and f"{context.trace_id:032x}-{context.span_id:016x}"


@linking.criterion
def finds_its_parent(answer: Any, case: Case) -> None:
    """Hangs under the span in the header, or under the current span if there is no header."""
    caller = f"{case.rng.getrandbits(128):032x}-{case.rng.getrandbits(64):016x}"
    for headers in ({"traceparent": f"00-{caller}-01"}, {}, {"accept": "*/*"}):
        trial = SpanTrial(answer, case)
        case.given(f"headers={headers}, inside another span")
        passed = dict(headers)
        with trial.tracer.start_as_current_span("outer") as outer, trial.open(passed):
            pass
        case.expect(passed, headers, "It changed `headers`. Inject into a new dict.")
        parent = caller if "traceparent" in headers else ids_of(outer.get_span_context())
        case.expect(ids_of(trial.span().parent), parent, "The parent's trace and span ids are off.")


@linking.criterion
def passes_itself_on(answer: Any, case: Case) -> None:
    """Is the parent of what happens inside it, here or in another process."""
    trial = SpanTrial(answer, case)
    case.given("a request's headers, with a traceparent and an authorization")
    headers = {"traceparent": f"00-{'a' * 32}-{'b' * 16}-01", "authorization": "secret"}
    with trial.open(headers) as onward, trial.tracer.start_as_current_span("inner"):
        case.expect_type(onward, dict, "What it yields")
    own = ids_of(trial.span().context)
    case.expect(onward.get("traceparent", "")[3:-3], own, "The header should name the new span.")
    case.require("authorization" not in onward, "Start from {}: these pass on the caller's secret.")
    case.expect(ids_of(trial.span("inner").parent), own, "The new span is not the current one.")


@linking.criterion
def is_always_sent(answer: Any, case: Case) -> None:
    """Is marked for Langfuse and flushed once it has ended, even if the block raises."""
    for fails in (False, True):
        trial = SpanTrial(answer, case)
        case.given("a block that raises" if fails else "a block that ends well")

        def work(trial: SpanTrial = trial, fails: bool = fails) -> None:
            with trial.open({}):
                if fails:
                    raise Blackout

        if fails:
            case.expect_raises(Blackout, work)
        else:
            work()
        operation = trial.span().attributes.get("gen_ai.operation.name")
        case.expect(operation, trial.name.split()[0], "Its gen_ai.operation.name is off.")
        case.expect(trial.flushed, [trial.name], "These spans had ended when `flush` was called.")
        case.expect(not trial.span().status.is_ok, fails, "Is its status an error?")
