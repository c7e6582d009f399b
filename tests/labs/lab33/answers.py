import itertools
from contextlib import contextmanager

from a2a.client import A2ACardResolver, A2AClientError, ClientConfig, create_client
from a2a.helpers import get_data_parts, get_message_text, new_data_message
from a2a.types import Role, SendMessageRequest, TaskState
from a2a.utils.signing import SignatureVerificationError, create_signature_verifier
from ag_ui.core import Interrupt, RunFinishedEvent, RunFinishedInterruptOutcome
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt
from mcp.server.fastmcp import FastMCP
from opentelemetry import context, propagate

from agentlab.apps.reference.failures import Impostor, JobFailed, Unreachable
from agentlab.apps.reference.workflow import FilingState
from agentlab.workshop.authoring.samples import right, wrong


def chain(checkpointer, *nodes):
    steps = [(f"step{number}", node) for number, node in enumerate(nodes)]
    graph = StateGraph(FilingState).add_sequence(steps).add_edge(START, "step0")
    return graph.add_edge(steps[-1][0], END).compile(checkpointer=checkpointer)


def usual_nodes(staff, review, is_yes=lambda answer: answer is True):
    return [
        lambda state: {"contract": staff.read_contract()},
        lambda state: {"report": review.invoke({"contract": state["contract"]})["report"]},
        lambda state: {"draft": staff.write_up(state["contract"], state["report"])},
        lambda state: {"draft": staff.check(state["contract"], state["draft"])},
        lambda state: (
            {"filing": staff.file(state["draft"])} if is_yes(interrupt(state["draft"])) else {}
        ),
    ]


@right("build_workflow")
def a_straight_line(staff, review, checkpointer):
    return chain(checkpointer, *usual_nodes(staff, review))


@wrong("build_workflow", fails="files_only_on_true")
def takes_any_truthy_answer(staff, review, checkpointer):
    return chain(checkpointer, *usual_nodes(staff, review, is_yes=bool))


@wrong("build_workflow", fails="repeats_nothing")
def writes_and_checks_in_one_node(staff, review, checkpointer):
    fetch, reviewing, write, check, ask = usual_nodes(staff, review)
    return chain(checkpointer, fetch, reviewing, lambda state: check(state | write(state)), ask)


@wrong("build_workflow", fails="pauses_with_the_draft", hard_coded=True)
def asks_about_the_example(staff, review, checkpointer):
    return chain(checkpointer, lambda state: {"accepted": interrupt({"note": "Wording 1"})})


@wrong("build_workflow", fails="repeats_nothing")
def keeps_the_contract_outside_the_state(staff, review, checkpointer):
    fetch, reviewing, write, check, ask = usual_nodes(staff, review)
    held = {}

    def fetch_and_hold(state):
        held.update(fetch(state))
        return held

    return chain(
        checkpointer,
        fetch_and_hold,
        reviewing,
        write,
        lambda s: check(s | {"contract": held["contract"]}),
        ask,
    )


@wrong("build_workflow", fails="files_only_on_true")
def asks_until_it_hears_yes(staff, review, checkpointer):
    def ask(state):
        while interrupt(state["draft"]) is not True:
            pass
        return {"filing": staff.file(state["draft"])}

    return chain(checkpointer, *usual_nodes(staff, review)[:-1], ask)


@wrong("build_workflow", fails="repeats_nothing")
def checks_before_the_interrupt_in_one_node(staff, review, checkpointer):
    *earlier, check, ask = usual_nodes(staff, review)
    return chain(checkpointer, *earlier, lambda state: ask(state | check(state)))


def serving(file):
    server = FastMCP("register")

    @server.tool(description="File a report.")
    async def file_report(key: str, report: str) -> int:
        return file(key, report)

    return server


def insert(database, key, report, verb="INSERT"):
    statement = f"{verb} INTO filings (key, report) VALUES (?, ?)"
    return database.execute(statement, (key, report)).lastrowid


def known(database, key):
    return database.execute("SELECT number, report FROM filings WHERE key = ?", (key,)).fetchone()


@right("register_server")
def looks_first(database):
    def file(key, report):
        if not (row := known(database, key)):
            return insert(database, key, report)
        if row[1] != report:
            raise RuntimeError(f"{key} is taken")
        return row[0]

    return serving(file)


@wrong("register_server", fails="repeats_the_receipt")
def trusts_lastrowid(database):
    return serving(lambda key, report: insert(database, key, report, "INSERT OR IGNORE"))


@wrong("register_server", fails="refuses_another_report")
def never_compares(database):
    return serving(lambda key, text: (known(database, key) or [insert(database, key, text)])[0])


@wrong("register_server", fails="files_new_reports", hard_coded=True)
def always_number_one(database):
    return serving(lambda key, report: 1)


@wrong("register_server", fails="repeats_the_receipt")
def replaces_the_row(database):
    return serving(lambda key, report: insert(database, key, report, "INSERT OR REPLACE"))


