"""Answers written from the learner's notebook alone."""

import asyncio
import contextlib

from autogen_core import MessageContext, RoutedAgent, message_handler, type_subscription

from agentlab.course.lab12.parts.project_events import (
    Approved,
    Checked,
    IssueOpened,
    Planned,
    PostFailed,
    Pushed,
    Rejected,
    Reported,
    Requested,
    TimedOut,
    Written,
)
from agentlab.workshop.authoring.samples import right, wrong


@wrong("add_pipeline", fails="approves")
async def waits_for_its_own_events(runtime, editor):
    @type_subscription("release")
    class All(RoutedAgent):
        @message_handler
        async def a(self, message: Requested, ctx: MessageContext) -> None:
            await self.publish_message(Planned(await editor.plan(message.commits)), ctx.topic_id)

        @message_handler
        async def b(self, message: Planned, ctx: MessageContext) -> None:
            await self.publish_message(
                Written(message.outline, await editor.write(message.outline)), ctx.topic_id
            )

        @message_handler
        async def c(self, message: Written, ctx: MessageContext) -> None:
            await self.publish_message(Approved(message.draft), ctx.topic_id)

    await All.register(runtime, "all", lambda: All("x"))


@right("add_workers")
async def by_registered_name(runtime, checks):
    @type_subscription("pull")
    class Worker(RoutedAgent):
        @message_handler
        async def work(self, message: Pushed, ctx: MessageContext) -> None:
            try:
                passed = await checks[self.id.type](message.patch)
            except Exception:
                passed = False
            await self.publish_message(Checked(self.id.type, passed), ctx.topic_id)

    for name in checks:
        await Worker.register(runtime, name, lambda: Worker("w"))


@wrong("collector", fails="keeps_pulls_apart")
@type_subscription("pull")
class EmptiesTheSharedList(RoutedAgent):
    def __init__(self, expected):
        super().__init__("collects")
        self.waiting, self.failed, self.done = expected, [], False

    @message_handler
    async def on_result(self, message: Checked, ctx: MessageContext) -> None:
        if message.name in self.waiting and not self.done:
            self.waiting.remove(message.name)
            if not message.passed:
                self.failed.append(message.name)
            if not self.waiting:
                self.done = True
                await self.publish_message(Reported(self.failed, []), ctx.topic_id)

    @message_handler
    async def on_deadline(self, message: TimedOut, ctx: MessageContext) -> None:
        if not self.done:
            self.done = True
            await self.publish_message(Reported(self.failed, list(self.waiting)), ctx.topic_id)


@wrong("collector", fails="reports_when_complete")
@type_subscription("pull")
class ListsAFailureTwice(RoutedAgent):
    def __init__(self, expected):
        super().__init__("collects")
        self.waiting, self.failed, self.done = set(expected), [], False

    @message_handler
    async def on_result(self, message: Checked, ctx: MessageContext) -> None:
        self.waiting.discard(message.name)
        if not message.passed:
            self.failed.append(message.name)
        if not self.waiting and not self.done:
            self.done = True
            await self.publish_message(Reported(list(self.failed), []), ctx.topic_id)

    @message_handler
    async def on_deadline(self, message: TimedOut, ctx: MessageContext) -> None:
        if not self.done:
            self.done = True
            await self.publish_message(
                Reported(list(self.failed), list(self.waiting)), ctx.topic_id
            )


@right("add_notifier")
async def under_a_lock(runtime, post):
    posted, lock = set(), asyncio.Lock()

    @type_subscription("issue")
    class Notifier(RoutedAgent):
        @message_handler
        async def tell(self, message: IssueOpened, ctx: MessageContext) -> None:
            async with lock:
                if (self.id.key, message.number) not in posted:
                    try:
                        await post(f"{self.id.key}: {message.title} ({message.number})")
                        posted.add((self.id.key, message.number))
                    except ConnectionError:
                        await self.publish_message(PostFailed(message.number), ctx.topic_id)

    await Notifier.register(runtime, "chat", lambda: Notifier("n"))


@wrong("add_pipeline", fails="rejects")
async def reviews_again_for_the_reason(runtime, editor):
    @type_subscription("release")
    class Planner(RoutedAgent):
        @message_handler
        async def plan(self, message: Requested, ctx: MessageContext) -> None:
            await self.publish_message(Planned(await editor.plan(message.commits)), ctx.topic_id)

    @type_subscription("release")
    class Writer(RoutedAgent):
        @message_handler
        async def write(self, message: Planned, ctx: MessageContext) -> None:
            draft = await editor.write(message.outline)
            await self.publish_message(Written(message.outline, draft), ctx.topic_id)

    @type_subscription("release")
    class Reviewer(RoutedAgent):
        @message_handler
        async def review(self, message: Written, ctx: MessageContext) -> None:
            verdict = Approved(message.draft)
            if await editor.review(message.outline, message.draft):
                verdict = Rejected(await editor.review(message.outline, message.draft))
            await self.publish_message(verdict, ctx.topic_id)

    await Planner.register(runtime, "planner", lambda: Planner("plans"))
    await Writer.register(runtime, "writer", lambda: Writer("writes"))
    await Reviewer.register(runtime, "reviewer", lambda: Reviewer("reviews"))


@wrong("add_workers", fails="a_crash_fails")
async def keeps_the_last_result_after_a_crash(runtime, checks):
    @type_subscription("pull")
    class Worker(RoutedAgent):
        passed = False

        @message_handler
        async def work(self, message: Pushed, ctx: MessageContext) -> None:
            with contextlib.suppress(Exception):
                self.passed = await checks[self.id.type](message.patch)
            await self.publish_message(Checked(self.id.type, self.passed), ctx.topic_id)

    for name in checks:
        await Worker.register(runtime, name, lambda: Worker("w"))
