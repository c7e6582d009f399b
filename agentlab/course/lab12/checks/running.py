"""Run an answer's agents on AutoGen's own runtime, and see what they publish."""

import asyncio
from typing import Any

from agentlab.checking import Case
from agentlab.course.shared.autogen_logs import logged_errors

FUSE, SECONDS = 60, 20.0


class EventBus:
    """A runtime that records its events. Each event counts against the case's fuse."""

    def __init__(self, case: Case, topic_type: str) -> None:
        from autogen_core import SingleThreadedAgentRuntime

        from agentlab.course.lab12.parts.event_tap import Tap

        self.case, self.topic_type, self.tap = case, topic_type, Tap(case.fuse)
        self.runtime = SingleThreadedAgentRuntime(intervention_handlers=[self.tap])

    async def deliver(self, *events: tuple[str, object]) -> None:
        """Publish each event from its source, and run until idle. A handler's error is raised."""
        from autogen_core import TopicId

        for source, event in events:
            await self.runtime.publish_message(event, TopicId(self.topic_type, source))
        with logged_errors() as errors:
            earlier = asyncio.all_tasks()
            self.runtime.start()
            await self.runtime.stop_when_idle()
            # One handler's error makes the runtime idle while the event's other handlers still
            # run. If we left them running, each would print its own traceback.
            if errors and (running := asyncio.all_tasks() - earlier):
                await asyncio.wait(running, timeout=1)
        if errors:
            raise errors[0]

    def published(self, source: str, *kinds: type) -> list[Any]:
        """What agents published on this source's topic."""
        return [
            seen.event
            for seen in self.tap.seen
            if str(seen.topic) == f"{self.topic_type}/{source}"
            and seen.sender != "you"
            and isinstance(seen.event, kinds or object)
        ]

    def wrong_topic_advice(self) -> str:
        """A sentence for a failure, if an agent published on a topic that the check did not use."""
        used = {seen.topic for seen in self.tap.seen if seen.sender == "you"}
        for seen in self.tap.seen:
            if seen.topic not in used:
                return f" {type(seen.event).__name__} was published on {seen.topic} instead."
        return ""

    def expect(self, source: str, events: list[Any]) -> None:
        actual = self.published(source)
        message = f"The agents published the wrong events on {self.topic_type}/{source}."
        kinds, due = ([type(event).__name__ for event in each] for each in (actual, events))
        advice = self.wrong_topic_advice() or (
            " An agent gets only the topics that it subscribes to, and never its own events."
        )
        self.case.expect(kinds, due, message + advice * (len(kinds) < len(due)))
        self.case.expect(list(map(repr, actual)), list(map(repr, events)), message)
