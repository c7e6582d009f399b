"""The interface of every model: it takes a request and returns a reply.

    model.ask("What is a token?")                    # text in, text out
    model.chat([system("Be brief."), user("Hi")])    # messages in, a Reply out

A model remembers nothing between calls, so each request holds the whole conversation.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from agentlab.core.errors import ModelError
from agentlab.core.messages import Message
from agentlab.core.tools import ToolSpec
from agentlab.core.trace import Trace
from agentlab.core.usage import Meter, Usage, count_tokens


class NotSet(float):
    """The default temperature. It equals 0, and is not sent, so a provider uses its own default."""


@dataclass(frozen=True)
class Request:
    """Everything that a model receives in one call: the messages, the tools and the settings.

    A higher `temperature` makes sampling more random, and a `seed` helps to make it repeatable. The
    reply ends after `max_tokens` tokens, or just before any of the texts in `stop`.
    """

    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    tool_choice: str = "auto"  # auto, none, required, or the name of a tool
    response_schema: dict[str, Any] | None = None  # a JSON Schema; {} asks for any JSON object
    temperature: float = NotSet()
    seed: int | None = None
    max_tokens: int | None = None
    stop: Sequence[str] = ()

    @property
    def text(self) -> str:
        """The text of all the messages, joined together."""
        return "\n\n".join(map(str, self.messages))

    @property
    def tokens(self) -> int:
        """An estimate of the input tokens. The tools' definitions count too."""
        tools = "".join(f"{tool.name}{tool.description}{tool.parameters}" for tool in self.tools)
        return count_tokens(self.text + tools)

    def __str__(self) -> str:
        return "\n\n".join(f"[{message.role}]\n{message}" for message in self.messages)


@dataclass(frozen=True)
class Reply:
    """The result of one call: the model's message, its cost, its duration and why it ended."""

    message: Message
    usage: Usage
    seconds: float = 0.0
    finish_reason: str = "stop"  # stop, tool_calls or length
    directives: tuple[str, ...] = ()  # the instructions that a mock recognised
    stop_sequence: str | None = None  # the one of `Request.stop` that ended it, if that is known

    @property
    def text(self) -> str:
        """The message's text. It is often empty when the model calls a tool."""
        return self.message.content


class Stream:
    """A reply that arrives in pieces. Loop over it, with `for` or `async for`, to get its text."""

    def __init__(self, pieces: Generator[str, None, Reply]) -> None:
        self._replies: list[Reply] = []
        self._pieces = self._read(pieces)

    def __iter__(self) -> Iterator[str]:
        return self._pieces

    async def __aiter__(self) -> AsyncIterator[str]:
        while (piece := await asyncio.to_thread(lambda: next(self._pieces, None))) is not None:
            yield piece

    @property
    def reply(self) -> Reply:
        """The whole reply, with its tool calls and usage. Waits for any pieces that are left."""
        for _ in self:
            pass
        if not self._replies:
            raise ModelError("This stream failed before its end, so it has no reply.")
        return self._replies[0]

    def _read(self, pieces: Generator[str, None, Reply]) -> Iterator[str]:
        self._replies.append((yield from pieces))


class Model(ABC):
    """The base class of mock and real models. Call `ask`, `chat` or `stream` to use one.

    A subclass only has to implement `generate`. Those three methods add each call's usage to
    `meter`, and record its request and reply in `trace`.
    """

    simulated = False

    def __init__(self, name: str, meter: Meter | None = None, trace: Trace | None = None) -> None:
        self.name = name
        self.meter = meter or Meter()
        self.trace = Trace() if trace is None else trace

    @abstractmethod
    def generate(self, request: Request) -> Reply:
        """Produce the reply to a request, or raise ModelError."""

    async def agenerate(self, request: Request) -> Reply:
        """The async version of `generate`. By default it runs `generate` in a thread."""
        return await asyncio.to_thread(self.generate, request)

    def generate_stream(self, request: Request) -> Generator[str, None, Reply]:
        """Yield the text in pieces, and return the reply. By default there is one piece."""
        reply = self.generate(request)
        if reply.text:
            yield reply.text
        return reply

    def chat(self, messages: Sequence[Message], **options: Any) -> Reply:
        """Send a conversation and return the reply. `options` are the other fields of `Request`."""
        request = self._open(messages, options)
        with self._tracing_errors(request):
            return self._close(request, self.generate(request))

    async def achat(self, messages: Sequence[Message], **options: Any) -> Reply:
        """The async version of `chat`. Other tasks can run while it waits."""
        request = self._open(messages, options)
        with self._tracing_errors(request):
            return self._close(request, await self.agenerate(request))

    def stream(self, messages: Sequence[Message], **options: Any) -> Stream:
        """Like `chat`, but the text arrives in pieces while the model writes it."""
        request = self._open(messages, options)

        def pieces() -> Generator[str, None, Reply]:
            with self._tracing_errors(request):
                return self._close(request, (yield from self.generate_stream(request)))

        return Stream(pieces())

    def ask(self, prompt: str, system: str = "", **options: Any) -> str:
        """Send one prompt, with an optional system prompt, and return the reply's text."""
        return self.chat(_exchange(prompt, system), **options).text

    async def aask(self, prompt: str, system: str = "", **options: Any) -> str:
        """The async version of `ask`. Other tasks can run while it waits."""
        return (await self.achat(_exchange(prompt, system), **options)).text

    def _open(self, messages: Sequence[Message], options: dict[str, Any]) -> Request:
        if isinstance(messages, str) or not all(isinstance(m, Message) for m in messages):
            raise TypeError(
                "chat() takes a list of messages, such as [user('Hi')]; ask() takes text"
            )
        if isinstance(stop := options.get("stop"), str):  # one text, not a list of its letters
            options = options | {"stop": [stop]}
        request = Request(tuple(messages), **options)
        self.trace.add("prompt", _caller(request), self.name, request)
        return request

    @contextmanager
    def _tracing_errors(self, request: Request) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            self.trace.add("error", self.name, _caller(request), error)
            raise

    def _close(self, request: Request, reply: Reply) -> Reply:
        self.meter.add(reply.usage)
        self.trace.add(
            "reply", self.name, _caller(request), reply.message, reply.usage, reply.seconds
        )
        return reply


def _exchange(prompt: str, system: str) -> list[Message]:
    question = Message("user", prompt)
    return [Message("system", system), question] if system else [question]


def _caller(request: Request) -> str:
    last = request.messages[-1] if request.messages else None
    return last.name if last and last.name and last.role != "tool" else "you"
