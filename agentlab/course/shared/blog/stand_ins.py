"""Scripted agents for the checks. They record their input, and stop an endless loop."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from agentlab.checking import Case
from agentlab.checking.case import show
from agentlab.core import Message, user
from agentlab.course.shared.async_running import expect_awaited, run, take
from agentlab.course.shared.blog.agents import Agent

MOST_CALLS = 25  # to one agent; no right answer comes near it


class ScriptedAgent(Agent):
    """Replies with the lines of its script in a cycle. With no script, it writes numbered texts."""

    def __init__(
        self,
        case: Case,
        name: str,
        script: Iterable[str] | Callable[[Sequence[Message]], str] = (),
        seconds: float | Callable[[Sequence[Message]], float] = 1,
        runaway: str = "Runaway",
    ) -> None:
        self.case, self.name, self.seconds, self.runaway = case, name, seconds, runaway
        self.prompt = "A scripted agent."
        self.shown: list[list[str]] = []
        self.said: list[str] = []
        self._stamp = case.rng.randrange(100, 1000)
        lines = itertools.cycle(() if callable(script) else script)
        self._script = script if callable(script) else lambda _: next(lines, self._draft())

    async def reply(self, messages: Sequence[Message]) -> Message:
        self._expect_messages(messages)
        if len(self.shown) >= MOST_CALLS:
            self.case.fuse.count()  # in case the answer swallows the failure and asks again
            self.case.fail(f"{self.runaway}: {self.name} was asked {MOST_CALLS} times.")
        self.shown.append([message.content for message in messages])
        self.said.append(text := self._script(messages))
        seconds = self.seconds(messages) if callable(self.seconds) else self.seconds
        await take(self.case, self.name, seconds)
        return user(text, self.name)

    def expect_shown(self, expected: Sequence[Sequence[str]]) -> None:
        """Require one call for each list of texts, in that order."""
        message = f"It called {self.name} the wrong number of times."
        self.case.expect(len(self.shown), len(expected), message)
        for number, (actual, wanted) in enumerate(zip(self.shown, expected, strict=True), 1):
            self.case.expect(
                actual, wanted, f"Call {number} to {self.name} had the wrong messages."
            )

    def _draft(self) -> str:
        return f"{self.name}'s text {self._stamp + len(self.said)}"

    def _expect_messages(self, messages: object) -> None:
        parts = messages if isinstance(messages, list | tuple) else [messages]
        expect_awaited(self.case, *parts)
        if parts is not messages or not all(isinstance(part, Message) for part in parts):
            self.case.fail(f"{self.name}.reply takes a list of Message.", actual=show(messages))


def some_task(case: Case) -> Message:
    return user(f"task {case.rng.randrange(100, 1000)}", "client")


def text_of(case: Case, message: Any, what: str = "The result") -> str:
    expect_awaited(case, message)
    case.expect_type(message, Message, what)
    return str(message.content)


def expect_error(case: Case, kind: type[Exception], answer: Any, *args: Any) -> None:
    case.expect_raises(kind, lambda: run(case, answer, *args))
