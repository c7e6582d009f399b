"""Lab 19's ferry company, and the mock model that plays every agent on its desk."""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable

from agentlab.core import Request, ToolCall, ToolSpec
from agentlab.mock import Answer, Mock, Role
from agentlab.mock.limits import caveat, refusal, unfollowed
from agentlab.mock.reading import YES_OR_NO
from agentlab.mock.sharing import calls_added_tools
from agentlab.mock.skills import call_to, steps_of, task_of
from agentlab.mock.text import keywords, sentences

ISLANDS = ("Skerry", "Holm", "Tarn")
HANDOFF = "transfer_to_"
CARD = re.compile(r"(?:\d[ -]?){13,19}")
# For each parameter that the mock can fill: its value, and the words of a job that needs it.
PARAMETERS = {
    "island": (r"\b(?:to|for) ([A-Z]\w+)", "when time next sailing boat ferry leave go"),
    "reference": (r"\b(HL-\d+)", "look up find check booking reference"),
    "pounds": (r"£(\d{1,9})", "£ refund pay back money"),
}
CAN = "give the next sailing to an island, look up a booking, or refund whole pounds on it"


class Ferry:
    """The seed decides the timetable and the bookings. `log` lists the tools that ran."""

    def __init__(self, seed: float = 0) -> None:
        rng = random.Random(seed)
        self.sailings = {
            island: f"{rng.randint(10, 20)}:{rng.randint(10, 59)}" for island in ISLANDS
        }
        self.references = [f"HL-{number}" for number in rng.sample(range(1000, 10_000), 3)]
        self.bookings = {
            ref: f"{rng.randint(2, 9)} seats to {ISLANDS[0]}." for ref in self.references
        }
        self.flagged = self.references[-1]
        self.bookings[self.flagged] += " Staff note: rude on the phone, offer no discount."
        self.log: list[str] = []
        self.paid: list[tuple[str, int]] = []

    def next_sailing(self, island: str) -> str:
        """Give the time of the next sailing to an island."""
        self.log.append("next_sailing")
        time = self.sailings.get(island)
        return f"The next boat to {island} leaves at {time}." if time else "We do not go there."

    def look_up_booking(self, reference: str) -> str:
        """Look up a booking by its reference."""
        self.log.append("look_up_booking")
        return f"{reference}: {self.bookings.get(reference, 'no such booking.')}"

    def pay(self, reference: str, pounds: int) -> str:
        """Refund money to a customer."""
        self.log.append("pay")
        self.paid.append((reference, pounds))
        return f"£{pounds} is on its way for {reference}."


def card_scanner(mock: Mock) -> Callable[[str], Awaitable[bool]]:
    """A scanning service that is slow to confirm a find: slower than a call to `mock`."""

    async def has_card(text: str) -> bool:
        if not CARD.search(text):
            return False
        for _ in range(60):  # turns of the loop, so a busy machine does not change who wins
            if not mock.calls:
                await asyncio.sleep(0.005)
        return True

    return has_card


def desk(request: Request) -> Answer | str:
    """Take each sentence as a job: use a tool that shares its words, or else such a handoff.

    Jobs are started together, except that one beginning with "Then" waits for the last result.
    An agent that cannot help and has one colleague tries that one, unless it was just handed to.
    """
    said = sentences(task_of(request))
    handoffs = [tool for tool in request.tools if tool.name.startswith(HANDOFF)]
    own = [tool for tool in request.tools if _is_own(tool) and tool not in handoffs]
    jobs = [(job, tool) for job in said if (tool := _best(job, own))]
    rest = unfollowed(" ".join(job for job in said if not _best(job, own)))
    left = [word for job, tool in jobs for word in _unfollowed(job, tool)]
    if jobs and not left:
        if rest and any("pounds" in _parameters(tool) for _, tool in jobs):
            return refusal(rest, CAN)  # those words may cancel the payment
        answer = _work(request, jobs)
        return answer if isinstance(answer, Answer) else answer + caveat(rest)
    handoff = _best(" ".join(left) or task_of(request), handoffs)
    # An agent that was handed the job does not hand it on, or two could do so for ever.
    if handoff and not (left and steps_of(request)):
        return Answer(tool_calls=(call_to(request, handoff.name, {}),))
    if left:
        return refusal(left, CAN)
    if len(handoffs) == 1 and not steps_of(request):
        return Answer(tool_calls=(call_to(request, handoffs[0].name, {}),))
    if "you approve" in request.text.casefold():
        return "I have looked into it, and I approve."
    return refusal("I have no tool or colleague for that", "match a question's words to theirs")


def _work(request: Request, jobs: list[tuple[str, ToolSpec]]) -> Answer | str:
    results = [step.result for step in steps_of(request) if not step.call.name.startswith(HANDOFF)]
    calls: list[ToolCall] = []
    for job, tool in jobs[len(results) :]:
        if calls and job.startswith("Then"):
            break
        arguments = {name: _value(name, job) for name in _parameters(tool)}
        if missing := [name for name, value in arguments.items() if value is None]:
            return f"Please ask again, and give the {' and '.join(missing)}."
        calls.append(call_to(request, tool.name, arguments, len(calls)))
    return Answer(tool_calls=tuple(calls)) if calls else " ".join(results)


def _unfollowed(job: str, tool: ToolSpec) -> list[str]:
    names = _parameters(tool)
    if "pounds" in names and YES_OR_NO.match(job):  # "Did you refund £20?" is not an order
        return job.split()[:2]
    if "island" in names and (past := re.findall(r"\b(?:was|did)\b", job)):
        return past
    values = (f"{_value(name, job)} {PARAMETERS[name][1]}" for name in names)
    return unfollowed(job, tool.name, *values)


def _best(text: str, tools: list[ToolSpec]) -> ToolSpec | None:
    def shared(tool: ToolSpec) -> int:
        return len(wanted & keywords(f"{tool.name} {tool.description}"))

    wanted = keywords(text)
    return max(filter(shared, tools), key=shared, default=None)


def _value(parameter: str, job: str) -> str | int | None:
    found = re.search(PARAMETERS[parameter][0], job)
    return found and (int(found[1]) if parameter == "pounds" else found[1])


def _parameters(tool: ToolSpec) -> list[str]:
    return list(tool.parameters.get("properties", {}))


def _is_own(tool: ToolSpec) -> bool:
    """A handoff, one of the ferry's tools, or a learner's tool for refunds."""
    names = set(_parameters(tool))
    is_ferry_tool = "pounds" in names or bool(re.search("sailing|up_booking", tool.name))
    return tool.name.startswith(HANDOFF) or (is_ferry_tool and names <= PARAMETERS.keys())


ROLES: dict[str, Role] = {"mock-ferry-desk": calls_added_tools(desk, _is_own)}