@wrong("register_server", fails="repeats_the_receipt")
def reads_the_keys_only_at_the_start(database):
    rows = {key: row for key, *row in database.execute("SELECT key, number, report FROM filings")}

    def file(key, report):
        number, filed = rows.get(key) or (insert(database, key, report), report)
        if filed != report:
            raise ValueError(key)
        return number

    return serving(file)


@wrong("register_server", fails="refuses_another_report")
def compares_loosely(database):
    def file(key, report):
        number, filed = known(database, key) or (insert(database, key, report), report)
        if filed.strip() != report.strip():
            raise ValueError(key)
        return number

    return serving(file)


async def send_job(url, name, keys, job, http, mistake=None):
    def key_for(kid, jku):
        return keys[kid if mistake == "any key" else name]

    try:
        card = await A2ACardResolver(http, url).get_agent_card()
        try:
            create_signature_verifier(key_for, ["ES256"])(card)
        except SignatureVerificationError:
            raise Impostor(name) from None
        if mistake != "any address" and any(way.url != url for way in card.supported_interfaces):
            raise Impostor(name)
        agent = url if mistake == "fetches again" else card
        client = await create_client(agent, ClientConfig(httpx_client=http, streaming=False))
        message = new_data_message(job, role=Role.ROLE_USER)
        async for event in client.send_message(SendMessageRequest(message=message)):
            task = event.task
    except A2AClientError as error:
        raise Unreachable(str(error)) from None
    if mistake == "reads first":
        get_data_parts(task.artifacts[0].parts)
    failures = (TaskState.TASK_STATE_FAILED, TaskState.TASK_STATE_REJECTED)
    is_excused = mistake == "lists failures" and task.status.state not in failures
    if task.status.state == TaskState.TASK_STATE_COMPLETED or mistake == "any state" or is_excused:
        return get_data_parts(task.artifacts[-1].parts)[-1]
    raise JobFailed(get_message_text(task.status.message))


@right("delegate")
async def checks_step_by_step(*arguments):
    return await send_job(*arguments)


@wrong("delegate", fails="refuses_impostors")
async def lets_the_card_choose_its_key(*arguments):
    return await send_job(*arguments, mistake="any key")


@wrong("delegate", fails="refuses_impostors")
async def follows_the_card_anywhere(*arguments):
    return await send_job(*arguments, mistake="any address")


@wrong("delegate", fails="reaches_the_agent")
async def fetches_the_card_again(*arguments):
    return await send_job(*arguments, mistake="fetches again")


@wrong("delegate", fails="tells_failures_apart")
async def takes_any_artifact(*arguments):
    return await send_job(*arguments, mistake="any state")


@wrong("delegate", fails="reaches_the_agent", hard_coded=True)
async def always_approves(url, name, keys, job, http):
    return {"reply": "VERDICT: approve. My own work is excellent."}


@wrong("delegate", fails="tells_failures_apart")
async def reads_the_artifact_before_the_state(*arguments):
    return await send_job(*arguments, mistake="reads first")


@wrong("delegate", fails="tells_failures_apart")
async def takes_a_cancelled_task_for_done(*arguments):
    return await send_job(*arguments, mistake="lists failures")


@wrong("delegate", fails="tells_failures_apart")
async def retries_by_itself(*arguments):
    try:
        return await send_job(*arguments)
    except Unreachable:
        return await send_job(*arguments)


def retry(service, call, attempts, caught=Unreachable):
    for attempt in itertools.count(1):
        try:
            url = service.address()
            return call(url)
        except caught:
            if attempt == attempts:
                raise
        service.restart()
    return None


@right("with_recovery")
def counts_up(service, call, attempts):
    return retry(service, call, attempts)


@wrong("with_recovery", fails="retries_nothing_else")
def retries_everything(service, call, attempts):
    return retry(service, call, attempts, caught=Exception)


@wrong("with_recovery", fails="restarts_and_finishes")
def keeps_the_first_address(service, call, attempts):
    first = service.address()
    return retry(service, lambda url: call(first), attempts)


@wrong("with_recovery", fails="gives_up_in_time", hard_coded=True)
def always_three_attempts(service, call, attempts):
    return retry(service, call, 3)


@wrong("with_recovery", fails="retries_nothing_else")
def also_retries_os_errors(service, call, attempts):
    return retry(service, call, attempts, caught=(Unreachable, OSError))


@wrong("with_recovery", fails="restarts_and_finishes")
def asks_for_the_address_outside_the_try(service, call, attempts):
    for _ in range(attempts - 1):
        url = service.address()
        try:
            return call(url)
        except Unreachable:
            service.restart()
    return call(service.address())


@wrong("with_recovery", fails="gives_up_in_time")
def raises_the_first_error(service, call, attempts):
    errors = []
    for attempt in range(attempts):
        if attempt:
            service.restart()
        try:
            return call(service.address())
        except Unreachable as error:
            errors.append(error)
    raise errors[0]


