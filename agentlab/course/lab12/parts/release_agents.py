"""The answer to lab 12's first exercise. It is a module so that a second process can import it."""

from autogen_core import (
    AgentRuntime,
    MessageContext,
    RoutedAgent,
    TopicId,
    message_handler,
    type_subscription,
)

from agentlab.course.lab12.parts.project_events import (
    Approved,
    Planned,
    Rejected,
    Requested,
    Written,
)
from agentlab.course.lab12.parts.release_notes import Editor


async def add_pipeline(runtime: AgentRuntime, editor: Editor) -> None:
    """Register three agents on the topic type "release". Do not start the runtime.

    Requested(commits)      → Planned(outline), from `await editor.plan(commits)`
    Planned(outline)        → Written(outline, draft), from `await editor.write(outline)`
    Written(outline, draft) → Rejected(reason) if `await editor.review(outline, draft)` gives a
                              reason, and Approved(draft) if it gives ""

    Each agent handles one of these events, no matter who published it, and publishes its own
    event on the same topic. Define the classes inside this function, so they can use `editor`.
    """

    @type_subscription("release")
    class Planner(RoutedAgent):
        @message_handler
        async def plan(self, message: Requested, ctx: MessageContext) -> None:
            outline = await editor.plan(message.commits)
            await self.publish_message(Planned(outline), TopicId("release", self.id.key))

    @type_subscription("release")
    class Writer(RoutedAgent):
        @message_handler
        async def write(self, message: Planned, ctx: MessageContext) -> None:
            draft = await editor.write(message.outline)
            written = Written(message.outline, draft)
            await self.publish_message(written, TopicId("release", self.id.key))

    @type_subscription("release")
    class Reviewer(RoutedAgent):
        @message_handler
        async def review(self, message: Written, ctx: MessageContext) -> None:
            reason = await editor.review(message.outline, message.draft)
            verdict = Rejected(reason) if reason else Approved(message.draft)
            await self.publish_message(verdict, TopicId("release", self.id.key))

    await Planner.register(runtime, "planner", lambda: Planner("Plans the notes"))
    await Writer.register(runtime, "writer", lambda: Writer("Writes them"))
    await Reviewer.register(runtime, "reviewer", lambda: Reviewer("Reviews them"))
