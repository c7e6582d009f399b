import asyncio
from functools import partial

from autogen_core import (
    MessageContext,
    RoutedAgent,
    TopicId,
    TypeSubscription,
    message_handler,
    type_subscription,
)

from agentlab.course.lab12.parts.project_events import (
    Approved,
    Checked,
    IssueLabelled,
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


class Reactor(RoutedAgent):
    """Publishes what a function makes of one kind of event."""

    def __init__(self, kind, react, topic=None):
        super().__init__("Reacts")
        self.kind, self.react, self.topic = kind, react, topic

    async def on_unhandled_message(self, message, ctx):
        if isinstance(message, self.kind):
            for event in await self.react(message, ctx.topic_id.source):
                await self.publish_message(event, self.topic or ctx.topic_id)


async def add(runtime, name, topic_type, *how):
    await Reactor.register(runtime, name, partial(Reactor, *how))
    await runtime.add_subscription(TypeSubscription(topic_type, name))


@right("add_pipeline")
async def from_functions(runtime, editor, topic=None, objects=True):
    async def plan(message, _):
        return [Planned(await editor.plan(message.commits))]

    async def write(message, _):
        return [Written(message.outline, await editor.write(message.outline))]

    async def review(message, _):
        reason = await editor.review(message.outline, message.draft)
        return [Rejected(reason) if reason and objects else Approved(message.draft)]

    for kind, react in {Requested: plan, Planned: write, Written: review}.items():
        await add(runtime, react.__name__, "release", kind, react, topic)


@wrong("add_pipeline", fails="approves", hard_coded=True)
async def always_version_two(runtime, editor):
    await from_functions(runtime, editor, TopicId("release", "2.0"))


@wrong("add_pipeline", fails="rejects")
async def approves_anything(runtime, editor):
    await from_functions(runtime, editor, objects=False)


@wrong("add_pipeline", fails="reacts_to_anyone")
async def endless_echo(runtime, editor):
    async def repeat(message, _):
        return [message]

    for name in ("writer", "reviewer"):
        await add(runtime, name, "release", Written, repeat)


async def result_of(name, check, message, _):
    (result,) = await asyncio.gather(check(message.patch), return_exceptions=True)
    return [Checked(name, result is True)]


@right("add_workers")
async def with_partial(runtime, checks):
    for name, check in checks.items():
        await add(runtime, f"{name}_worker", "pull", Pushed, partial(result_of, name, check))


@wrong("add_workers", fails="slow_delays_nobody")
async def gathers_first(runtime, checks):
    async def react(*given):
        results = await asyncio.gather(*(result_of(*item, *given) for item in checks.items()))
        return [result for (result,) in results]

    await add(runtime, "worker", "pull", Pushed, react)


@wrong("add_workers", fails="a_crash_fails")
async def lets_it_raise(runtime, checks):
    async def react(name, message, _):
        return [Checked(name, await checks[name](message.patch))]

    for name in checks:
        await add(runtime, name, "pull", Pushed, partial(react, name))


@wrong("add_workers", fails="runs_each", hard_coded=True)
async def the_notebooks_checks(runtime, checks):
    known = ("tests", "lint", "types", "docs", "secrets")
    await with_partial(runtime, {name: checks[name] for name in known if name in checks})


@right("collector")
@type_subscription("pull")
class CrossesOff(RoutedAgent):
    def __init__(self, expected):
        super().__init__("Collects")
        self.waiting, self.failed, self.is_done = set(expected), set(), False

    @message_handler
    async def hear(self, message: Checked | TimedOut, ctx: MessageContext) -> None:
        if isinstance(message, Checked):
            self.waiting.discard(message.name)
            self.failed |= set() if message.passed else {message.name}
        if self.is_due(message):
            self.is_done = True
            await self.publish_message(Reported([*self.failed], [*self.waiting]), ctx.topic_id)

    def is_due(self, message):
        return not self.is_done and (isinstance(message, TimedOut) or not self.waiting)


@wrong("collector", fails="reports_once")
class NoFlag(CrossesOff):
    def is_due(self, message):
        return isinstance(message, TimedOut) or not self.waiting


@wrong("collector", fails="names_the_missing")
class NoDeadline(CrossesOff):
    def is_due(self, message):
        return not self.is_done and not self.waiting


@wrong("collector", fails="reports_when_complete", hard_coded=True)
class CountsToFive(CrossesOff):
    heard = 0

    def is_due(self, message):
        self.heard += 1
        return not self.is_done and (isinstance(message, TimedOut) or self.heard == 5)


SHARED = {}


@wrong("collector", fails="keeps_pulls_apart")
class SharesItsState(CrossesOff):
    def __init__(self, expected):
        super().__init__(expected)
        self.waiting = SHARED.setdefault(self.runtime, self.waiting)


@right("add_notifier")
async def one_set_of_pairs(runtime, post, key=lambda *pair: pair, caught=OSError):
    seen = set()

    async def react(issue, repository):
        if key(issue, repository) not in seen:
            seen.add(key(issue, repository))
            try:
                await post(f"{issue.title} ({issue.number})")
            except caught:
                return [PostFailed(issue.number)]
        return []

    await add(runtime, "chat", "issue", IssueOpened, react)


@wrong("add_notifier", fails="keeps_repositories_apart")
async def by_number_alone(runtime, post):
    await one_set_of_pairs(runtime, post, key=lambda issue, _: issue.number)


@wrong("add_notifier", fails="reports_an_outage")
async def catches_the_wrong_error(runtime, post):
    await one_set_of_pairs(runtime, post, caught=TimeoutError)


@wrong("add_notifier", fails="posts_once")
async def marks_too_late(runtime, post):
    seen = set()

    async def react(issue, repository):
        if (issue, repository) not in seen:
            await post(f"{issue.title} ({issue.number})")
            seen.add((issue, repository))
        return []

    await add(runtime, "chat", "issue", IssueOpened, react)


@wrong("add_notifier", fails="posts_the_issue", hard_coded=True)
async def the_notebooks_issue(runtime, post):
    await one_set_of_pairs(runtime, lambda text: post("#3 Crash when saving"))


@wrong("add_pipeline", fails="reacts_to_anyone")
async def plans_and_writes_in_one_step(runtime, editor):
    async def plan(message, _):
        outline = await editor.plan(message.commits)
        return [Planned(outline), Written(outline, await editor.write(outline))]

    async def review(message, _):
        reason = await editor.review(message.outline, message.draft)
        return [Rejected(reason) if reason else Approved(message.draft)]

    await add(runtime, "planner", "release", Requested, plan)
    await add(runtime, "reviewer", "release", Written, review)


@wrong("add_workers", fails="a_crash_fails")
async def catches_only_os_errors(runtime, checks):

    @type_subscription("pull")
    class Worker(RoutedAgent):
        @message_handler
        async def work(self, message: Pushed, ctx: MessageContext) -> None:
            name = self.id.type
            try:
                passed = await checks[name](message.patch)
            except OSError:
                passed = False
            await self.publish_message(Checked(name, passed), TopicId("pull", self.id.key))

    for name in checks:
        await Worker.register(runtime, name, lambda: Worker("Runs one check"))


@wrong("add_workers", fails="slow_delays_nobody")
async def runs_two_at_a_time(runtime, checks):
    slots = asyncio.Semaphore(2)

    async def react(*given):
        async with slots:
            return await result_of(*given)

    for name, check in checks.items():
        await add(runtime, name, "pull", Pushed, partial(react, name, check))


@wrong("add_workers", fails="runs_each")
async def checks_only_the_first_push(runtime, checks):
    seen = set()

    async def react(name, message, source):
        if (name, source) in seen:
            return []
        seen.add((name, source))
        return await result_of(name, checks[name], message, source)

    for name in checks:
        await add(runtime, name, "pull", Pushed, partial(react, name))


@wrong("add_workers", fails="runs_each")
async def binds_the_name_late(runtime, checks):
    for name, check in checks.items():
        await add(runtime, name, "pull", Pushed, lambda *given: result_of(name, check, *given))  # noqa: B023


@wrong("add_notifier", fails="posts_the_issue")
async def by_title(runtime, post):
    await one_set_of_pairs(runtime, post, key=lambda issue, source: (issue.title, source))


@wrong("add_notifier", fails="posts_once")
async def remembers_only_the_last_issue(runtime, post):

    @type_subscription("issue")
    class Notifier(RoutedAgent):
        def __init__(self) -> None:
            super().__init__("Tells the chat room")
            self.seen = set()

        @message_handler
        async def notify(self, message: IssueOpened, ctx: MessageContext) -> None:
            if message.number in self.seen:
                return
            self.seen = {message.number}
            try:
                await post(f"New in {self.id.key}: #{message.number} {message.title}")
            except ConnectionError:
                failed = PostFailed(message.number)
                await self.publish_message(failed, TopicId("issue", self.id.key))

    await Notifier.register(runtime, "notifier", Notifier)


@wrong("add_notifier", fails="posts_once")
async def forgets_after_posting(runtime, post):

    @type_subscription("issue")
    class Notifier(RoutedAgent):
        def __init__(self) -> None:
            super().__init__("Tells the chat room")
            self.seen = set()

        @message_handler
        async def notify(self, message: IssueOpened, ctx: MessageContext) -> None:
            if message.number in self.seen:
                return
            self.seen.add(message.number)
            try:
                await post(f"New in {self.id.key}: #{message.number} {message.title}")
            except ConnectionError:
                failed = PostFailed(message.number)
                await self.publish_message(failed, TopicId("issue", self.id.key))
            self.seen.discard(message.number)

    await Notifier.register(runtime, "notifier", Notifier)


@wrong("add_notifier", fails="reports_an_outage")
async def reports_on_one_topic(runtime, post):

    @type_subscription("issue")
    class Notifier(RoutedAgent):
        def __init__(self) -> None:
            super().__init__("Tells the chat room")
            self.seen = set()

        @message_handler
        async def notify(self, message: IssueOpened, ctx: MessageContext) -> None:
            if message.number in self.seen:
                return
            self.seen.add(message.number)
            try:
                await post(f"New in {self.id.key}: #{message.number} {message.title}")
            except ConnectionError:
                failed = PostFailed(message.number)
                await self.publish_message(failed, TopicId("issue", "app"))

    await Notifier.register(runtime, "notifier", Notifier)


@wrong("add_notifier", fails="posts_the_issue")
async def waits_for_the_label(runtime, post):

    @type_subscription("issue")
    class Notifier(RoutedAgent):
        def __init__(self) -> None:
            super().__init__("Tells the chat room")
            self.seen = set()

        @message_handler
        async def notify(self, message: IssueLabelled, ctx: MessageContext) -> None:
            if message.number in self.seen:
                return
            self.seen.add(message.number)
            try:
                await post(f"New in {self.id.key}: #{message.number} {message.title}")
            except ConnectionError:
                failed = PostFailed(message.number)
                await self.publish_message(failed, TopicId("issue", self.id.key))

    await Notifier.register(runtime, "notifier", Notifier)


@wrong("add_workers", fails="runs_each")
async def only_five_checks(runtime, checks):
    await with_partial(runtime, dict([*checks.items()][:5]))


@wrong("collector", fails="reports_when_complete")
class SilentOnSuccess(CrossesOff):
    def is_due(self, message):
        return super().is_due(message) and bool(self.failed or self.waiting)


@wrong("collector", fails="reports_when_complete")
class ReportsOneFailure(CrossesOff):
    def is_due(self, message):
        self.failed = set(sorted(self.failed)[:1])
        return super().is_due(message)


@wrong("collector", fails="reports_when_complete")
class WaitsForFiveNames(CrossesOff):
    names = frozenset()

    def is_due(self, message):
        if isinstance(message, TimedOut):
            return not self.is_done
        self.names |= {message.name}
        return not self.is_done and len(self.names) == 5


@wrong("collector", fails="names_the_missing")
class IgnoresAnEarlyDeadline(CrossesOff):
    has_result = False

    def is_due(self, message):
        self.has_result |= isinstance(message, Checked)
        return self.has_result and super().is_due(message)
