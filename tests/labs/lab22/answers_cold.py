"""Answers written from the learner's notebook alone."""

import asyncio

from a2a.client import A2ACardResolver, ClientConfig, create_client
from a2a.helpers import get_data_parts, new_data_part, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    Role,
    SendMessageRequest,
    TaskState,
)
from a2a.utils.signing import create_signature_verifier
from jwt import InvalidKeyError
from langgraph.graph import END, START, StateGraph
from starlette.applications import Starlette

from agentlab.course.lab22.parts.college import Assessment
from agentlab.workshop.authoring.samples import right, wrong


@right("office_card")
def first_card(url):
    return AgentCard(
        name="Integrity office",
        description="Checks essays for copying.",
        version="1.0.0",
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
        ],
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text/plain"],
        default_output_modes=["application/json"],
        skills=[
            AgentSkill(
                id="plagiarism-check", name="Check", description="Finds copying.", tags=["essays"]
            )
        ],
    )


@right("office_card")
def from_dicts(url):
    card = AgentCard(name="O", description="d", version="2", capabilities={"streaming": True})
    card.supported_interfaces.add(url=url + "/", protocol_binding="JSONRPC", protocol_version="1.0")
    card.default_input_modes.append("text/plain")
    card.default_output_modes.append("application/json")
    card.skills.add(id="plagiarism-check", name="n", description="d", tags=["t"])
    return card


@wrong("office_card", fails="says_how_to_call")
def streaming_left_off(url):
    card = first_card(url)
    card.capabilities.streaming = False
    return card


def serve(card, work):
    class Office(AgentExecutor):
        async def execute(self, context, event_queue):
            task = new_task_from_user_message(context.message)
            await event_queue.enqueue_event(task)
            await work(context.get_user_input(), TaskUpdater(event_queue, task.id, task.context_id))

        async def cancel(self, context, event_queue):
            await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()

    handler = DefaultRequestHandler(Office(), InMemoryTaskStore(), card)
    return Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/"))


@right("office_service")
def first_service(card, screen):
    async def work(essay, updater):
        if not essay.strip():
            await updater.reject()
            return
        await updater.start_work()
        try:
            report = await screen(essay)
        except Exception:
            await updater.failed()
            return
        await updater.add_artifact([new_data_part(report)])
        await updater.complete()

    return serve(card, work)


@right("office_service")
def starts_first_and_explains(card, screen):
    async def work(essay, updater):
        await updater.start_work()
        if not essay.split():
            return await updater.reject(new_text_message("Send an essay."))
        try:
            await updater.add_artifact([new_data_part(await screen(essay.strip()))], name="report")
        except Exception as error:
            return await updater.failed(new_text_message(type(error).__name__))
        return await updater.complete()

    return serve(card, work)


def verifier(keys):
    def key(kid, jku):
        if kid not in keys:
            raise InvalidKeyError(kid)
        return keys[kid]

    return create_signature_verifier(key, ["ES256"])


@right("connect")
async def first_connect(agent, keys, http):
    verify = verifier(keys)
    if isinstance(agent, AgentCard):
        verify(agent)
    return await create_client(agent, ClientConfig(httpx_client=http), signature_verifier=verify)


@right("connect")
async def fetches_the_card_itself(agent, keys, http):
    card = await A2ACardResolver(http, agent).get_agent_card() if isinstance(agent, str) else agent
    verifier(keys)(card)
    return await create_client(card, ClientConfig(httpx_client=http))


@wrong("connect", fails="accepts_genuine_cards")
async def a_key_error_gets_out(agent, keys, http):
    verify = create_signature_verifier(lambda kid, jku: keys[kid], ["ES256"])
    if isinstance(agent, AgentCard):
        verify(agent)
    return await create_client(agent, ClientConfig(httpx_client=http), signature_verifier=verify)


@wrong("connect", fails="accepts_genuine_cards")
async def not_on_the_given_client(agent, keys, http):
    verify = verifier(keys)
    if isinstance(agent, AgentCard):
        verify(agent)
    return await create_client(agent, signature_verifier=verify)


