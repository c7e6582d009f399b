"""Watch what is published on one of AutoGen's runtimes, and cut off events that never end."""

from typing import Any, NamedTuple

from autogen_core import DefaultInterventionHandler, MessageContext, TopicId

from agentlab.core import Fuse, ModelError
from agentlab.display import View, table


class Published(NamedTuple):
    event: Any
    topic: TopicId | None
    sender: str


class CutOff:
    """Replaces an event of an endless loop. No agent handles it, so the runtime becomes idle."""


class Tap(DefaultInterventionHandler):
    """Records events. Pass it to `SingleThreadedAgentRuntime(intervention_handlers=[tap])`."""

    def __init__(self, fuse: Fuse | None = None) -> None:
        self.seen: list[Published] = []
        self._fuse = fuse or Fuse(500)

    async def on_publish(self, message: Any, *, message_context: MessageContext) -> Any:
        try:
            self._fuse.count()
        except ModelError:
            return CutOff()
        sender = message_context.sender.type if message_context.sender else "you"
        self.seen.append(Published(message, message_context.topic_id, sender))
        return message

    def events(self, *kinds: type) -> list[Any]:
        """The events of these kinds, or all of them, in order."""
        return [seen.event for seen in self.seen if isinstance(seen.event, kinds or object)]

    def table(self) -> View:
        rows = ({"Topic": str(s.topic), "From": s.sender, "Event": s.event} for s in self.seen)
        return table(rows, "Cut off: the events did not end." if self._fuse.blown else "")
