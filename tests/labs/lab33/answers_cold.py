"""Answers to lab 33, written from the learner notebook alone."""

from contextlib import contextmanager

from a2a.client import A2ACardResolver, A2AClientError, ClientConfig, create_client
from a2a.helpers import get_data_parts, get_message_text, new_data_message
from a2a.types import Role, SendMessageRequest, TaskState
from a2a.utils.signing import SignatureVerificationError, create_signature_verifier
from ag_ui.core import Interrupt, RunFinishedEvent, RunFinishedInterruptOutcome
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt
from mcp.server.fastmcp import FastMCP
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from agentlab.apps.reference.failures import Impostor, JobFailed, Unreachable
from agentlab.apps.reference.workflow import FilingState
from agentlab.workshop.authoring.samples import right, wrong


def routed(staff, review, checkpointer, is_yes):
    def ask(state):
        answer = interrupt(state["draft"])
        return Command(update={"accepted": answer}, goto="file" if is_yes(answer) else END)

    steps = [
        ("read", lambda s: {"contract": staff.read_contract()}),
        ("review", review),
        ("write", lambda s: {"draft": staff.write_up(s["contract"], s["report"])}),
        ("check", lambda s: {"draft": staff.check(s["contract"], s["draft"])}),
        ask,
    ]
    graph = StateGraph(FilingState).add_sequence(steps).add_edge(START, "read")
    graph.add_node("file", lambda s: {"filing": staff.file(s["draft"])})
    return graph.compile(checkpointer=checkpointer)


@right("build_workflow")
def cold_routes_by_command(*arguments):
    return routed(*arguments, is_yes=lambda answer: answer is True)


@wrong("build_workflow", fails="files_only_on_true")
def cold_takes_one_for_true(*arguments):
    return routed(*arguments, is_yes=lambda answer: answer == True)  # noqa: E712


def looking_up(database, find):
    server = FastMCP("register")

    @server.tool()
    def file_report(key: str, report: str) -> int:
        """File a report once."""
        if (row := find("SELECT number, report FROM filings WHERE key", key).fetchone()) is None:
            insert = "INSERT INTO filings (key, report) VALUES (?, ?)"
            return database.execute(insert, (key, report)).lastrowid
        if row[1] != report:
            raise ValueError(f"{key} was used for another report")
        return row[0]

    return server


@wrong("register_server", fails="files_new_reports")
def cold_matches_with_like(database):
    return looking_up(database, lambda query, key: database.execute(f"{query} LIKE ?", (key,)))


@wrong("register_server", fails="files_new_reports")
def cold_pastes_the_key(database):
    return looking_up(database, lambda query, key: database.execute(f"{query} = '{key}'"))


async def send(url, name, keys, job, http, mistake=None):
    verify = create_signature_verifier(
        lambda kid, jku: keys[kid if mistake == "name" else name], ["ES256"]
    )
    try:
        card = await A2ACardResolver(http, url).get_agent_card(signature_verifier=verify)
        urls = [interface.url for interface in card.supported_interfaces]
        is_ours = {
            "first": urls[0] == url,
            "prefix": all(one.startswith(url) for one in urls),
        }.get(mistake, set(urls) == {url})
        if not is_ours or card.name != name:
            raise Impostor(name)
        config = ClientConfig() if mistake == "own client" else ClientConfig(httpx_client=http)
        request = SendMessageRequest(message=new_data_message(job, role=Role.ROLE_USER))
        async with await create_client(card, config) as client:
            (task,) = [event.task async for event in client.send_message(request)]
    except SignatureVerificationError as error:
        raise Impostor(str(error)) from error
    except A2AClientError as error:
        raise Unreachable(str(error)) from error
    if task.status.state != TaskState.TASK_STATE_COMPLETED:
        raise JobFailed(get_message_text(task.status.message))
    return get_data_parts(task.artifacts[0].parts)[0]


@right("delegate")
async def cold_lets_the_resolver_verify(*arguments):
    return await send(*arguments)


@wrong("delegate", fails="refuses_impostors")
async def cold_believes_the_name_on_the_card(*arguments):
    return await send(*arguments, mistake="name")


@wrong("delegate", fails="refuses_impostors")
async def cold_reads_only_the_first_address(*arguments):
    return await send(*arguments, mistake="first")


@wrong("delegate", fails="refuses_impostors")
async def cold_compares_a_prefix(*arguments):
    return await send(*arguments, mistake="prefix")


@wrong("delegate", fails="reaches_the_agent")
async def cold_makes_its_own_client(*arguments):
    return await send(*arguments, mistake="own client")


@right("with_recovery")
def cold_recurses(service, call, attempts):
    try:
        return call(service.address())
    except Unreachable:
        if attempts == 1:
            raise
    service.restart()
    return cold_recurses(service, call, attempts - 1)


@wrong("with_recovery", fails="restarts_and_finishes")
def cold_retries_an_empty_result(service, call, attempts):
    return cold_recurses(service, call, attempts) or cold_recurses(service, call, attempts)


@wrong("with_recovery", fails="gives_up_in_time")
def cold_loses_the_reason(service, call, attempts):
    try:
        return cold_recurses(service, call, attempts)
    except Unreachable:
        raise Unreachable("gave up") from None


@contextmanager
def span_into(onward, tracer, flush, name, headers):
    carrier = TraceContextTextMapPropagator()
    try:
        with tracer.start_as_current_span(name, carrier.extract(headers) or None) as span:
            span.set_attribute("gen_ai.operation.name", name.split()[0])
            carrier.inject(onward)
            yield onward
    finally:
        flush()


@wrong("linked_span", fails="passes_itself_on")
def cold_copies_the_headers(tracer, flush, name, headers):
    return span_into(dict(headers), tracer, flush, name, headers)


@wrong("linked_span", fails="finds_its_parent")
def cold_writes_into_the_headers(tracer, flush, name, headers):
    return span_into(headers, tracer, flush, name, headers)


def streamed(graph, run, is_yes, entries):
    config = {"configurable": {"thread_id": run.thread_id}}
    saved = graph.get_state(config)
    answers = {
        entry.interrupt_id: entry.status == "resolved" and is_yes(entry.payload)
        for entry in entries
        if entry.interrupt_id in {pause.id for pause in saved.interrupts}
    }
    given = Command(resume=answers) if answers else None if saved.created_at else {}
    list(graph.stream(given, config, durability="sync"))
    saved, ids = graph.get_state(config), {"thread_id": run.thread_id, "run_id": run.run_id}
    for pause in saved.interrupts:
        asked = Interrupt(id=pause.id, reason="confirmation", metadata=pause.value)
        return RunFinishedEvent(**ids, outcome=RunFinishedInterruptOutcome(interrupts=[asked]))
    return RunFinishedEvent(**ids, result={k: saved.values.get(k) for k in ("draft", "filing")})


def says_true(payload):
    return isinstance(payload, dict) and payload.get("approved") is True


@right("advance_review")
def cold_streams_and_resumes_by_id(graph, run):
    return streamed(graph, run, says_true, run.resume or [])


@wrong("advance_review", fails="needs_a_clear_yes")
def cold_compares_the_payload(graph, run):
    return streamed(graph, run, lambda payload: payload == {"approved": True}, run.resume or [])


@wrong("advance_review", fails="needs_a_clear_yes")
def cold_reads_only_the_first_entry(graph, run):
    return streamed(graph, run, says_true, (run.resume or [])[:1])