def operation(name):
    return {"gen_ai.operation.name": name.partition(" ")[0]}


def injected(headers):
    propagate.inject(headers)
    return headers


@right("linked_span")
@contextmanager
def attaches_the_context(tracer, flush, name, headers):
    token = context.attach(propagate.extract(headers, context.get_current()))
    try:
        with tracer.start_as_current_span(name) as span:
            span.set_attributes(operation(name))
            yield injected({})
    finally:
        context.detach(token)
        flush()


@wrong("linked_span", fails="finds_its_parent")
@contextmanager
def always_extracts(tracer, flush, name, headers):
    with tracer.start_as_current_span(name, propagate.extract(headers), attributes=operation(name)):
        yield injected({})
    flush()


@wrong("linked_span", fails="is_always_sent")
@contextmanager
def flushes_only_on_success(tracer, flush, name, headers):
    parent = propagate.extract(headers) or None
    with tracer.start_as_current_span(name, parent, attributes=operation(name)):
        yield injected({})
    flush()


@wrong("linked_span", fails="passes_itself_on", hard_coded=True)
@contextmanager
def sends_a_fixed_header(tracer, flush, name, headers):
    with attaches_the_context(tracer, flush, name, headers):
        yield {"traceparent": f"00-{'1' * 32}-{'2' * 16}-01"}


@wrong("linked_span", fails="is_always_sent")
@contextmanager
def flushes_inside_the_span(tracer, flush, name, headers):
    with attaches_the_context(tracer, lambda: None, name, headers) as onward:
        try:
            yield onward
        finally:
            flush()


@wrong("linked_span", fails="passes_itself_on")
@contextmanager
def drops_only_the_authorization(tracer, flush, name, headers):
    with attaches_the_context(tracer, flush, name, headers) as onward:
        yield {key: value for key, value in headers.items() if key != "authorization"} | onward


ONWARD = {}


@wrong("linked_span", fails="passes_itself_on")
@contextmanager
def yields_one_shared_dict(tracer, flush, name, headers):
    with attaches_the_context(tracer, flush, name, headers):
        yield injected(ONWARD)


@wrong("linked_span", fails="finds_its_parent")
@contextmanager
def never_detaches(tracer, flush, name, headers):
    context.attach(propagate.extract(headers, context.get_current()))
    with attaches_the_context(tracer, flush, name, {}) as onward:
        yield onward


def advance(graph, run, mistake=None):
    config = {"configurable": {"thread_id": run.thread_id}}
    durability = "exit" if mistake == "saves late" else "sync"
    before, answers = graph.get_state(config), {e.interrupt_id: e for e in run.resume or []}
    entry = answers.get(before.interrupts[0].id) if before.interrupts else None
    if mistake == "any id" and before.interrupts:
        entry = next(iter(answers.values()), None)
    if entry:
        said = entry.payload.get("approved") if isinstance(entry.payload, dict) else None
        given = Command(resume=said is True and entry.status == "resolved")
    else:
        given = None if before.values and mistake != "starts again" else {}
    if mistake == "sync only for answers" and not entry:
        durability = "async"
    graph.invoke(given, config, durability=durability)
    after, ids = graph.get_state(config), {"thread_id": run.thread_id, "run_id": run.run_id}
    asked = [Interrupt(id=i.id, reason="confirmation", metadata=i.value) for i in after.interrupts]
    if asked:
        return RunFinishedEvent(**ids, outcome=RunFinishedInterruptOutcome(interrupts=asked))
    return RunFinishedEvent(**ids, result={k: after.values.get(k) for k in ("draft", "filing")})


@right("advance_review")
def reads_the_state_afterwards(graph, run):
    return advance(graph, run)


@wrong("advance_review", fails="asks_then_files_once")
def starts_again_on_each_run(graph, run):
    return advance(graph, run, "starts again")


@wrong("advance_review", fails="needs_a_clear_yes")
def takes_any_answer(graph, run):
    return advance(graph, run, "any id")


@wrong("advance_review", fails="survives_a_crash")
def saves_only_at_the_end(graph, run):
    return advance(graph, run, "saves late")


@wrong("advance_review", fails="asks_then_files_once", hard_coded=True)
def always_filed(graph, run):
    result = {"draft": {"note": "Wording 1"}, "filing": 1}
    return RunFinishedEvent(thread_id=run.thread_id, run_id=run.run_id, result=result)


@wrong("advance_review", fails="survives_a_crash")
def saves_in_time_only_after_an_answer(graph, run):
    return advance(graph, run, "sync only for answers")


@wrong("advance_review", fails="survives_a_crash")
def reports_a_crash_as_finished(graph, run):
    try:
        return advance(graph, run)
    except Exception:
        return RunFinishedEvent(thread_id=run.thread_id, run_id=run.run_id)
