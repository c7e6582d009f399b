import asyncio

import jwt
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory, create_client
from a2a.helpers import get_data_parts, new_data_part, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, GetTaskRequest, Role, SendMessageRequest, TaskState
from a2a.utils.signing import NoSignatureError, create_signature_verifier
from langgraph.graph import START, StateGraph
from starlette.applications import Starlette

from agentlab.course.lab22.parts.college import Assessment
from agentlab.workshop.authoring.samples import right, wrong


@right("office_card")
def from_dicts(url, streaming=True, tags=("copying",)):
    return AgentCard(
        name="Office",
        description="Finds copying.",
        version="2",
        supported_interfaces=[
            {"url": url, "protocol_binding": "JSONRPC", "protocol_version": "1.0"}
        ],
        capabilities={"streaming": streaming},
        default_input_modes=["text/plain"],
        default_output_modes=["application/json"],
        skills=[{"id": "plagiarism-check", "name": "Check", "description": "Do it.", "tags": tags}],
    )


@wrong("office_card", fails="says_how_to_call", hard_coded=True)
def one_address(url):
    return from_dicts("https://office.example")


@wrong("office_card", fails="says_how_to_call")
def does_not_stream(url):
    return from_dicts(url, streaming=False)


@wrong("office_card", fails="says_what_it_does")
def has_no_tags(url):
    return from_dicts(url, tags=())


class Office(AgentExecutor):
    def __init__(self, screen, is_essay=str.strip, excuse=lambda error: "Sorry.", catch=Exception):
        self.screen, self.is_essay, self.excuse, self.catch = screen, is_essay, excuse, catch

    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        if not self.is_essay(context.get_user_input()):
            await updater.reject()
            return
        await updater.start_work()
        await updater.start_work(new_text_message("Reading."))
        try:
            await updater.add_artifact([new_data_part(await self.screen(context.get_user_input()))])
        except self.catch as error:
            await updater.failed(new_text_message(self.excuse(error)))
        else:
            await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


@right("office_service")
def reports_progress(card, screen, **options):
    handler = DefaultRequestHandler(Office(screen, **options), InMemoryTaskStore(), card)
    return Starlette(routes=[*create_jsonrpc_routes(handler, "/"), *create_agent_card_routes(card)])


@wrong("office_service", fails="completes_a_task", hard_coded=True)
def always_canals(card, screen):
    async def canned(essay):
        return {"overlap": 0.64, "source": "Canals, 2029"}

    return reports_progress(card, canned)


@wrong("office_service", fails="refuses_bad_requests")
def screens_white_space(card, screen):
    return reports_progress(card, screen, is_essay=bool)


@wrong("office_service", fails="fails_discreetly")
def passes_the_exception_on(card, screen):
    return reports_progress(card, screen, excuse=str)


@wrong("office_service", fails="fails_discreetly")
def catches_one_kind_of_exception(card, screen):
    return reports_progress(card, screen, catch=OSError)


@wrong("office_service", fails="refuses_bad_requests")
def continues_after_rejecting(card, screen):
    class Continues(Office):
        async def execute(self, context, event_queue):
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
            updater = TaskUpdater(event_queue, context.task_id, context.context_id)
            if not context.get_user_input().strip():
                await updater.reject()
            await updater.start_work()
            await updater.add_artifact([new_data_part(await screen(context.get_user_input()))])
            await updater.complete()

    handler = DefaultRequestHandler(Continues(screen), InMemoryTaskStore(), card)
    return Starlette(routes=[*create_jsonrpc_routes(handler, "/"), *create_agent_card_routes(card)])


def verifier(keys, algorithms=("ES256",)):

    def find(kid, jku):
        try:
            return keys[kid]
        except KeyError:
            raise jwt.PyJWTError(kid) from None

    return create_signature_verifier(find, list(algorithms))


async def checked(agent, http, verify):
    card = await A2ACardResolver(http, agent).get_agent_card() if isinstance(agent, str) else agent
    verify(card)
    return ClientFactory(ClientConfig(httpx_client=http)).create(card)


@right("connect")
async def fetches_it_itself(agent, keys, http):
    return await checked(agent, http, verifier(keys))


@wrong("connect", fails="accepts_genuine_cards", hard_coded=True)
async def knows_one_key_id(agent, keys, http):
    return await checked(agent, http, verifier({k: v for k, v in keys.items() if k == "office-1"}))


