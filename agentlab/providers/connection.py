"""One HTTP call to a provider, with every way that it can fail turned into a ModelError."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from agentlab.core import AgentlabError, ModelError
from agentlab.core.wire import Json, load_message
from agentlab.providers import responses
from agentlab.providers.chunks import (
    Assembly,
    Exchange,
    chunks_of,
    heading,
    new_call_id,
    stream_dropped,
)
from agentlab.providers.refusals import error_in, refusal

if TYPE_CHECKING:
    import httpx

OPENAI_URL = "https://api.openai.com/v1"


class Connection:
    def __init__(self, model: str, url: str, key: str, timeout: float, if_unreachable: str) -> None:
        import httpx

        if not (key.isascii() and key.isprintable()):
            raise AgentlabError(
                "AGENTLAB_API_KEY contains a character that is not valid in a key. Paste it again."
            )
        try:
            address = urlsplit(url)
            if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
                raise ValueError
            is_local = re.fullmatch(r"localhost|::1|127[\d.]+", address.hostname)
            self._http = httpx.Client(
                base_url=url,
                headers={"Authorization": f"Bearer {key.strip() or 'no-key'}"},
                timeout=timeout,
                trust_env=not is_local,  # a proxy cannot reach this machine's loopback
            )
        except (ValueError, ImportError, httpx.InvalidURL):
            raise AgentlabError(
                "AGENTLAB_BASE_URL, or the proxy set for it, is unusable. A valid address looks "
                f"like {OPENAI_URL}."
            ) from None
        self.where = f"{model} at {self._http.base_url.netloc.decode()}"
        self._key, self._if_unreachable = key, if_unreachable

    def send(self, body: Json, as_response: bool) -> Exchange:
        """`body` is in the form of Chat Completions, whichever API carries it."""
        import httpx

        path, sent = "chat/completions", body
        if as_response:
            path, sent = "responses", responses.request_for(body)
        headers = {"Content-Type": "application/json"}
        try:
            with self._http.stream("POST", path, content=json.dumps(sent), headers=headers) as got:
                if got.is_success and "text/event-stream" in got.headers.get("content-type", ""):
                    return (yield from self._read_stream(got, body["model"], as_response))
                completion = self._read_whole(got, body["model"], as_response)
        except httpx.TimeoutException:
            message = f"No answer from {self.where}. Retry, or raise AGENTLAB_TIMEOUT."
            raise ModelError(message, 408, "timeout") from None
        except (httpx.ConnectError, httpx.ProxyError) as error:
            message = f"Cannot connect to {self.where} ({error}). {self._if_unreachable}"
            raise ModelError(message, 503, "connection") from None
        except httpx.HTTPError:
            raise stream_dropped(self.where) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            fix = "Check AGENTLAB_BASE_URL; it usually ends in /v1."
            message = f"The reply of {self.where} is not OpenAI's JSON. {fix}"
            raise ModelError(message, code="bad_reply") from None
        if body.get("stream"):
            yield from chunks_of(completion)
        return completion

    def _read_whole(self, got: "httpx.Response", model: str, as_response: bool) -> Json:
        got.read()
        data: Any = got.text
        with suppress(ValueError):
            data = json.loads(data)
        if got.is_error or error_in(data):
            wait = got.headers.get("retry-after", "")
            raise refusal(self.where, got.status_code, data, self._key, wait)
        return _regular(responses.completion_of(data) if as_response else data, model)

    def _read_stream(self, got: "httpx.Response", model: str, as_response: bool) -> Exchange:
        from httpx_sse import EventSource

        assembly, is_done = Assembly(), False

        def events() -> Iterator[Json]:
            nonlocal is_done
            for event in EventSource(got).iter_sse():
                is_done = is_done or event.data == "[DONE]"
                if event.data and not is_done:
                    yield event.json()

        for piece in responses.chunks_from(events(), model) if as_response else events():
            if error_in(piece):
                error = refusal(self.where, got.status_code, piece, self._key)
                error.is_in_reply = True
                raise error
            assembly.add(piece)
            yield piece
        if not (is_done or assembly.has_ended):
            raise stream_dropped(self.where)
        return _regular(assembly.completion, model)


def _regular(completion: Json, model: str) -> Json:
    """Fill in what some providers leave out. Raises if this is not a completion at all."""
    for choice in completion["choices"]:
        choice["message"]["role"] = "assistant"
        choice["finish_reason"] = responses.ending_of(choice)
        for call in choice["message"].get("tool_calls") or ():
            call |= {"id": call.get("id") or new_call_id(), "type": "function"}
            arguments = call["function"].get("arguments") or "{}"
            is_text = isinstance(arguments, str)
            call["function"]["arguments"] = arguments if is_text else json.dumps(arguments)
    load_message(completion["choices"][0]["message"])
    return heading(model) | {"object": "chat.completion"} | completion
