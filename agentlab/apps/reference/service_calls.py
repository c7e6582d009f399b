"""Every call from the coordinator to a service: traced, verified, and tried again after a crash."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

import httpx

from agentlab.apps.clients import http_settings
from agentlab.apps.observing import Tracing
from agentlab.apps.reference.delegation import delegate
from agentlab.apps.reference.linking import linked_span
from agentlab.apps.reference.processes import ServiceProcess
from agentlab.apps.reference.recovery import with_recovery
from agentlab.apps.reference.tool_calls import use_tool

ATTEMPTS = 3
JOB_SECONDS = 600


@dataclass(frozen=True)
class ServiceCaller:
    services: Mapping[str, ServiceProcess]
    keys: dict[str, bytes]  # each agent's public key
    traced: Tracing
    say: Callable[[str], object]
    own: Mapping[str, Any]

    def tool(self, server: str, tool: str, **arguments: str) -> str:
        def call(url: str, http: httpx.AsyncClient) -> Awaitable[str]:
            return use_tool(url, tool, arguments, http)

        return str(self._put_through(server, f"execute_tool {tool}", call))

    def job(self, agent: str, **job: object) -> str:
        def call(url: str, http: httpx.AsyncClient) -> Any:
            return self.own.get("delegate", delegate)(url, agent, self.keys, job, http)

        return str(self._put_through(agent, f"delegate {agent}", call)["reply"])

    def _put_through(
        self, name: str, span: str, call: Callable[[str, httpx.AsyncClient], Awaitable[Any]]
    ) -> Any:
        link, service = self.own.get("linked_span", linked_span), self.services[name]

        async def attempt(url: str) -> Any:
            with link(self.traced.tracer, lambda: None, span, {}) as headers:  # its step flushes
                async with httpx.AsyncClient(
                    headers=headers, timeout=JOB_SECONDS, trust_env=False, **http_settings()
                ) as http:
                    return await call(url, http)

        before, recover = service.restarts, self.own.get("with_recovery", with_recovery)
        result = recover(service, lambda url: asyncio.run(attempt(url)), ATTEMPTS)
        if service.restarts > before:
            self.say(f"The {name} stopped answering, and was restarted.")
        return result
