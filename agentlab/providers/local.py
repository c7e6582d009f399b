"""The model of `agentlab setup local-model`."""

import math
import time
from contextlib import closing, suppress
from typing import Any

from agentlab.core import Meter, ModelError, Price, Trace
from agentlab.core.wire import Json, load_request
from agentlab.providers.chunks import Assembly, Exchange, chunks_of, completed
from agentlab.providers.client import OpenAIModel, number
from agentlab.support.local_server import LOCAL_MODEL, START_IT, local_address

# `Request.tokens` guesses four characters to a token. JSON and numbers come closer to three.
ESTIMATE_MARGIN = 4 / 3


class LocalModel(OpenAIModel):
    """It is free and slow, and may never stop."""

    longest_reply = 1024
    if_unreachable = START_IT

    def __init__(self, meter: Meter | None = None, trace: Trace | None = None) -> None:
        import httpx

        free: dict[str, Any] = {"price": Price(0, 0), "max_dollars": math.inf}
        timeout = number("AGENTLAB_TIMEOUT", 300)
        url, key = local_address()
        super().__init__(LOCAL_MODEL, url, key, timeout=timeout, meter=meter, trace=trace, **free)
        self._writing_seconds = timeout / 3
        self._ollama = httpx.Client(base_url=url.removesuffix("/v1"), trust_env=False)

    def exchange(self, body: Json) -> Exchange:
        body = {"temperature": 0} | body  # a small model is most reliable at 0
        if limit := body.pop("max_completion_tokens", None):  # Ollama would ignore it
            body["max_tokens"] = limit
        if body.get("response_format") == {"type": "json_object"}:  # llama.cpp needs a schema
            schema = {"name": "reply", "schema": {"type": "object"}}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        # When a conversation is too long, Ollama drops its start and answers without saying so.
        context = self._context_size()
        _check_fits(load_request(body).tokens * ESTIMATE_MARGIN, context)
        stream = self._cut_short_if_slow(super().exchange(body | {"stream": True}))
        completion = (yield from stream) if body.get("stream") else completed(stream)
        _check_fits((completion.get("usage") or {}).get("prompt_tokens") or 0, context)
        return completion

    def _cut_short_if_slow(self, stream: Exchange) -> Exchange:
        """On a slow machine, half a reply is more use than a wait of many minutes."""
        written, deadline = Assembly(), math.inf
        with closing(stream):
            while time.monotonic() < deadline or written.has_ended:
                try:
                    piece = next(stream)
                except StopIteration as end:
                    return dict(end.value)
                deadline = min(deadline, time.monotonic() + self._writing_seconds)
                written.add(piece)
                yield piece
        completion = written.completion
        completion["choices"][0]["finish_reason"] = "length"
        completion["choices"][0]["message"]["role"] = "assistant"
        yield from list(chunks_of(completion))[-2:]  # the ending, and the usage
        return completion

    def _context_size(self) -> float:
        """As Ollama reports it. Any other server refuses a long conversation by itself."""
        import httpx

        with suppress(httpx.HTTPError, ValueError, LookupError, TypeError):
            for loaded in self._ollama.get("/api/ps").json()["models"]:
                if loaded["name"] == f"{LOCAL_MODEL}:latest":
                    return float(loaded["context_length"])
        return math.inf


def _check_fits(tokens: float, context: float) -> None:
    if tokens >= context:
        raise ModelError(
            f"The conversation does not fit the model's context of {context:,.0f} tokens. Shorten "
            f"it, or raise LLAMA_ARG_CTX_SIZE and run `agentlab setup {LOCAL_MODEL} restart`.",
            400,
            "context_length_exceeded",
        )
