# mypy: ignore-errors
"""A Parlant server that answers a few lines and ends. It runs in Parlant's own Python.

Its argument is a JSON file that `real_parlant.py` wrote. The answers go beside that file.
"""

import asyncio
import json
import os
import sys
import time
import traceback
from pathlib import Path
from typing import Generic

import httpx
import parlant.sdk as p
from parlant.core.nlp.embedding import NullEmbedder
from parlant.core.nlp.generation import SchematicGenerationResult, SchematicGenerator, T
from parlant.core.nlp.generation_info import GenerationInfo, UsageInfo
from parlant.core.nlp.moderation import NoModeration
from parlant.core.nlp.service import NLPService
from parlant.core.nlp.tokenization import ZeroEstimatingTokenizer

JOB_FILE = Path(sys.argv[1])
JOB = json.loads(JOB_FILE.read_bytes())
HTTP = httpx.AsyncClient(timeout=120, trust_env=False)


def give_up(why):
    """Parlant would log the failure and serve on, and the notebook would wait for nothing."""
    print(why, flush=True)
    os._exit(1)


class Generator(SchematicGenerator[T], Generic[T]):
    """Asks the notebook's model for one of Parlant's schemas."""

    id = JOB["model"]
    max_tokens = 128_000
    tokenizer = ZeroEstimatingTokenizer()

    async def generate(self, prompt, hints=None):
        form = {"name": "reply", "schema": self.schema.model_json_schema()}
        text = prompt if isinstance(prompt, str) else prompt.build()
        body = {
            "model": self.id,
            "messages": [{"role": "user", "content": text}],
            "response_format": {"type": "json_schema", "json_schema": form},
        }
        began = time.monotonic()
        try:
            response = await HTTP.post(f"{JOB['base_url']}/chat/completions", json=body)
            if response.is_error:
                give_up(f"The model refused: {response.text}")
            reply = response.json()
            content = self.schema.model_validate_json(reply["choices"][0]["message"]["content"])
        except (httpx.HTTPError, ValueError) as error:
            give_up(f"The model gave no usable {self.schema.__name__}: {error!r}")
        usage = UsageInfo(reply["usage"]["prompt_tokens"], reply["usage"]["completion_tokens"])
        info = GenerationInfo(self.schema.__name__, self.id, time.monotonic() - began, usage)
        return SchematicGenerationResult(content, info)


class NotebookModel(NLPService):
    """Takes the place of Parlant's default, which is a hosted service."""

    supports_streaming = False

    async def get_schematic_generator(self, t, hints=None):
        return Generator[t]()

    async def get_streaming_text_generator(self, hints=None):
        raise NotImplementedError

    async def get_embedder(self, hints=None):
        return NullEmbedder()  # guidelines are matched by the model, not by embeddings

    async def get_moderation_service(self):
        return NoModeration()


async def converse(agent, line, matched):
    """Send a line in a session of its own, and wait until the agent is ready again."""
    matched.clear()
    sessions = f"http://127.0.0.1:{JOB['port']}/sessions"
    session = await HTTP.post(sessions, json={"agent_id": agent.id})
    url = f"{sessions}/{session.raise_for_status().json()['id']}/events"
    sent = await HTTP.post(url, json={"kind": "message", "source": "customer", "message": line})
    offset, said = sent.raise_for_status().json()["offset"] + 1, []
    while True:
        events = await HTTP.get(url, params={"min_offset": offset, "wait_for_data": 100})
        for event in events.raise_for_status().json():
            offset, status = event["offset"] + 1, event["data"].get("status")
            if event["kind"] == "message":
                said.append(event["data"]["message"])
            elif status == "error":
                give_up(f"Parlant could not answer: {event['data']}")
            elif status == "ready" and said:
                return {"line": line, "matched": sorted(set(matched)), "reply": " ".join(said)}


async def answer_lines(server, agent, matched):
    await server.ready.wait()
    try:
        turns = [await converse(agent, line, matched) for line in JOB["lines"]]
    except Exception:
        give_up(traceback.format_exc())
    JOB_FILE.with_name("turns.json").write_text(json.dumps(turns), encoding="utf-8")
    os._exit(0)  # the server has no way to be stopped from inside


async def main():
    matched = []

    def noting(condition):
        async def note(context, match):
            matched.append(condition)

        return note

    async with p.Server(
        host="127.0.0.1",  # the default is every interface
        port=JOB["port"],
        tool_service_port=JOB["tool_port"],
        nlp_service=lambda container: NotebookModel(),
        log_level=p.LogLevel.ERROR,
    ) as server:
        agent = await server.create_agent(
            name="Baker",
            description=JOB["brief"],
            perceived_performance_policy=p.NullPerceivedPerformancePolicy(),  # no "One moment"
        )
        for condition, action in JOB["guidelines"]:
            await agent.create_guideline(
                condition=condition, action=action, on_match=noting(condition)
            )
        talking = asyncio.create_task(answer_lines(server, agent, matched))
    await talking  # Parlant starts to serve on leaving the block


if __name__ == "__main__":
    asyncio.run(main())
