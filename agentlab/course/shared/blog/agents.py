"""An agent is a name, a prompt and a model. A team is a lead and its members."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agentlab.core import Message, Model, Trace, system, user


@dataclass(eq=False)
class Agent:
    name: str
    prompt: str
    model: Model = field(repr=False)
    trace: Trace = field(default_factory=Trace, repr=False)

    async def reply(self, messages: Sequence[Message]) -> Message:
        """Make one model call. The agent remembers nothing, so `messages` is all that it sees."""
        # Not every provider shows a message's name to the model, so it goes in the text too.
        signed = [user(f"[{m.name or 'user'}]\n{m.content}", m.name) for m in messages]
        reply = await self.model.achat([system(self.prompt), *signed])
        self.trace.add("reply", self.name, "", reply.text, reply.usage, reply.seconds)
        return user(reply.text.strip(), self.name)


@dataclass
class Team:
    lead: Agent
    members: Mapping[str, "Agent | Team"]
