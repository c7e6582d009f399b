"""A real model behind any OpenAI-compatible address, under a spending cap."""

import json
import logging
import math
import os
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar

from agentlab.core import AgentlabError, Meter, ModelError, Price, Request, Trace, Usage
from agentlab.core.wire import Json, attach, attached_to, load_request
from agentlab.providers.adapting import RESPONSES, Change, adapted, changes_for, repaired
from agentlab.providers.chunks import Exchange, chunks_of
from agentlab.providers.connection import OPENAI_URL, Connection
from agentlab.providers.refusals import Refusal
from agentlab.providers.relay import JsonModel, counts_of
from agentlab.support.recent import Recent

MOST_CHANGES = 12  # that are tried for one request


@dataclass
class Known:
    """What this process has learnt about one model at one address."""

    changes: list[Change] = field(default_factory=list)
    most_over_limit: int = 0  # tokens, where a provider does not count thinking in the limit
    # Frameworks rebuild messages and lose what was attached to them, so it is also kept here.
    attached: Recent[str, Json] = field(default_factory=lambda: Recent(2000))


class OpenAIModel(JsonModel):
    """`max_dollars` caps what all real models in this process spend together, at `price`."""

    spent = 0.0
    longest_reply = 4096  # tokens, unless a request says otherwise: a cap needs a worst case
    if_unreachable = "Check AGENTLAB_BASE_URL, and that the server is running."
    _lock = threading.Lock()
    _known_by_address: ClassVar[Recent[tuple[str, str], Known]] = Recent(256)

    def __init__(
        self,
        name: str,
        base_url: str = OPENAI_URL,
        api_key: str = "",
        *,
        max_dollars: float = 1.0,
        price: Price = Price(input=2.5, output=10.0),  # noqa: B008 (Price is frozen)
        timeout: float = 60.0,
        meter: Meter | None = None,
        trace: Trace | None = None,
    ) -> None:
        super().__init__(name, meter, trace)
        self.max_dollars, self.price = max_dollars, price
        self._connection = Connection(name, base_url, api_key, timeout, self.if_unreachable)
        self._known = self._known_by_address.get((base_url, name)) or Known()
        self._known_by_address.put((base_url, name), self._known)

    def _body(self, request: Request) -> Json:
        """More servers read `max_tokens`. Those that do not refuse it, and so get the new name."""
        body = super()._body(request)
        limit = body.pop("max_completion_tokens", None)
        return body | ({"max_tokens": limit} if limit else {})

    def exchange(self, body: Json) -> Exchange:
        request, body = load_request(body), self._to_send(body)
        limit = request.max_tokens or self.longest_reply
        most_written = (limit + self._known.most_over_limit) * (body.get("n") or 1)
        worst_case = self.price.of(request.tokens, most_written).dollars
        self._spend(worst_case, self.max_dollars)  # held back, so parallel calls cannot overshoot
        try:
            completion = yield from self._adapt_and_send(body)
        except Refusal as error:
            billed = self.usage_of(request, {"usage": error.usage}) if error.usage else Usage()
            self.meter.add(billed)
            self._spend(billed.dollars - worst_case)
            raise ModelError(str(error), error.status, error.code, error.retry_after) from None
        except ModelError as error:
            if error.code not in ("timeout", "stream_dropped"):  # these may still be billed
                self._spend(-worst_case)
            raise
        usage = self.usage_of(request, completion)
        self._spend(usage.dollars - worst_case)
        completion["usage"] = (completion.get("usage") or {}) | counts_of(usage)
        self._learn_from(completion, usage.output_tokens - limit * (body.get("n") or 1))
        choice = completion["choices"][0]
        said = choice["message"].get("content") or choice["message"].get("tool_calls")
        if choice["finish_reason"] in ("length", "content_filter") and not said:
            self.meter.add(usage)
            raise self._empty(choice["finish_reason"], limit, is_callers=bool(request.max_tokens))
        return completion

    def _to_send(self, body: Json) -> Json:
        """The caller's request, with the two things that the cap needs: a limit and a count."""
        body = {key: value for key, value in body.items() if value is not None}
        if "max_completion_tokens" not in body:
            body.setdefault("max_tokens", self.longest_reply)
        if body.get("stream"):
            body["stream_options"] = body.get("stream_options", {}) | {"include_usage": True}
        messages = [
            attach(message, self._known.attached.get(_identity(message)) or {})
            if message.get("tool_calls")
            else message
            for message in body["messages"]
        ]
        return body | {"model": self.name, "messages": messages}

    def _adapt_and_send(self, body: Json) -> Exchange:
        changes, tried = list(self._known.changes), set(self._known.changes)
        causes: dict[Change, Refusal] = {}
        while True:
            sent = adapted(body, changes)
            try:
                completion = yield from self._connection.send(sent, RESPONSES in changes)
                break
            except Refusal as error:
                cause = error
                if error.status in (404, 405) and RESPONSES in causes:  # it has no such API
                    changes.remove(RESPONSES)
                    cause = causes.pop(RESPONSES)
                change = next((c for c in changes_for(cause, body, sent) if c not in tried), None)
                if change is None or error.is_in_reply or len(causes) >= MOST_CHANGES:
                    raise cause from None
                changes.append(change)
                tried.add(change)
                causes[change] = cause
        self._remember(causes)
        completion = repaired(completion, body, sent)
        if body.get("stream") and not sent.get("stream"):
            yield from chunks_of(completion)
        return completion

    def _remember(self, causes: dict[Change, Refusal]) -> None:
        with self._lock:
            new = [change for change in causes if change not in self._known.changes]
            self._known.changes += new
        for change in new:
            if change.notice:
                logging.getLogger("agentlab").warning(
                    "For %s, %s. It said: %s", self.name, change.notice, causes[change].said
                )

    def _learn_from(self, completion: Json, over_limit: int) -> None:
        self._known.most_over_limit = max(self._known.most_over_limit, over_limit)
        for message in (choice["message"] for choice in completion["choices"]):
            if message.get("tool_calls") and (attached := attached_to(message)):
                self._known.attached.put(_identity(message), attached)

    def _spend(self, dollars: float, cap: float = math.inf) -> None:
        with self._lock:
            if OpenAIModel.spent + dollars > cap:
                raise ModelError(
                    f"This call could exceed the spending cap of ${cap:g} (${self.spent:.4f} is "
                    "spent). Raise AGENTLAB_MAX_DOLLARS, or unset AGENTLAB_MODEL.",
                    code="spending_cap",
                )
            OpenAIModel.spent += dollars

    def _empty(self, ending: str, limit: int, is_callers: bool) -> ModelError:
        where = self._connection.where
        if ending == "content_filter":
            return ModelError(
                f"A content filter removed the reply of {where}. Reword the request.", code=ending
            )
        setting = "max_tokens" if is_callers else "AGENTLAB_MAX_TOKENS"
        return ModelError(
            f"{where} reached its limit of {limit:,} tokens before it wrote any reply. A model "
            f"that reasons uses tokens to think. Raise {setting}, or choose a model that does not.",
            code="empty_reply",
        )


def _identity(message: Json) -> str:
    """The same for a message's first tool call, however a framework has rewritten its JSON."""
    call = message["tool_calls"][0]
    arguments = call["function"]["arguments"]
    with suppress(ValueError, TypeError, RecursionError):
        arguments = json.loads(arguments)
    return json.dumps([call["id"], call["function"]["name"], arguments], sort_keys=True)


def number(setting: str, default: float) -> float:
    """The value of a numeric environment variable."""
    with suppress(ValueError):
        if 0 <= (value := float(os.getenv(setting) or default)) < 1e9:
            return value
    raise AgentlabError(
        f"{setting} must be a number that is 0 or more. Set it like this: {default or 8000}"
    )
