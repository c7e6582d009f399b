"""Letta's real client with no network connection: its requests are only recorded.

This is not a Letta server. It runs no agent and searches nothing. It acknowledges the few requests
that the exercises make, so that a check can read what the client would have sent.
"""

import json
import re
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Sent:
    method: str
    path: str
    body: dict[str, Any]


class Wire:
    """`client` is a `letta_client.Letta`. `sent` lists its requests, `human` is the one block."""

    def __init__(self, human: str = "", limit: int = 2000, agent_id: str = "agent-1") -> None:
        import httpx
        from letta_client import Letta

        def receive(request: httpx.Request) -> httpx.Response:
            body = json.loads(request.content or b"{}")
            self.sent.append(Sent(request.method, request.url.path, body))
            is_next_page = "after" in request.url.params
            reply = [] if is_next_page else self._acknowledge(self.sent[-1])
            if reply is None:
                detail = f"No reply to {request.method} {request.url.path}. Check the id and label."
                return httpx.Response(404, json={"detail": detail})
            return httpx.Response(200, json=reply)

        self.agent_id = agent_id
        self.sent: list[Sent] = []
        self.human = {"id": "block-1", "label": "human", "value": human, "limit": limit}
        self.passages: list[dict[str, Any]] = []
        offline = httpx.Client(transport=httpx.MockTransport(receive), trust_env=False)
        self.client = Letta(
            base_url="http://127.0.0.1", api_key="none", http_client=offline, max_retries=0
        )

    def _acknowledge(self, sent: Sent) -> object:
        request = f"{sent.method} {sent.path.rstrip('/')}"
        request = re.sub(rf"/v1/agents/{re.escape(self.agent_id)}(?=/|$)", "AGENT", request)
        match request:
            case "POST /v1/agents":
                return {"id": self.agent_id}
            case "GET AGENT":
                blocks = [self.human]
                return {"id": self.agent_id, "blocks": blocks, "memory": {"blocks": blocks}}
            case "GET AGENT/core-memory/blocks":
                return [self.human]
            case "GET AGENT/core-memory/blocks/human" | "GET /v1/blocks/block-1":
                return self.human
            case "PATCH AGENT/core-memory/blocks/human" | "PATCH /v1/blocks/block-1":
                self.human |= sent.body
                return self.human
            case "POST AGENT/archival-memory":
                self.passages.append(sent.body)
                return [sent.body]
        return None
