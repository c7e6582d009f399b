"""The release agents in a process of their own, with the host of AutoGen's gRPC runtime.

The process lives until its standard input closes, so it ends even if its parent is killed.
"""

import asyncio
import importlib
import json
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from agentlab.apps.clients import autogen_client
from agentlab.core import AgentlabError, Endpoint
from agentlab.course.lab12.parts.project_events import RELEASE_EVENTS
from agentlab.course.lab12.parts.release_notes import Editor
from agentlab.servers.probing import free_port

SECONDS_TO_START, SECONDS_TO_STOP = 120, 10


class SecondProcess(NamedTuple):
    address: str
    process: "subprocess.Popen[str]"


def has_grpc() -> bool:
    try:
        importlib.import_module("autogen_ext.runtimes.grpc")
    except (ImportError, RuntimeError):  # the latter: another package brought too old a grpcio
        return False
    return True


async def connect(address: str) -> Any:
    """A started runtime that is joined to the host, and can send and read the release events."""
    from autogen_core import try_get_known_serializers_for_type
    from autogen_ext.runtimes.grpc import GrpcWorkerAgentRuntime

    runtime = GrpcWorkerAgentRuntime(address)
    for event in RELEASE_EVENTS:
        runtime.add_message_serializer(try_get_known_serializers_for_type(event))
    await runtime.start()
    return runtime


@asynccontextmanager
async def second_process(endpoint: Endpoint) -> AsyncIterator[SecondProcess]:
    """Start the process, wait until its agents have subscribed, and end it afterwards."""
    command, pipe = [sys.executable, "-m", __name__], subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True) as process,
    ):
        assert process.stdin and process.stdout
        try:
            settings = [endpoint.model, endpoint.base_url, endpoint.api_key]
            print(json.dumps(settings), file=process.stdin, flush=True)
            ready = asyncio.to_thread(process.stdout.readline)
            address = (await asyncio.wait_for(ready, SECONDS_TO_START)).strip()
            if not address:
                log.seek(0)
                cause = log.read().strip().rpartition("\n")[2]
                raise AgentlabError(f"The second process did not start: {cause}")
            yield SecondProcess(address, process)
        finally:
            process.stdin.close()
            try:
                await asyncio.to_thread(process.wait, SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                pass
            finally:
                process.kill()


async def _serve() -> None:
    from autogen_ext.runtimes.grpc import GrpcWorkerAgentRuntimeHost

    from agentlab.course.lab12.parts.release_agents import add_pipeline

    editor = Editor(autogen_client(Endpoint(*json.loads(sys.stdin.readline()))))
    address = f"127.0.0.1:{free_port(0)}"  # the host would not say which port it got
    host = GrpcWorkerAgentRuntimeHost(address)
    host.start()
    await asyncio.sleep(0)  # let it begin to listen
    runtime = await connect(address)
    await add_pipeline(runtime, editor)
    print(address, flush=True)
    await asyncio.to_thread(sys.stdin.read)
    await runtime.stop()
    await host.stop(grace=0)


if __name__ == "__main__":
    asyncio.run(_serve())
