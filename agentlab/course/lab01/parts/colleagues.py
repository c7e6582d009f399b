"""Lab 01's levels 3 and 4: a loop in which the model picks the tools, and two roles for it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from agentlab.core import Model, Request, tool, tool_result, user
from agentlab.course.lab01.parts.adverts import ESSENTIALS
from agentlab.course.shared.react_steps import run_tool
from agentlab.mock import Answer
from agentlab.mock.assistant import assistant
from agentlab.mock.limits import caveat, decisive, is_refusal, refusal, unfollowed
from agentlab.mock.sharing import play_part
from agentlab.mock.skills import steps_of, task_of
from agentlab.mock.skills.planning import plan
from agentlab.mock.text import sentences

MAX_STEPS = 8
ASKS_TO_SAY = re.compile(r"(?i)\b(?:says?|mentions?|states?|includes?|adds?)\b")
ABOUT_THE_ADVERT = "make sure advert job revise rewrite edit reply only"


def run_agent(model: Model, task: str, functions: Sequence[Callable[..., str]]) -> str:
    """Offer the model the functions, and run those it asks for. Prints a line per model call."""
    tools, messages = [tool(function) for function in functions], [user(task)]
    for _ in range(MAX_STEPS):
        reply = model.chat(messages, tools=tools)
        calls = reply.message.tool_calls
        print(f"{model.name} {'calls' if calls else 'answers:'} {reply.message}")
        if not calls:
            return reply.text
        messages.append(reply.message)
        messages += [
            tool_result(call, run_tool(tools, call.name, call.arguments)) for call in calls
        ]
    stopped = f"{model.name} had no answer after {MAX_STEPS} calls, so it was stopped."
    print(stopped, "Try a stronger model.")
    return stopped


def advert_agent(request: Request) -> Answer | str:
    """Looks up what the advert should say and does not, wherever a tool's description offers it."""
    before, has_advert, rest = task_of(request).partition("<advert>")
    if not has_advert:
        return assistant(request)
    advert, _, after = rest.partition("</advert>")
    wanted, left = _wanted(f"{before}\n{after}")
    if decisive(left):
        return refusal(left, can="add to an advert what a tool can look up")
    results = {step.call.name: step for step in steps_of(request)}
    for what in wanted or ESSENTIALS:
        if what in ESSENTIALS and re.search(ESSENTIALS[what][0], advert):
            continue
        question = f"Tell me {what}."
        planned = plan(question, request.tools)
        tools = [tool for tool, _ in planned.calls if planned.is_safe]
        if step := next((results[t.name] for t in tools if t.name in results), None):
            if not (step.failed or is_refusal(step.result)):
                advert += "" if step.result in advert else f" {step.result}"
                continue
        elif tools and (asking := play_part(assistant, request, question, tools)).tool_calls:
            return asking
        left += [what] if wanted else []
    return advert + caveat(left)


def _wanted(instructions: str) -> tuple[list[str], list[str]]:
    """The things that "Make it say A, B and C" lists, and the other words that matter."""
    wanted, left = [], []
    for sentence in sentences(instructions)[:20]:
        lead, *listed = ASKS_TO_SAY.split(sentence.rstrip(".!"))
        left += unfollowed(lead, ABOUT_THE_ADVERT)
        items = [item.strip() for item in re.split(r",|\band\b", ",".join(listed))]
        wanted += [item for item in items if unfollowed(item, ABOUT_THE_ADVERT)]
        left += decisive(unfollowed(" ".join(items)))
    return wanted[:20], left


def clerk(request: Request) -> Answer:
    """Answers a question from the tool that fits it, and from nothing else."""
    answer, steps = assistant(request), steps_of(request)
    if not steps and is_refusal(answer.text):
        return Answer(f"I have no way to look that up. {answer.text}")
    # A colleague passes a result on in its own words, without the tool's name.
    return replace(answer, text=re.sub(r"\b\w+ says: ", "", answer.text))
