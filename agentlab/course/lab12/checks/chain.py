"""Lab 12's exercises in which one event leads to the next: the pipeline and the notifier."""

import asyncio
from typing import Any

from agentlab.apps.clients import autogen_client
from agentlab.checking import Case, Exercise
from agentlab.core import Request, system, user
from agentlab.course.lab12.checks.running import FUSE, SECONDS, Bus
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


async def release_bus(answer: Any, case: Case, *faults: Fault) -> tuple[Bus, Mock]:
    bus, mock = Bus(case, "release"), mock_in(case, ROLES)
    client = autogen_client(mock.endpoint("mock-release-editor", *faults))
    await case.acall(answer, bus.runtime, Editor(client))
    return bus, mock


def some_release(case: Case) -> tuple[str, str, str]:
    """Commits, and the outline and the draft that the model makes of them."""
    log = commits(case.rng.randrange(1, 10**6))
    outline = editor(Request([system(PROMPTS["planner"]), user(log)]))
    return log, outline, editor(Request([system(PROMPTS["writer"]), user(outline)]))


@pipeline.criterion
async def reacts_to_anyone(answer: Any, case: Case) -> None:
    """Reviews a draft that somebody else wrote."""
    bus, _ = await release_bus(answer, case)
    _, outline, draft = some_release(case)
    case.given(f"The check publishes {Written(outline, draft)} on release/1.1.")
    await bus.deliver(("1.1", Written(outline, draft)))
    bus.expect("1.1", [Approved(draft)])


@pipeline.criterion
async def approves(answer: Any, case: Case) -> None:
    """Takes two releases at once from requested to approved, each on its own topic."""
    bus, mock = await release_bus(answer, case)
    releases = {"2.0": some_release(case), "1.9": some_release(case)}
    case.given("Requested, on release/2.0 and on release/1.9.")
    await bus.deliver(*((version, Requested(texts[0])) for version, texts in releases.items()))
    for version, (_, outline, draft) in releases.items():
        bus.expect(version, [Planned(outline), Written(outline, draft), Approved(draft)])
    case.expect(len(mock.calls), 6, "Count the requests: each job is done once for each release.")


@pipeline.criterion
async def rejects(answer: Any, case: Case) -> None:
    """A draft that leaves something out ends in Rejected, with the reviewer's reason."""
    bus, mock = await release_bus(answer, case, forgetful)
    case.given("Requested, on release/2.0. The writer forgets the last bullet.")
    await bus.deliver(("2.0", Requested(some_release(case)[0])))
    kinds = [type(event).__name__ for event in bus.published("2.0")]
    case.expect(kinds, ["Planned", "Written", "Rejected"], "These events were published.")
    reasons = [Rejected(call.reply.text) for call in mock.calls[-1:] if call.reply]
    case.expect(bus.published("2.0", Rejected), reasons, "The reason must be the reviewer's.")


notifier = Exercise("add_notifier", cases=2, max_calls=FUSE, seconds=SECONDS)


async def open_issues(
    answer: Any, case: Case, repositories: list[str], is_down: bool = False
) -> tuple[Bus, IssueOpened, list[str]]:
    """Open one issue in each repository, beside a labeller, and return what was posted."""
    from autogen_core import ClosureAgent, ClosureContext, MessageContext, TopicId, TypeSubscription

    bus, posts, rng = Bus(case, "issue"), list[str](), case.rng
    issue = IssueOpened(rng.randint(100, 999), f"Make sure {rng.choice(PARTS)} {rng.choice(FIXES)}")

    async def label(agent: ClosureContext, message: IssueOpened, ctx: MessageContext) -> None:
        if isinstance(message, IssueOpened):  # a closure is called for every event on its topic
            labelled = IssueLabelled(message.number, message.title, "bug")
            await agent.publish_message(labelled, TopicId("issue", agent.id.key))

    async def post(text: str) -> None:
        await asyncio.sleep(0.005)
        if is_down:
            raise ConnectionError("the chat server is down")
        posts.append(str(text))

    await ClosureAgent.register_closure(
        bus.runtime,
        "labeller",
        label,
        unknown_type_policy="ignore",
        subscriptions=lambda: [TypeSubscription("issue", "labeller")],
    )
    await case.acall(answer, bus.runtime, post)
    topics = " and on ".join(f"issue/{repository}" for repository in repositories)
    case.given(f"{issue}, on {topics}.{' The chat server is down.' * is_down}")
    await bus.deliver(*((repository, issue) for repository in repositories))
    return bus, issue, posts


@notifier.criterion
async def posts_the_issue(answer: Any, case: Case) -> None:
    """Posts a new issue's number and title, and the labeller works as before."""
    bus, issue, posts = await open_issues(answer, case, ["app"])
    if len(posts) != 1 or str(issue.number) not in posts[0] or issue.title not in posts[0]:
        case.fail("These are the posts.", "one, with the number and the title", repr(posts))
    bus.expect("app", [IssueLabelled(issue.number, issue.title, "bug")])


@notifier.criterion
async def posts_once(answer: Any, case: Case) -> None:
    """Posts once when the same event arrives twice."""
    *_, posts = await open_issues(answer, case, ["app", "app"])
    case.expect(len(posts), 1, "Count the posts. The copy arrives before the first post is done.")


@notifier.criterion
async def keeps_repositories_apart(answer: Any, case: Case) -> None:
    """The same number in another repository is another issue."""
    *_, posts = await open_issues(answer, case, ["app", "docs"])
    case.expect(len(posts), 2, "Count the posts. Do the instances share what they have seen?")


@notifier.criterion
async def reports_an_outage(answer: Any, case: Case) -> None:
    """Publishes PostFailed when the chat server is down."""
    bus, issue, _ = await open_issues(answer, case, ["app"], is_down=True)
    failures = bus.published("app", PostFailed)
    case.expect(failures, [PostFailed(issue.number)], "These were published on issue/app.")
