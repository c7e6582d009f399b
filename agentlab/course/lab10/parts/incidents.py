"""Four night runs that go wrong. Each has a deliberate bug, and really runs when replayed."""

from collections.abc import Awaitable, Callable

from agentlab.core import Fuse, Message, ModelError, Trace, user
from agentlab.course.lab10.parts.desks import Desks
from agentlab.course.shared.blog.briefs import BEES, PROCESSES
from agentlab.course.shared.blog.newsroom import Newsroom
from agentlab.course.shared.blog.roles import ROLES
from agentlab.mock import Mock, Profile

SMALL_WINDOW = Profile(context_limit=1_200)
SHORT_POST = user(f"Use at most 30 words.\n{BEES.task.content}", "client")
ODD_QUESTION = user("Is a swarm insured?", "reader")
CHANGES = [
    user("Do not mention the landlord.", "client"),
    *(
        user(f'Call it "{adjective} {noun}".', "client")
        for noun in ("hives", "harvests", "bees")
        for adjective in ("High", "City", "Skyline", "Rooftop")
    ),
]


async def _monday(room: Newsroom) -> Message:
    room.trace.add("task", "client", content=SHORT_POST.content)
    draft = await room.soloist.reply([SHORT_POST])
    while (review := await room.reviewer.reply([SHORT_POST, draft])).content != "APPROVED":
        draft = await room.soloist.reply([SHORT_POST, draft, review])
    return draft


async def _tuesday(room: Newsroom) -> Message:
    room.trace.add("task", "client", content=room.task.content)
    history = [room.task]
    for worker in room.workers.values():
        history.append(await worker.reply(history))
        if "TERMINATE" in history[-1].content:
            break
    return history[-1]


async def _wednesday(room: Newsroom) -> Message:
    history = [room.task]
    for change in CHANGES:
        room.trace.add("task", "client", content=change.content)
        history.append(change)
        history.append(await room.soloist.reply(history))
    return history[-1]


async def _thursday(room: Newsroom) -> Message:
    room.trace.add("task", "reader", content=ODD_QUESTION.content)
    desks = Desks(room).specialists
    reply = await desks["money"].reply([ODD_QUESTION])
    while reply.content.startswith("HANDOFF "):
        reply = await desks[reply.content.removeprefix("HANDOFF ")].reply([ODD_QUESTION])
    return reply


NIGHTS: dict[str, Callable[[Newsroom], Awaitable[Message]]] = {
    "Monday": _monday,
    "Tuesday": _tuesday,
    "Wednesday": _wednesday,
    "Thursday": _thursday,
}


async def replay(night: str) -> Trace:
    """Run one night's job, with a limit of twelve calls, and return its trace."""
    mock = Mock(ROLES, fuse=Fuse(12))
    mock.model("mock-blog-writer", profile=SMALL_WINDOW)
    room = Newsroom(mock.model, PROCESSES if night == "Tuesday" else BEES)
    try:
        room.trace.add("result", "PUBLISHED", content=(await NIGHTS[night](room)).content)
    except ModelError as error:
        room.trace.add("error", "ERROR", content=error)
    return room.trace
