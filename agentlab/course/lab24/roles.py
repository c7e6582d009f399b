"""Lab 24's model. It picks tools by their descriptions, and knows nothing of the shop itself."""

import json
import re
from dataclasses import replace
from typing import Any

from agentlab.core import Request, ToolSpec
from agentlab.course.lab24.parts.workflows import MODEL_NAME
from agentlab.mock import Answer, Role
from agentlab.mock.limits import caveat, decisive, refusal, unfollowed
from agentlab.mock.reading import YES_OR_NO
from agentlab.mock.sharing import calls_added_tools
from agentlab.mock.skills import call_to, choose_tool, steps_of, task_of
from agentlab.mock.skills.choosing import ACTIONS, action_of, topics
from agentlab.mock.text import SENTENCE_END, sentences

ORDER = re.compile(r"(?i)\border (?:number )?#?(\d{1,12})\b")
TOPIC = re.compile(
    r"(?i)\b(?:advice|help|tips) (?:on|about|with)((?: (?!(?:and|or|but|not|except)\b)[\w&'-]+)+)"
)
SUM = re.compile(r"(?<![\d.])\d[\d.]*+(?: ?[-+*/] ?\d[\d.]*\b)+")
AMOUNT = re.compile(r"(?i)\brefund(?: me| of)? [£$€]?(\d+(?:\.\d+)?)")
RULE = re.compile(r"(?i)\brefunds? (?:of )?(?:over|above|more than) \D?(\d+)")
COST = re.compile(r"(?i)\b(?:costs?|total|comes? to|how much)\b")
RULED_OUT = re.compile(r"(?i)\b(?:not|never|except|other than|don['’]t)\b[^.,;:]*")
FOR_ORDERS = "order database purchase"
FOR_ADVICE = "search help pages advice articles FAQ"
FOR_SUMS = "calculate"
# What a customer may ask for: its pattern, the tool's purpose, and the other words that it allows.
REQUESTS = (
    (ORDER, FOR_ORDERS, "where status delivered yet look up check how much cost total come"),
    (TOPIC, FOR_ADVICE, "any some"),
    (SUM, FOR_SUMS, "calculate work out how much"),
)
LEAD_IN = "customer write say ask enquiry message"
CAN = "look up one order, find advice on one topic, work out a sum, or refund an amount"


def nursery_agent(request: Request) -> Answer | str:
    """Its own tools are whichever fit its three purposes best."""
    own = [_tool_for(purpose, request) for purpose in (FOR_ORDERS, FOR_ADVICE, FOR_SUMS)]
    names = {tool.name for tool in own if tool}
    return calls_added_tools(_serve, lambda tool: tool.name in names)(request)


def _serve(request: Request) -> Answer | str:
    task = task_of(request)
    if amount := AMOUNT.search(task):
        return _refund(request, task, amount)
    for pattern, purpose, known in REQUESTS:
        if found := pattern.search(task):
            return _look_up(request, found, purpose, known)
    return refusal("I found no order number, topic, sum or amount", CAN)


def _look_up(request: Request, found: re.Match[str], purpose: str, known: str) -> Answer | str:
    task, pattern = found.string, found.re
    # A workflow may put words of its own around the message, as in "A customer writes: ...".
    before, after = task[: found.start()].rpartition(": ")[2], task[found.end() :]
    sentence = f"{SENTENCE_END.split(before)[-1]} {SENTENCE_END.split(after)[0]}"
    left = unfollowed(sentence, known)
    if decisive(left) or topics(" ".join(left)) & ACTIONS:
        return refusal(left, CAN)
    if not (results := [_fields(step.result) for step in steps_of(request)]):
        return _use(request, purpose, found[pattern.groups].strip())
    answer = _go_on(request, task, results)
    left = unfollowed(pattern.sub(" ", task, count=1), known, LEAD_IN)
    return answer if isinstance(answer, Answer) else answer + caveat(left)


def _refund(request: Request, task: str, amount: re.Match[str]) -> str:
    prompt = " ".join(m.content for m in request.messages if m.role == "system")
    rules = " ".join(part for part in sentences(prompt) if "refund" in part.lower())
    left = unfollowed(AMOUNT.sub(" ", task, count=1), "pounds dollars euros", LEAD_IN)
    left += task.split()[:2] if YES_OR_NO.match(task) else []
    rule = RULE.search(rules)
    passing = "pass send hand go must any all colleague person human manager" if rule else ""
    if left := left + unfollowed(RULE.sub(" ", rules, count=1), passing):
        return refusal(left, "refund an amount, and pass refunds over one limit to a colleague")
    if rule and float(amount[1]) > float(rule[1]):
        return "I have passed this to a colleague."
    return f"Your refund of {amount[1]} is approved."


def _go_on(request: Request, task: str, results: list[dict[str, Any]]) -> Answer | str:
    first, last = results[0], results[-1]
    if "page" in last:
        return f"On {last.get('q')}: {last['page']}"
    if {"order_id", "quantity", "plant", "price", "status"} <= first.keys():
        order = f"Order {first['order_id']} ({first['quantity']} {first['plant']})"
        if not COST.search(task):
            return f"{order} is {first['status']}."
        if len(results) == 1:
            return _use(request, FOR_SUMS, f"{first['quantity']} * {first['price']}")
        if "response" in last:
            status = f" It is {first['status']}." * bool(re.search("(?i)where|status", task))
            return f"{order} comes to {last['response']}.{status}"
    elif "response" in last:
        return f"That is {last['response']}."
    return f"The tool did not help: {last.get('problem', last)}"


def _tool_for(purpose: str, request: Request) -> ToolSpec | None:
    """Neither "Not for orders" nor a tool that cancels orders is a way to look one up."""
    readers = (tool for tool in request.tools if not action_of(tool))
    tools = [replace(tool, description=RULED_OUT.sub("", tool.description)) for tool in readers]
    return choose_tool(purpose, tools)


def _use(request: Request, purpose: str, value: str) -> Answer | str:
    """Call the tool whose name and description fit, with `value` for each of its arguments."""
    if (tool := _tool_for(purpose, request)) is None:
        return f"No tool that I have is named or described with any of these words: {purpose}."
    fields = tool.parameters.get("properties", {})
    numbers = [name for name, schema in fields.items() if schema.get("type") == "number"]
    if numbers and not value.isdecimal():
        return f"{tool.name} takes only a number as {numbers[0]}, so I cannot send {value!r}."
    arguments = {name: int(value) if name in numbers else value for name in fields}
    return Answer(tool_calls=(call_to(request, tool.name, arguments),))


def _fields(result: str) -> dict[str, Any]:
    """n8n hands over a tool's items as a JSON list."""
    try:
        items = json.loads(result)
    except ValueError:
        items = None
    if isinstance(items, list) and items and isinstance(items[0], dict):
        return items[0]
    return {"problem": result}


ROLES: dict[str, Role] = {MODEL_NAME: nursery_agent}
