"""What CrewAI and AutoGen put around a task, and what they ask of a model in a team."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agentlab.core import Message, Request
from agentlab.mock.directives import CONTEXT, DIRECTIVE, directives_in
from agentlab.mock.limits import is_refusal, unfollowed
from agentlab.mock.reading import is_request
from agentlab.mock.role import Answer
from agentlab.mock.skills import call_to, steps_of, task_of
from agentlab.mock.skills.choosing import topics
from agentlab.mock.skills.steps import CREW_FORM, without_form
from agentlab.mock.text import sentences

DELEGATE = "delegate_work_to_coworker"
CANDIDATES = re.compile(r"\[('\w+'(?:, '\w+')*)\]")
USUAL_ORDER = re.compile(r"^You are |^Solve tasks|\b[A-Z]{4,}\b")
SAYS_WHEN_DONE = re.compile(r"\b([A-Z]{4,20})\W{0,2} when [^.\n]{0,40}(?:complete|done|finished)")


def plain(request: Request) -> Request:
    """The task as the user's message, and what colleagues said as system messages named CONTEXT."""
    has_user = any(message.name == "user" for message in request.messages)  # as AutoGen names it
    messages: list[Message] = []
    for message in request.messages:
        text = message.content
        is_colleague = has_user and message.role == "user" and message.name not in (None, "user")
        if message.role == "user" and text.lstrip().startswith("Current Task: "):
            task, context = without_form(text)
            expected = text.partition(CREW_FORM)[2].partition("\n")[0]
            messages += [Message("system", expected)] if directives_in(expected) else []
            messages += [Message("system", context, name=CONTEXT)] if context else []
            message = replace(message, content=task)
        elif is_colleague and (is_refusal(text) or not is_request(text)):
            message = Message("system", text, name=CONTEXT)
        messages.append(message)
    return replace(request, messages=messages)


def users_task(request: Request) -> str:
    """What the user said last, though colleagues may have spoken since."""
    said = [message.content for message in request.messages if message.name == "user"]
    return said[-1] if said else without_form(task_of(request))[0]


def context_of(request: Request) -> list[str]:
    return [message.content for message in request.messages if message.name == CONTEXT]


def job_of(request: Request) -> list[str]:
    """The words of what a team's member is told to do with a colleague's message."""
    first, last = request.messages[0], request.messages[-1]
    orders = sentences(first.content) if first.role == "system" and last.name == CONTEXT else []
    own = (order for order in orders if not USUAL_ORDER.search(order))
    return unfollowed(" ".join(own), DIRECTIVE, "answer question user")


def coworkers(request: Request) -> list[str]:
    """The roles that CrewAI's delegation tool lists, those that fit the task first."""
    tools = request.tools if request.tool_choice != "none" else ()
    listed = "".join(tool.description for tool in tools if tool.name == DELEGATE)
    found = re.search(r"following coworkers: (.+)", listed)
    wanted = topics(without_form(task_of(request))[0])
    return sorted(found[1].split(", ") if found else [], key=lambda r: -len(wanted & topics(r)))


def delegate(request: Request, coworker: str, context: str = "") -> Answer:
    task = without_form(task_of(request))[0]
    arguments = {"coworker": coworker, "task": task, "context": context}
    return Answer(tool_calls=(call_to(request, DELEGATE, arguments),))


def ask_around(request: Request) -> Answer | None:
    """Hand the task to each coworker in turn until one does it, and give that one's reply."""
    replies = [step.result for step in steps_of(request) if step.call.name == DELEGATE]
    untried = coworkers(request)[len(replies) :]
    if untried and all(map(is_refusal, replies)):
        return delegate(request, untried[0], "\n".join(context_of(request)))
    return Answer(replies[-1]) if replies else None


def next_speaker(request: Request) -> str | None:
    """For AutoGen's selector: whoever's description is nearest to the user's last message."""
    lines = re.findall(r"(?m)^(\w+): (.+)$", request.messages[0].content)
    asked = [text for name, text in lines if name == "user"]
    described = {name: text for name, text in reversed(lines) if name != "user"}
    listed = CANDIDATES.search(request.text)
    names: list[str] = re.findall(r"\w+", listed[1]) if listed else sorted(described)
    if not asked or not names:
        return None
    wanted = topics(asked[-1])
    return max(names, key=lambda name: len(wanted & topics(f"{name} {described.get(name, '')}")))


def stop_word(messages: Sequence[Message]) -> str:
    """The word that ends a team's run, once every member has had a turn."""
    told = SAYS_WHEN_DONE.search(messages[0].content) if messages[0].role == "system" else None
    task = max((n for n, message in enumerate(messages) if message.name == "user"), default=0)
    has_spoken = any(message.role == "assistant" for message in messages[task:])
    return f" {told[1]}" if told and has_spoken and messages[-1].name == CONTEXT else ""
