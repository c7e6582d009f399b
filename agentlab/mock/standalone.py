"""The server of `agentlab serve`, which may run for days and so keeps no log of its calls."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from agentlab.core import AgentlabError, Clock, Model, ModelError, Record, Trace
from agentlab.mock import faults
from agentlab.mock.http.embeddings import MODEL as EMBEDDING_MODEL
from agentlab.mock.http.server import Server
from agentlab.mock.model import Mock
from agentlab.mock.offer import Offer
from agentlab.mock.role import Fault, Role

FAULTS = sorted(set(faults.__all__) - {"fault", "meets"})
TEXT_OPTIONS = ("name", "objection")


class NoTrace(Trace):
    def append(self, record: Record) -> None:
        pass


def open_server(
    roles: Mapping[str, Role],
    port: int,
    latency: bool,
    aliases: Mapping[str, str] | None = None,
    troubles: Sequence[Fault] = (),
) -> Server:
    """Each fault counts the calls to each model by themselves."""
    mock = Mock(roles, trace=NoTrace(), clock=Clock() if latency else None)
    for name in roles:
        mock.model(name, *troubles)
    return _server(Offer(mock.models, aliases or {}), port, mock.calls.clear)


def open_relay(model: Model, port: int) -> Server:
    """Serve one model under every name."""
    model.trace = NoTrace()
    return _server(Offer({model.name: model}, any_name=model), port, lambda: None)


def read_alias(text: str, models: Sequence[str]) -> tuple[str, str]:
    name, _, model = (part.strip() for part in text.rpartition("="))
    if not name or model not in (*models, EMBEDDING_MODEL):
        raise AgentlabError(
            f"--alias {text} does not name a model. Write NAME=MODEL, such as "
            f"gpt-4o-mini=mock-assistant. The models are: {', '.join(sorted(models))}."
        )
    return name, model


def read_fault(text: str) -> Fault:
    """NAME[:OPTION=VALUE,…], with the names and options of `agentlab.mock.faults`."""
    name, _, rest = (part.strip() for part in text.partition(":"))
    if name not in FAULTS:
        raise AgentlabError(f"There is no fault {name!r}. Use one of: {', '.join(FAULTS)}.")
    try:
        options = dict(map(_option, rest.split(","))) if rest else {}
        made: Fault = getattr(faults, name)(**options)
    except (TypeError, ValueError) as error:
        raise AgentlabError(
            f"Cannot use --fault {text}: {error} A fault looks like this: rate_limited:first=2"
        ) from None
    return made


def _option(text: str) -> tuple[str, Any]:
    key, _, value = (part.strip() for part in text.partition("="))
    if key in TEXT_OPTIONS:
        return key, value
    with suppress(ValueError, TypeError):
        if 0 <= (number := json.loads(value)) < math.inf:
            return key, number
    raise ValueError(f"{key} needs a number that is 0 or more.")


def _server(offer: Offer, port: int, forget: Callable[[], None]) -> Server:
    def offer_at(prefix: str) -> Offer:
        if prefix:
            raise ModelError(f"There is nothing at {prefix}/v1. Use /v1.", 404, "unknown_url")
        forget()
        return offer

    return Server(offer_at, port)
