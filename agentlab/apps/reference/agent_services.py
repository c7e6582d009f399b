"""The two A2A services: the executor, on CrewAI, and the critic, in plain Python.

A job is a data part with one area of the policy and one section of the contract. Neither service
keeps anything from one job to the next.
"""

import asyncio
import math
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from a2a.helpers import get_data_parts, new_data_part, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Message
from a2a.utils.signing import create_agent_card_signer
from starlette.applications import Starlette

from agentlab.apps.observing import Tracing
from agentlab.apps.reference.linking import SpannedModel
from agentlab.builds import prompts
from agentlab.core import Endpoint
from agentlab.providers import OpenAIModel

Job = dict[str, Any]
MODEL_SECONDS = 540  # the coordinator's own limit on a model call comes first


def executor_app(
    url: str, traced: Tracing, key: bytes, model: Endpoint, scratch: Path
) -> Starlette:
    """`scratch` is for CrewAI's files. A killed process could not remove a folder of its own."""
    os.environ["CREWAI_STORAGE_DIR"] = str(scratch)
    from agentlab.apps.clients import crewai_llm
    from agentlab.apps.code_review.frameworks import ask_crewai
    from agentlab.apps.code_review.prompts import Persona

    crewai_llm(model)  # load CrewAI now, while the other processes are loading too
    persona = Persona("a contract analyst", "Compare a clause with a policy.", prompts.EXECUTOR)

    async def compare(job: Job) -> Job:
        prompt = prompts.to_executor(job["policy"], job["item"], job["contract"], job["feedback"])
        with traced.span("invoke_agent crew", {"gen_ai.request.model": model.model}):
            return {"reply": await ask_crewai(model, persona, prompt[-1].content)}

    skill = "Send a policy, an item, a section and any feedback. Quotes the clause and judges it."
    return agent_app(signed_card("executor", skill, url, key), compare)


def critic_app(url: str, traced: Tracing, key: bytes, model: Endpoint) -> Starlette:
    # The coordinator serves the model, and holds the spending cap.
    client = OpenAIModel(
        model.model, model.base_url, model.api_key, max_dollars=math.inf, timeout=MODEL_SECONDS
    )
    critic = SpannedModel(client, traced)

    async def criticise(job: Job) -> Job:
        prompt = prompts.to_critic(job["policy"], job["comparison"], job["contract"])
        return {"reply": (await asyncio.to_thread(critic.chat, prompt)).text}

    skill = "Send a policy, a comparison and a section. Approves or rejects the comparison."
    return agent_app(signed_card("critic", skill, url, key), criticise)


def signed_card(name: str, skill: str, url: str, key: bytes) -> AgentCard:
    """A card that is signed with `key`, under the key id `name`."""
    card = AgentCard(
        name=name,
        description=f"The {name} of a contract review.",
        version="1.0.0",
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
        ],
        capabilities=AgentCapabilities(streaming=False),
        default_input_modes=["application/json"],
        default_output_modes=["application/json"],
        skills=[AgentSkill(id=name, name=name, description=skill, tags=["contracts"])],
    )
    header: Any = {"kid": name, "alg": "ES256", "typ": "JOSE"}
    return create_agent_card_signer(key, header)(card)


def agent_app(card: AgentCard, work: Callable[[Job], Awaitable[Job]]) -> Starlette:
    handler = DefaultRequestHandler(JobRunner(work), InMemoryTaskStore(), card)
    return Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/"))


class JobRunner(AgentExecutor):
    def __init__(self, work: Callable[[Job], Awaitable[Job]]) -> None:
        self.work = work

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        message = context.message or Message()
        task = new_task_from_user_message(message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        try:
            (job,) = get_data_parts(message.parts)
            result = await self.work(_in_order(job))
        except Exception as error:  # only the coordinator can call, and its user needs the cause
            return await updater.failed(new_text_message(str(error) or repr(error)))
        await updater.add_artifact([new_data_part(result)])
        return await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id or "", context.context_id or "").cancel()


def _in_order(fields: Job) -> Job:
    """A data part shuffles its keys, and the same job should make the same prompt."""
    return {k: _in_order(v) if isinstance(v, dict) else v for k, v in sorted(fields.items())}
