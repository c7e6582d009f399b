"""The graph behind an AG-UI endpoint, and the client that a terminal or a notebook uses."""

from collections.abc import Callable, Iterator
from typing import Any
from uuid import uuid4

import httpx
from ag_ui.core import (
    Event,
    Interrupt,
    ResumeEntry,
    RunAgentInput,
    RunErrorEvent,
    RunFinishedEvent,
    RunFinishedInterruptOutcome,
    RunStartedEvent,
)
from ag_ui.encoder import EventEncoder
from httpx_sse import EventSource
from langgraph.types import Command
from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from agentlab.apps.clients import http_settings
from agentlab.core import AgentlabError


def advance_review(graph: Any, run: RunAgentInput) -> RunFinishedEvent:
    """Run the graph's thread `run.thread_id` until it ends or pauses, with durability="sync".

    A new thread has the input {}. Any other thread continues, and never starts again.
    Only an entry of `run.resume` (which may be None) with the id of the waiting interrupt is an
    answer. The graph gets True if that entry's status is "resolved" and its payload's "approved"
    is exactly True. For any other answer it gets False. If the graph raises, do not hide the error.

    Return the run's last event, with its `thread_id` and `run_id`, and:
    - if it is paused, `outcome=RunFinishedInterruptOutcome(interrupts=[...])` with one Interrupt:
      the `id` of LangGraph's interrupt, the `reason` "confirmation", and its value as `metadata`;
    - if it has ended, `result={"draft": ..., "filing": ...}` from the state (None if not filed).
    """
    config = {"configurable": {"thread_id": run.thread_id}}
    saved = graph.get_state(config)
    given: Any = None if saved.created_at else {}
    for entry in run.resume or []:
        if entry.interrupt_id in [pause.id for pause in saved.interrupts]:
            payload = entry.payload if isinstance(entry.payload, dict) else {}
            given = Command(resume=entry.status == "resolved" and payload.get("approved") is True)
    state = graph.invoke(given, config, durability="sync")
    last = RunFinishedEvent(thread_id=run.thread_id, run_id=run.run_id)
    if pauses := state.get("__interrupt__"):
        asked = Interrupt(id=pauses[0].id, reason="confirmation", metadata=pauses[0].value)
        last.outcome = RunFinishedInterruptOutcome(interrupts=[asked])
    else:
        last.result = {"draft": state["draft"], "filing": state.get("filing")}
    return last


def approval_app(advance: Callable[[RunAgentInput], RunFinishedEvent]) -> Starlette:
    def events(run: RunAgentInput) -> Iterator[Any]:
        yield RunStartedEvent(thread_id=run.thread_id, run_id=run.run_id)
        try:
            yield advance(run)
        except Exception as error:  # the one client is the person who started this process
            is_worded = isinstance(error, AgentlabError)
            yield RunErrorEvent(message=str(error) if is_worded else repr(error))

    async def endpoint(request: Request) -> Response:
        try:
            run = RunAgentInput.model_validate_json(await request.body())
        except ValidationError:
            return Response("The body must be a RunAgentInput.", status_code=400)
        stream = (EventEncoder().encode(event) for event in events(run))
        return StreamingResponse(stream, media_type="text/event-stream")

    return Starlette(routes=[Route("/", endpoint, methods=["POST"])])


def request_run(url: str, thread_id: str, answers: dict[str, bool]) -> RunFinishedEvent:
    """Start a run, with a yes or a no for each interrupt id in `answers`, and wait for its end."""
    resume = [
        ResumeEntry(interrupt_id=id_, status="resolved", payload={"approved": answer})
        for id_, answer in answers.items()
    ]
    run = RunAgentInput(thread_id=thread_id, run_id=uuid4().hex, messages=[], resume=resume or None)
    with httpx.Client(timeout=None, trust_env=False, **http_settings()) as http:
        response = http.post(url, json=run.model_dump(mode="json", by_alias=True))
    *_, sent = EventSource(response.raise_for_status()).iter_sse()
    last: Any = TypeAdapter(Event).validate_json(sent.data)
    if not isinstance(last, RunFinishedEvent):
        raise AgentlabError(last.message)
    return last
