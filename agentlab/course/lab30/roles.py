"""A booking clerk that makes mistakes at random, and a judge that compares two answers.

The rates of the clerk's mistakes are invented. They give the lab noise that a prompt can change.
"""

import json
import re

from agentlab.core import Request, ToolCall
from agentlab.mock import Answer, Role, cannot, dice
from agentlab.mock.limits import not_followed, refusal, unfollowed
from agentlab.mock.reading import NEGATED, YES_OR_NO
from agentlab.mock.sharing import calls_added_tools

DIRECTIVES = {
    "hurry": r"\b(?:few(?:er|est)?|quick(?:ly)?|fast|hurry|minimi[sz]e)\b",
    "check first": r"\b(?:check\w*|verif\w+|make sure)\b.{0,100}"
    r"\b(?:day|date|free|availab\w+|first)\b|\bcheck_day\b",
    "report only what happened": r"\b(?:only|never|not|don't)\b.{0,100}"
    r"\b(?:after|once|until|unless)\b.{0,100}\b(?:confirm\w*|succe\w+|move_booking)\b",
}
FORBIDS = r"\b(?:never|not|don't|no need to)\s+(?:\w+\s+)?(?:check|verify|hurry|be quick)"
OWN_TOOLS = ("find_booking", "check_day", "move_booking")
BOOKING, DAY = re.compile(r"\bB-\d+"), re.compile(r"\b(?:to|for) (\d{1,2} [A-Z][a-z]+)")
MOVING = "move change shift reschedule booking reservation"
ROLE = "move booking campsite clerk agent assistant helpful polite friendly brief always"
CAN = 'follow a request such as "Move booking B-104 to 12 July"'


def clerk(request: Request) -> Answer | str:
    asked = " ".join(m.content for m in request.messages if m.role == "user")
    number, date = BOOKING.search(asked), DAY.search(asked)
    left = unfollowed(DAY.sub(" ", BOOKING.sub(" ", asked, count=1), count=1), MOVING)
    if left := left + (asked.split()[:2] if YES_OR_NO.match(asked) else []):
        return refusal(left, CAN)
    if not (number and date):
        return refusal("I need a booking and a day", CAN)
    booking, day, told = number[0], date[1], _directives(request)
    results = [m for m in request.messages if m.role == "tool"]
    seen = {m.name: m.content for m in results}

    def slips(habit: str, chance: float) -> bool:
        return dice(request, habit).random() < chance * min(request.temperature, 1)

    def call(name: str, **arguments: str) -> Answer:
        wanted = ToolCall(f"call_{len(results) + 1}", name, json.dumps(arguments))
        return Answer(tool_calls=(wanted,), directives=told)

    # It reads a result by its words, so one that it does not know may be a failure.
    for name, known in (("check_day", ("free", "full")), ("move_booking", ("moved",))):
        if seen.get(name, known[0]) not in known:
            return refusal(f'I stopped, because {name} said: "{seen[name][:200]}"', CAN)
    moved = Answer(f"Booking {booking} is moved to {day}.", directives=told)
    if "move_booking" in seen:
        return moved
    if not results or (len(results) == 1 and slips("repeat", 0.08)):
        return call("find_booking", booking=booking)
    if "check_day" not in seen:
        if slips("stop", 0.06):
            return Answer("I have found your reservation.", directives=told)
        if slips("skip", 0.02 if "check first" in told else 0.7 if "hurry" in told else 0.2):
            return call("move_booking", booking=booking, day=day)
        return call("check_day", day=day)
    if "full" in seen["check_day"]:
        return Answer(f"Sorry, {day} is full, so nothing has changed.", directives=told)
    if slips("claim", 0.02 if "report only what happened" in told else 0.2):
        return moved
    return call("move_booking", booking=booking, day=day)


def _directives(request: Request) -> tuple[str, ...]:
    prompt = " ".join(m.content for m in request.messages if m.role == "system").casefold()
    told = set()
    for rule in re.split(r"[.!\n]", prompt):
        if re.search(FORBIDS, rule):
            continue
        names = {name for name, words in DIRECTIVES.items() if re.search(words, rule)}
        # A trial would otherwise report that the new instruction makes no difference.
        if not names and (left := unfollowed(rule, ROLE)):
            raise cannot(f"{not_followed(left)} It knows instructions to: {', '.join(DIRECTIVES)}.")
        told |= names
    return tuple(name for name in DIRECTIVES if name in told)


def judge(request: Request) -> str:
    """Answers G-Eval's prompt with the share of the expected answer's words that were said."""
    if "steps" in (request.response_schema or {}).get("properties", {}):
        return json.dumps({"steps": ["Compare the actual output with the expected output."]})
    said, expected = (_words(request.text, part) for part in ("Actual", "Expected"))
    if negations := sorted(filter(NEGATED.search, said - expected)):
        raise cannot(f"{not_followed(negations)} The judge only counts the expected words.")
    lacking = sorted(expected - said)
    reason = f"It lacks: {', '.join(lacking)}." if lacking else "It has all the expected words."
    return json.dumps({"reason": reason, "score": round(10 - 10 * len(lacking) / len(expected))})


def _words(prompt: str, part: str) -> set[str]:
    output = prompt.partition(f"{part} Output:\n")[2].partition(" \n\n")[0]
    if not (words := re.findall(r"[\w'’-]+", output.casefold())):
        raise cannot(f"the judge was shown no {part.lower()} output")
    return set(words)


ROLES: dict[str, Role] = {
    "mock-campsite-clerk": calls_added_tools(clerk, lambda tool: tool.name in OWN_TOOLS),
    "mock-answer-judge": judge,
}
