"""The model of `agentlab setup local-model`."""

import math
from typing import Any

from agentlab.core import Meter, Price, Trace
from agentlab.core.wire import Json
from agentlab.providers.chunks import Exchange
from agentlab.providers.client import OpenAIModel, number
from agentlab.support.local_server import LOCAL_MODEL, START_IT, local_address


class LocalModel(OpenAIModel):
    """It is free and slow, and may never stop."""

    longest_reply = 1024
    if_unreachable = START_IT

    def __init__(self, meter: Meter | None = None, trace: Trace | None = None) -> None:
        free: dict[str, Any] = {"price": Price(0, 0), "max_dollars": math.inf}
        timeout = number("AGENTLAB_TIMEOUT", 300)
        url, key = local_address()
        self._longest_ms = round(timeout * 1000 / 3)
        super().__init__(LOCAL_MODEL, url, key, timeout=timeout, meter=meter, trace=trace, **free)

    def exchange(self, body: Json) -> Exchange:
        # A small model is most reliable at 0. On a slow machine, a reply that is cut short is
        # more use than a time-out.
        body = {"temperature": 0, "t_max_predict_ms": self._longest_ms} | body
        if body.get("response_format") == {"type": "json_object"}:  # llama.cpp needs a schema
            schema = {"name": "reply", "schema": {"type": "object"}}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return super().exchange(body)