async def hear(client, essay):
    ending, reports = None, []
    request = SendMessageRequest(message=new_text_message(essay, role=Role.ROLE_USER))
    async for event in client.send_message(request):
        if event.HasField("status_update"):
            ending = event.status_update.status.state
        if event.HasField("artifact_update"):
            reports += get_data_parts(event.artifact_update.artifact.parts)
    return ending, reports


def one_node(work):
    return StateGraph(Assessment).add_node("work", work).add_edge(START, "work").compile()


@right("assessor")
def first_assessor(client, model, seconds):
    async def ask(state):
        try:
            ending, reports = await asyncio.wait_for(hear(client, state["essay"]), seconds)
        except Exception as error:
            return {"decision": "held", "note": f"The call failed: {error!r}"}
        if ending != TaskState.TASK_STATE_COMPLETED:
            return {"decision": "held", "note": "The task did not complete."}
        reports = [r for r in reports if "overlap" in r]
        if not reports:
            return {"decision": "held", "note": "No report."}
        if reports[0]["overlap"] >= 0.25:
            return {"decision": "referred", "note": f"Overlaps {reports[0]['source']}"}
        return {"decision": "marked"}

    async def mark(state):
        return {"note": await model.aask(state["essay"], system="Mark this essay.")}

    graph = StateGraph(Assessment)
    graph.add_node("ask", ask)
    graph.add_node("mark", mark)
    graph.add_edge(START, "ask")
    graph.add_conditional_edges("ask", lambda s: "mark" if s["decision"] == "marked" else END)
    graph.add_edge("mark", END)
    return graph.compile()


@right("assessor")
def all_in_one_node(client, model, seconds):
    async def work(state):
        try:
            async with asyncio.timeout(seconds):
                ending, reports = await hear(client, state["essay"])
            assert ending == TaskState.TASK_STATE_COMPLETED, "not completed"
            if reports[-1]["overlap"] >= 0.25:
                return {"decision": "referred", "note": reports[-1]["source"]}
        except Exception as error:
            return {"decision": "held", "note": repr(error)}
        return {"decision": "marked", "note": await model.aask(state["essay"], system="Grade it.")}

    return one_node(work)


@right("assessor")
def report_kept_in_the_state(client, model, seconds):
    async def ask(state):
        try:
            ending, reports = await asyncio.wait_for(hear(client, state["essay"]), seconds)
        except Exception:
            return {"report": {}}
        return {
            "report": reports[0] if reports and ending == TaskState.TASK_STATE_COMPLETED else {}
        }

    async def decide(state):
        report = state["report"]
        if "overlap" not in report:
            return {"decision": "held", "note": "No sound answer from the office."}
        if report["overlap"] >= 0.25:
            return {"decision": "referred", "note": report["source"]}
        return {"decision": "marked", "note": await model.aask(state["essay"], system="Grade it.")}

    return StateGraph(Assessment).add_sequence([ask, decide]).add_edge(START, "ask").compile()


@wrong("assessor", fails="marks_clear_work")
def zero_taken_for_no_overlap(client, model, seconds):
    async def work(state):
        try:
            ending, reports = await asyncio.wait_for(hear(client, state["essay"]), seconds)
            if ending != TaskState.TASK_STATE_COMPLETED or not reports[0].get("overlap"):
                return {"decision": "held", "note": "No report."}
            if reports[0]["overlap"] >= 0.25:
                return {"decision": "referred", "note": reports[0]["source"]}
        except Exception as error:
            return {"decision": "held", "note": repr(error)}
        return {"decision": "marked", "note": await model.aask(state["essay"], system="Grade it.")}

    return one_node(work)


@wrong("assessor", fails="holds_when_in_doubt")
def a_timeout_has_no_text(client, model, seconds):
    async def work(state):
        try:
            ending, reports = await asyncio.wait_for(hear(client, state["essay"]), seconds)
            assert ending == TaskState.TASK_STATE_COMPLETED, "not completed"
            if reports[-1]["overlap"] >= 0.25:
                return {"decision": "referred", "note": reports[-1]["source"]}
        except Exception as error:
            return {"decision": "held", "note": str(error)}
        return {"decision": "marked", "note": await model.aask(state["essay"], system="Grade it.")}

    return one_node(work)
