"""Lab 12's exercises in which one event leads to the next: the pipeline and the notifier."""

import asyncio
from typing import Any

from agentlab.apps.clients import autogen_client
from agentlab.checking import Case, Exercise
from agentlab.core import Request, system, user
from agentlab.course.lab12.checks.running import FUSE, SECONDS, EventBus
from agentlab.course.lab12.parts.project_events import (
    Approved,
    IssueLabelled,
    IssueOpened,
    Planned,
    PostFailed,
    Rejected,
    Requested,
    Written,
)
from agentlab.course.lab12.parts.release_notes import (
    FIXES,
    PARTS,
    PROMPTS,
    ROLES,
    Editor,
    commits,
    editor,
    forgetful,
)
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Fault, Mock

pipeline = Exercise(
    "add_pipeline",
    cases=1,
    max_calls=FUSE,
    seconds=SECONDS,
    off_limits=("agentlab.course.lab12.parts.release_agents",),
)


async def release_bus(answer: Any, case: Case, *faults: Fault) -> tuple[EventBus, Mock]:
    bus, mock = EventBus(case, "release"), mock_in(case, ROLES)
    client = autogen_client(mock.endpoint("mock-release-editor", *faults))
    await case.acall(answer, bus.runtime, Editor(client))
    return bus, mock


def some_release(case: Case) -> tuple[str, str, str]:
    """Commits, and the outline and the draft that the model makes of them."""
    log = commits(case.rng.randrange(1, 10**6))
    outline = editor(Request([system(PROMPTS["planner"]), user(log)]))
    return log, outline, editor(Request([system(PROMPTS["writer"]), user(outline)]))


@pipeline.criterion(step=[1, 0])
async def reacts_to_anyone(answer: Any, case: Case, step: int) -> None:
    """Continues from an outline or a draft that somebody else published."""
    bus, _ = await release_bus(answer, case)
    _, outline, draft = some_release(case)
    first, *rest = [Planned(outline), Written(outline, draft), Approved(draft)][step:]
    case.given(f"The check publishes {first} on release/1.1.")
    await bus.deliver(("1.1", first))
    bus.expect("1.1", rest)


@pipeline.criterion
async def approves(answer: Any, case: Case) -> None:
    """Takes two releases at once from requested to approved, each on its own topic."""
    bus, mock = await release_bus(answer, case)
    releases = {"2.0": some_release(case), "1.9": some_release(case)}
    case.given("Requested, on release/2.0 and on release/1.9.")
    await bus.deliver(*((version, Requested(texts[0])) for version, texts in releases.items()))
    for version, (_, outline, draft) in releases.items():
        bus.expect(version, [Planned(outline), Written(outline, draft), Approved(draft)])
    case.expect(len(mock.calls), 6, "Each release should take three requests to the model.")
    senders = {seen.sender for seen in bus.tap.seen} - {"you"}
    case.expect(len(senders), 3, "Each of the three steps should have its own agent.")


@pipeline.criterion
async def rejects(answer: Any, case: Case) -> None:
    """A draft that leaves something out ends in Rejected, with the reviewer's reason."""
    bus, mock = await release_bus(answer, case, forgetful)
    case.given("Requested, on release/2.0. The writer forgets the last bullet.")
    await bus.deliver(("2.0", Requested(some_release(case)[0])))
    kinds = [type(event).__name__ for event in bus.published("2.0")]
    case.expect(kinds, ["Planned", "Written", "Rejected"], "The wrong events were published.")
    case.expect(len(mock.calls), 3, "A rejected release should also take three model requests.")
    reasons = [Rejected(call.reply.text) for call in mock.calls[-1:] if call.reply]
    case.expect(bus.published("2.0", Rejected), reasons, "Use the reviewer's reason.")


notifier = Exercise("add_notifier", cases=2, max_calls=FUSE, seconds=SECONDS)


class ChatRoom:
    """A runtime with a labeller, and the `post` function that the answer is given."""

    def __init__(self, case: Case, is_down: bool = False) -> None:
        rng, self.case, self.is_down = case.rng, case, is_down
        self.bus, self.post = EventBus(case, "issue"), case.spy("post", self._post)
        self.posts: list[str] = []
        title = f"Make sure {rng.choice(PARTS)} {rng.choice(FIXES)}"
        self.issue = IssueOpened(rng.randint(100, 999), title)

    async def open_issues(self, answer: Any, *batches: list[tuple[str, IssueOpened]]) -> None:
        """Publish each batch of (repository, issue) together, after the last one is handled."""
        await self._add_labeller()
        await self.case.acall(answer, self.bus.runtime, self.post)
        events = [" and ".join(f"{e} on issue/{source}" for source, e in b) for b in batches]
        self.case.given("; later, ".join(events) + ". The chat server is down." * self.is_down)
        for batch in batches:
            await self.bus.deliver(*batch)

    async def _post(self, text: str) -> None:
        await asyncio.sleep(0.005)
        if self.is_down:
            raise ConnectionError("the chat server is down")
        self.posts.append(str(text))

    async def _add_labeller(self) -> None:
        from autogen_core import ClosureAgent, ClosureContext, MessageContext, TypeSubscription

        async def label(agent: ClosureContext, message: IssueOpened, ctx: MessageContext) -> None:
            if message == self.issue and ctx.topic_id:  # any other issue gets no label
                labelled = IssueLabelled(message.number, message.title, "bug")
                await agent.publish_message(labelled, ctx.topic_id)

        await ClosureAgent.register_closure(
            self.bus.runtime,
            "labeller",
            label,
            unknown_type_policy="ignore",
            subscriptions=lambda: [TypeSubscription("issue", "labeller")],
        )


@notifier.criterion
async def posts_the_issue(answer: Any, case: Case) -> None:
    """Posts each new issue's number and title, and the labeller works as before."""
    room = ChatRoom(case)
    issues = [room.issue, IssueOpened(42, room.issue.title)]
    await room.open_issues(answer, *([("app", issue)] for issue in issues))
    if len(room.posts) != len(issues) or not all(
        str(issue.number) in text and issue.title in text
        for issue, text in zip(issues, room.posts, strict=True)
    ):
        expected = "one post for each issue, with its number and title"
        case.fail("The posts are wrong.", expected, repr(room.posts))
    room.bus.expect("app", [IssueLabelled(room.issue.number, room.issue.title, "bug")])


@notifier.criterion
async def posts_once(answer: Any, case: Case) -> None:
    """Posts an issue once, whether its copy arrives during the first post or later."""
    room = ChatRoom(case)
    first, other = ("app", room.issue), ("app", IssueOpened(7, "Add a tutorial"))
    await room.open_issues(answer, *case.pick([[first, first, other]], [[first, other], [first]]))
    case.expect(len(room.posts), 2, "There are two different issues, so it should post twice.")


@notifier.criterion
async def keeps_repositories_apart(answer: Any, case: Case) -> None:
    """Treats the same number in another repository as another issue."""
    room = ChatRoom(case)
    await room.open_issues(answer, [("app", room.issue), ("docs", room.issue)])
    case.expect(len(room.posts), 2, "It should post twice. Do the instances share their state?")


@notifier.criterion(repository=["app", "docs"])
async def reports_an_outage(answer: Any, case: Case, repository: str) -> None:
    """Publishes PostFailed when the chat server is down."""
    room = ChatRoom(case, is_down=True)
    await room.open_issues(answer, [(repository, room.issue)])
    message = f"It should publish one PostFailed on issue/{repository}."
    message += room.bus.wrong_topic_advice()
    case.expect(
        room.bus.published(repository, PostFailed), [PostFailed(room.issue.number)], message
    )