@wrong("connect", fails="refuses_forged_objects")
async def leaves_it_to_the_sdk(agent, keys, http):
    config = ClientConfig(httpx_client=http)
    return await create_client(agent, config, signature_verifier=verifier(keys))


@wrong("connect", fails="refuses_fetched_forgeries")
async def any_signature_will_do(agent, keys, http):
    def is_signed(card):
        if not card.signatures:
            raise NoSignatureError

    return await checked(agent, http, is_signed)


@wrong("connect", fails="refuses_fetched_forgeries")
async def verifies_one_card_and_fetches_another(agent, keys, http):
    await checked(agent, http, verifier(keys))
    return await create_client(agent, ClientConfig(httpx_client=http))


@wrong("connect", fails="refuses_forged_objects")
async def lets_the_card_choose_the_algorithm(agent, keys, http):
    return await checked(agent, http, verifier(keys, jwt.algorithms.get_default_algorithms()))


@right("assessor")
def asks_for_the_task(client, model, seconds, limit=0.25, needs_completion=True, system="Mark it."):
    async def screen(state):
        request = SendMessageRequest(message=new_text_message(state["essay"], role=Role.ROLE_USER))
        try:
            async with asyncio.timeout(seconds):
                events = [event async for event in client.send_message(request)]
                task = await client.get_task(GetTaskRequest(id=events[0].task.id))
            assert task.status.state == TaskState.TASK_STATE_COMPLETED or not needs_completion
            (report,) = get_data_parts(task.artifacts[0].parts)
            decision = "referred" if report["overlap"] >= limit else "marked"
        except Exception as error:
            return {"decision": "held", "note": type(error).__name__}
        return {"decision": decision, "note": report["source"]}

    def mark(state):
        return {"note": model.ask(state["essay"], system)} if state["decision"] == "marked" else {}

    return StateGraph(Assessment).add_sequence([screen, mark]).add_edge(START, "screen").compile()


@wrong("assessor", fails="marks_clear_work", hard_coded=True)
def looks_for_canals(client, model, seconds):
    def decide(state):
        return {"decision": "referred" if "Canals" in state["essay"] else "marked", "note": "A"}

    return StateGraph(Assessment).add_node(decide).add_edge(START, "decide").compile()


@wrong("assessor", fails="refers_copied_work")
def misses_the_boundary(client, model, seconds):
    return asks_for_the_task(client, model, seconds, limit=0.2501)


@wrong("assessor", fails="holds_when_in_doubt")
def trusts_any_report(client, model, seconds):
    return asks_for_the_task(client, model, seconds, needs_completion=False)


@wrong("assessor", fails="marks_clear_work")
def gives_the_model_no_instruction(client, model, seconds):
    return asks_for_the_task(client, model, seconds, system="")


@wrong("assessor", fails="holds_when_in_doubt")
def has_its_own_time_limit(client, model, seconds):
    return asks_for_the_task(client, model, 3)


def follows_the_stream(client, model, seconds, shares_reports=False, extends=False):
    every_report = []

    async def assess(state):
        request = SendMessageRequest(message=new_text_message(state["essay"], role=Role.ROLE_USER))
        reports = every_report if shares_reports else []
        try:
            async with asyncio.timeout(seconds) as limit:
                async for event in client.send_message(request):
                    reports += get_data_parts(event.artifact_update.artifact.parts)
                    if extends:
                        limit.reschedule(asyncio.get_running_loop().time() + seconds)
            assert event.status_update.status.state == TaskState.TASK_STATE_COMPLETED
            if reports[-1]["overlap"] >= 0.25:
                return {"decision": "referred", "note": reports[-1]["source"]}
        except Exception as error:
            return {"decision": "held", "note": repr(error)}
        return {"decision": "marked", "note": await model.aask(state["essay"], "Mark it.")}

    return StateGraph(Assessment).add_node(assess).add_edge(START, "assess").compile()


@wrong("assessor", fails="holds_when_in_doubt")
def keeps_the_report_of_an_earlier_essay(client, model, seconds):
    return follows_the_stream(client, model, seconds, shares_reports=True)


@wrong("assessor", fails="holds_when_in_doubt")
def limits_only_the_wait_for_each_event(client, model, seconds):
    return follows_the_stream(client, model, seconds, extends=True)
