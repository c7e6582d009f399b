"""Start the services, run the graph until it needs a person or ends, and stop them again.

    with coordinating(contract, policy, cast, session) as coordinator:
        stage = coordinator.advance()
        if stage.question:
            stage = coordinator.advance({stage.question: True})

The frameworks are imported after the services have been started, so all load side by side.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from agentlab.apps.observing import SpanReceiver, Tracing, langfuse_server, receiving, tracing
from agentlab.apps.reference.fleet import Cast, fleet_for
from agentlab.apps.reference.journal import read_spans, save_spans
from agentlab.apps.reference.processes import ServiceProcess
from agentlab.apps.review.session import Session
from agentlab.builds.types import Contract, Policy
from agentlab.core import AgentlabError
from agentlab.support.quiet import quiet_frameworks
from agentlab.support.schemas import load_jsonschema

LIBRARIES = ("a2a", "ag_ui", "deepeval", "jwt", "langfuse", "mcp")


@dataclass(frozen=True)
class Stage:
    """Where a review stands: waiting for an answer to `question`, filed, or else declined."""

    draft: dict[str, Any]
    question: str | None = None
    filing: int | None = None


@dataclass(frozen=True)
class Coordinator:
    url: str  # of its AG-UI endpoint
    thread_id: str
    services: Mapping[str, ServiceProcess]

    def advance(self, answers: dict[str, bool] | None = None) -> Stage:
        from agentlab.apps.reference.approval import request_run

        last: Any = request_run(self.url, self.thread_id, answers or {})
        for asked in getattr(last.outcome, "interrupts", ()):
            return Stage(asked.metadata, question=asked.id)
        return Stage(**last.result)


def trace_file(session: Session) -> Path:
    return session.checkpoints.with_suffix(".trace.db")


def require_libraries() -> None:
    if missing := [name for name in LIBRARIES if not find_spec(name)]:
        raise AgentlabError(
            f"The reference build needs {', '.join(missing)}. In your copy of the course, run: "
            "python -m uv sync --extra production"
        )
    langfuse_server()  # refuses half a set of keys, before four services each do


@contextmanager
def coordinating(
    contract: Contract,
    policy: Policy,
    cast: Cast,
    session: Session,
    say: Callable[[str], object] = lambda news: None,
    own: Mapping[str, Any] | None = None,
) -> Iterator[Coordinator]:
    """`say` is given news of progress. `own` maps a name to a function to use in place of ours:
    build_workflow, register_server, delegate, linked_span, advance_review or with_recovery.
    """
    quiet_frameworks()
    own = own or {}
    with ExitStack() as stack, ExitStack() as first_to_stop:
        receiver = stack.enter_context(receiving())
        services, keys = first_to_stop.enter_context(
            fleet_for(contract, policy, cast, session, receiver.url, own)
        )
        if session.is_new:
            _start_all(services)
        load_jsonschema()  # before MCP does

        from agentlab.apps.reference.approval import advance_review, approval_app
        from agentlab.apps.reference.linking import SpannedModel, linked_span
        from agentlab.apps.reference.private_hosting import hosted_privately
        from agentlab.apps.reference.remote_agents import RemoteAgents
        from agentlab.apps.reference.service_calls import ServiceCaller
        from agentlab.apps.reference.workflow import build_workflow
        from agentlab.builds.on_langgraph import build_review_graph, open_checkpointer

        traced = stack.enter_context(tracing("coordinator", receiver.url))
        step = _steps(traced, own.get("linked_span", linked_span), receiver, trace_file(session))
        caller = ServiceCaller(services, keys, traced, say, own)
        models = [SpannedModel(m, traced) for m in (cast.planner, cast.reporter, cast.judge)]
        filing_key = f"{session.checkpoints.stem}-{session.key[:16]}"
        staff: Any = RemoteAgents(caller, step, policy, models[0], models[1], models[2], filing_key)
        saver = stack.enter_context(open_checkpointer(session.checkpoints))
        review = build_review_graph(staff, staff, staff)
        graph = own.get("build_workflow", build_workflow)(staff, review, saver)

        # A service also starts when it is first called, so a late resume starts only the register.
        if "report" not in graph.get_state({"configurable": {"thread_id": session.key}}).values:
            _start_all(services)
            import_module(f"{__package__}.checks")  # DeepEval loads while CrewAI does
        app = approval_app(partial(own.get("advance_review", advance_review), graph))
        url = stack.enter_context(hosted_privately(lambda url: app))
        yield Coordinator(url, session.key, services)


def _start_all(services: Mapping[str, ServiceProcess]) -> None:
    for service in services.values():
        service.start()


def _steps(traced: Tracing, link: Any, receiver: SpanReceiver, path: Path) -> Any:
    """A way to open a span under the review's root. When it ends, its spans are on disk."""

    @contextmanager
    def step(name: str) -> Iterator[dict[str, str]]:
        try:
            with link(traced.tracer, traced.flush, name, parent) as headers:
                yield headers
        finally:
            save_spans(path, [receiver.spans.pop(0) for _ in range(len(receiver.spans))])

    parent: dict[str, str] = {}
    if saved := read_spans(path):
        parent["traceparent"] = f"00-{saved[0].trace_id}-{saved[0].span_id}-01"
    else:
        # A span is sent when it ends. A root that lasted the whole review would die with a kill.
        with step("invoke_workflow review") as root:
            parent.update(root)
    return step
