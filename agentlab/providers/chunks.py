"""A chat completion as a stream of chunks, and a stream of chunks as a completion."""

import re
import secrets
import time
from collections.abc import Generator, Iterator, Sequence
from typing import Any, TypeAlias

from agentlab.core import ModelError
from agentlab.core.wire import Json, load_message

# One call of Chat Completions. It yields chunks if the request asked for a stream, and it always
# returns the whole completion.
Exchange: TypeAlias = Generator[Json, None, Json]


def completed(exchange: Exchange) -> Json:
    """Run an exchange to its end."""
    while True:
        try:
            next(exchange)
        except StopIteration as end:
            return dict(end.value)


class Texts:
    """Loop over the text of a streamed exchange. After that, `completion` is the whole of it."""

    completion: Json

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange

    def __iter__(self) -> Iterator[str]:
        for piece in self._chunks():
            if piece.get("choices") and (text := text_in(piece["choices"][0]["delta"])):
                yield text

    def _chunks(self) -> Iterator[Json]:
        self.completion = yield from self._exchange


def text_in(delta: Json) -> str:
    return load_message(delta | {"role": "assistant", "tool_calls": None}).content


def heading(model: str) -> Json:
    """The fields that a completion shares with each of its chunks."""
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}


def chunk(head: Json, delta: Json, ending: str | None = None, index: int = 0) -> Json:
    choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": ending}
    return head | {"object": "chat.completion.chunk", "choices": [choice]}


def chunks_of(completion: Json, text_is_sent: bool = False) -> Iterator[Json]:
    """The stream that adds up to a finished completion. Its last chunk holds the usage."""
    head = {key: completion[key] for key in ("id", "created", "model")}
    for index, choice in enumerate(completion["choices"]):
        message = choice["message"]
        rest = {k: v for k, v in message.items() if v and k not in ("content", "tool_calls")}
        if not text_is_sent:
            yield chunk(head, {"role": rest.pop("role")}, index=index)
            content = message.get("content") or ""
            for word in words_of(content) if isinstance(content, str) else [content]:
                yield chunk(head, {"content": word}, index=index)
        for number, call in enumerate(message.get("tool_calls") or ()):
            opening = call | {"index": number, "function": call["function"] | {"arguments": ""}}
            yield chunk(head, {"tool_calls": [opening]}, index=index)
            for word in words_of(call["function"]["arguments"]):
                more = {"index": number, "function": {"arguments": word}}
                yield chunk(head, {"tool_calls": [more]}, index=index)
        rest.pop("role", None)
        yield chunk(head, rest, choice["finish_reason"], index)
    yield chunk(head, {}) | {"choices": [], "usage": completion.get("usage")}


class Assembly:
    """Adds up the chunks of a stream, with whatever fields the provider put in them."""

    def __init__(self) -> None:
        self._fields: Json = {}
        self._choices: dict[int, Json] = {}
        self._numbers: dict[tuple[int, int | None], int] = {}

    def add(self, piece: Json) -> None:
        self._fields |= {key: value for key, value in piece.items() if value}
        for update in piece.get("choices") or ():
            index = update.setdefault("index", 0)
            choice = self._choices.setdefault(index, {"index": index, "message": {}})
            choice["finish_reason"] = update.get("finish_reason") or choice.get("finish_reason")
            delta = update["delta"] = update.get("delta") or {}
            _merge(choice["message"], {k: v for k, v in delta.items() if k != "tool_calls"})
            for part in delta.get("tool_calls") or ():
                self._add_to_call(choice["message"].setdefault("tool_calls", []), part, index)

    @property
    def has_ended(self) -> bool:
        return any(choice["finish_reason"] for choice in self._choices.values())

    @property
    def completion(self) -> Json:
        return self._fields | {"object": "chat.completion", "choices": [*self._choices.values()]}

    def _add_to_call(self, calls: list[Json], part: Json, choice: int) -> None:
        """Some providers number no call, or give all the number 0. So each is numbered anew."""
        ids, theirs = [call["id"] for call in calls], (choice, part.get("index"))
        is_named = (part.get("function") or {}).get("name")
        if part.get("id") in ids:
            self._numbers[theirs] = ids.index(part["id"])
        elif theirs not in self._numbers or (is_named and (part.get("id") or theirs[1] is None)):
            self._numbers[theirs], part["id"] = len(calls), part.get("id") or new_call_id()
            calls.append({"id": part["id"]})
        part["index"] = self._numbers[theirs]
        _merge(calls[part["index"]], {k: v for k, v in part.items() if k not in ("index", "id")})


def _merge(whole: Json, part: Json) -> None:
    for key, value in part.items():
        old: Any = whole.get(key)
        if isinstance(value, dict):
            whole[key] = old = old or {}
            _merge(old, value)
        elif old and type(old) is type(value) in (str, list):
            whole[key] = old if key in ("role", "type", "name") else old + value
        elif value or not old:
            whole[key] = value


def new_call_id() -> str:
    return f"call_{secrets.token_hex(8)}"


def words_of(text: str) -> list[str]:
    """Pieces that add up to the text."""
    return re.findall(r"\s*\S+|\s+", text)


def cut_at(stops: Sequence[str], text: str) -> tuple[str, str | None]:
    """The text before the first stop sequence in it, and that sequence."""
    found = [(text.index(stop), stop) for stop in stops if stop and stop in text]
    position, stop = min(found) if found else (None, None)
    return text[:position], stop


def stream_dropped(sender: str) -> ModelError:
    message = f"The reply of {sender} broke off before its end. Send the request again."
    return ModelError(message, 503, "stream_dropped")
