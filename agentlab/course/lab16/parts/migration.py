"""The assistant's move to Letta: its old notes, a turn to audit, and access to its model."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from agentlab.core import AgentlabError, Endpoint
from agentlab.course.shared.on_call.story import INCIDENTS, routine

if TYPE_CHECKING:
    from letta_client import Letta

PROVIDER = "agentlab"


@dataclass(frozen=True)
class Note:
    kind: Literal["profile", "incident", "routine"]
    text: str


NOTES = [
    Note("profile", "The user's team is checkout."),
    Note("incident", INCIDENTS[1]),
    Note("routine", routine(1)[0]),
    Note("incident", INCIDENTS[2]),
    Note("profile", "The user's name is Noor."),
]


def call_and_return(call_id: str, tool: str, error: str = "", **arguments: str) -> list[Any]:
    """One tool call and its outcome, in the client's own types."""
    from letta_client.types import ToolReturnMessage
    from letta_client.types.agents import ToolCallMessage

    call = {"name": tool, "arguments": json.dumps(arguments), "tool_call_id": call_id}
    status = "error" if error else "success"
    outcome = {"tool_call_id": call_id, "status": status, "tool_return": error or "None"}
    return [
        _message(ToolCallMessage, "tool_call", call_id, tool_call=call, tool_calls=[call]),
        _message(ToolReturnMessage, "tool_return", call_id, **outcome, tool_returns=[outcome]),
    ]


def reply(text: str) -> Any:
    from letta_client.types.agents import AssistantMessage

    return _message(AssistantMessage, "assistant", "last", content=text)


def _message(kind: Any, name: str, suffix: str, **fields: object) -> Any:
    header = {"id": f"message-{name}-{suffix}", "date": "2026-04-03T09:00:00Z"}
    return kind.model_validate(header | {"message_type": f"{name}_message"} | fields)


def a_turn() -> list[Any]:
    """The messages that answer “My pager channel is now ops-green. Your tone is cheerful.”"""
    old, new = (f"The user's pager channel is ops-{colour}." for colour in ("blue", "green"))
    refusal = "This block is read-only and cannot be edited."
    tone = "My tone is cheerful."
    return [
        *call_and_return("call_1", "memory_replace", label="human", old_string=old, new_string=new),
        *call_and_return("call_2", "memory_insert", refusal, label="persona", new_string=tone),
        reply("Noted."),
    ]


def lend_model(client: Letta, chat: Endpoint, embeddings: Endpoint) -> dict[str, Any]:
    """Tell a Letta server on this machine where the lab's models are.

    Returns the keyword arguments that make a new agent use them.
    """
    forget_model(client)  # an earlier kernel's address does not work
    provider = {"name": PROVIDER, "provider_type": "openai", "api_key": chat.api_key}
    client.post("/v1/providers/", cast_to=object, body=provider | {"base_url": chat.base_url})
    handle = f"openai-proxy/{chat.model}"
    if (PROVIDER, handle) not in [(m.provider_name, m.handle) for m in client.models.list()]:
        forget_model(client)
        raise AgentlabError(
            "The Letta server did not take this notebook's model. It cannot reach it from a "
            "container or another machine, and it refuses a name that another provider has used. "
            'Use its own models: model = {"model": …, "embedding": …}, with handles from '
            "client.models.list() and client.models.embeddings.list()."
        )
    embedding = {
        "embedding_endpoint_type": "openai",
        "embedding_endpoint": embeddings.base_url,
        "embedding_model": "mock-embedding",
        "embedding_dim": 1536,
    }
    return {"model": handle, "embedding_config": embedding}


def forget_model(client: Letta) -> None:
    """Undo `lend_model`. The client has no methods for providers, so these are plain requests."""
    providers: Any = client.get("/v1/providers/", cast_to=object)
    for provider in providers:
        if provider["name"] == PROVIDER:
            client.delete(f"/v1/providers/{provider['id']}", cast_to=object)
