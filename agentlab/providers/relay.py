"""Give any model a request in the JSON of Chat Completions, as a framework sends it."""

import time
from abc import abstractmethod
from collections.abc import Generator
from dataclasses import replace

from agentlab.core import Model, Price, Reply, Request, Usage, count_tokens
from agentlab.core.wire import Json, dump_message, dump_request, load_message, load_request
from agentlab.providers.chunks import Exchange, Texts, chunk, chunks_of, completed, heading


class JsonModel(Model):
    """A model that works on the JSON itself, so that no option of a framework's is lost."""

    price = Price(0, 0)

    @abstractmethod
    def exchange(self, body: Json) -> Exchange: ...

    def generate(self, request: Request) -> Reply:
        started = time.monotonic()
        return self._reply(request, completed(self.exchange(self._body(request))), started)

    def generate_stream(self, request: Request) -> Generator[str, None, Reply]:
        started = time.monotonic()
        texts = Texts(self.exchange(self._body(request) | {"stream": True}))
        yield from texts
        return self._reply(request, texts.completion, started)

    def relay(self, body: Json) -> Exchange:
        """`exchange`, traced and metered as `chat` is."""
        options = vars(load_request(body)).copy()
        request, started = self._open(options.pop("messages"), options), time.monotonic()
        with self._tracing_errors(request):
            completion = yield from self.exchange(body)
        self._close(request, self._reply(request, completion, started))
        return completion

    def usage_of(self, request: Request, completion: Json) -> Usage:
        """Some providers count the tokens of thinking only in the total, and some count none."""
        counted = completion.get("usage") or {}
        read = counted.get("prompt_tokens") or request.tokens
        written = max(
            counted.get("completion_tokens") or 0, (counted.get("total_tokens") or 0) - read
        )
        if not written:
            said = [load_message(choice["message"]) for choice in completion.get("choices") or ()]
            written = sum(count_tokens(f"{message}{message.attached or ''}") for message in said)
        return replace(self.price.of(read, written), simulated=self.simulated)

    def _body(self, request: Request) -> Json:
        return {"model": self.name} | dump_request(request)

    def _reply(self, request: Request, completion: Json, started: float) -> Reply:
        choice = completion["choices"][0]
        return Reply(
            load_message(choice["message"]),
            self.usage_of(request, completion),
            time.monotonic() - started,
            choice["finish_reason"],
            tuple(completion.get("mock_directives", ())),
        )


def relay(model: Model, body: Json) -> Exchange:
    """Make one call. A plain `Model` gets the options that a `Request` can hold."""
    if isinstance(model, JsonModel):
        return (yield from model.relay(body))
    head, options = heading(body["model"]), vars(load_request(body))
    if not body.get("stream"):
        return _completion(head, body, model.chat(**options))
    stream, has_begun = model.stream(**options), False
    for piece in stream:
        if not has_begun:
            has_begun = True
            yield chunk(head, {"role": "assistant", "content": ""})
        yield chunk(head, {"content": piece})
    completion = _completion(head, body, stream.reply)
    yield from chunks_of(completion, text_is_sent=has_begun)
    return completion


def counts_of(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
    }


def _completion(head: Json, body: Json, reply: Reply) -> Json:
    message = reply.message
    if body.get("parallel_tool_calls") is False:
        message = replace(message, tool_calls=message.tool_calls[:1])
    choice = {
        "index": 0,
        "message": dump_message(message) | {"refusal": None},
        "logprobs": None,
        "finish_reason": reply.finish_reason,
    } | ({"stop_reason": reply.stop_sequence} if reply.stop_sequence else {})
    usage = counts_of(reply.usage)
    whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return whole | ({"mock_directives": list(reply.directives)} if reply.directives else {})
