"""Lab 23's greenhouse, and the mock model that looks after it."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

from agentlab.core import (
    Message,
    Model,
    Request,
    ToolCall,
    ToolError,
    system,
    tool,
    tool_result,
)
from agentlab.mock import Answer, Role, cannot
from agentlab.mock.limits import refusal, unfollowed
from agentlab.mock.reading import YES_OR_NO
from agentlab.mock.sharing import calls_added_tools
from agentlab.mock.skills import call_to, steps_of, task_of

READINGS = "You look after a greenhouse. Tank in litres, soil moisture in per cent: "
SECONDS_A_WORD = 0.05


class Refusal(Exception):
    """A request that the agent will not act on. Its text is meant for the user."""


class Greenhouse:
    def __init__(self) -> None:
        self.state: dict[str, Any] = {"tank": 60, "beds": {"basil": 18, "figs": 45, "peas": 30}}
        self.tool = tool(self.water)

    def water(self, bed: str, litres: int) -> str:
        """Open the valve of one bed."""
        beds, tank = self.state["beds"], self.state["tank"]
        if bed not in beds:
            raise ToolError(f"There is no such bed. There are: {', '.join(beds)}.")
        if not 0 < litres <= tank:
            raise ToolError(f"Cannot give {litres} litres: the tank holds {tank}.")
        self.state["tank"] -= litres
        beds[bed] = min(100, beds[bed] + 3 * litres)
        return f"Gave the {bed} {litres} litres."

    def execute(self, call: ToolCall) -> str:
        if call.name != self.tool.name:
            return f"There is no tool {call.name}."
        try:
            return str(self.tool.run(call.arguments))
        except ToolError as error:
            return str(error)

    def consult(self, model: Model, messages: Sequence[Any], results: Sequence[Any]) -> Message:
        """The model's next message, whole."""
        return model.chat(self.prompt(messages, results), tools=[self.tool]).message

    def prompt(self, messages: Sequence[Any], results: Sequence[Any]) -> list[Message]:
        """What the model is sent, given AG-UI's messages and this run's TOOL_CALL_RESULTs."""
        history, calls = [system(READINGS + json.dumps(self.state))], {}
        for message in [*messages, *results]:
            for made in getattr(message, "tool_calls", None) or ():
                calls[made.id] = ToolCall(made.id, made.function.name, made.function.arguments)
            if call := calls.get(getattr(message, "tool_call_id", "")):
                # A chat API wants each result straight after its call.
                history.append(Message("assistant", tool_calls=(call,)))
                history.append(tool_result(call, str(message.content)))
            elif message.role in ("user", "assistant") and message.content:
                history.append(Message(message.role, str(message.content)))
        return history


def pieces_of(reply: Message) -> Iterator[str | ToolCall]:
    """Yield a finished reply a word at a time, at a simulated pace, and then its calls."""
    for word in re.findall(r"\s*\S+", reply.content):
        time.sleep(SECONDS_A_WORD)
        yield word
    yield from reply.tool_calls


def gardener(request: Request) -> Answer | str:
    """Water the beds named, by the litres named, or give the readings in the prompt."""
    found = re.match(r"\{.*\}", request.text.partition(READINGS)[2])
    if not found:
        raise cannot("the prompt has no greenhouse readings.")
    state, task = json.loads(found[0]), task_of(request).casefold()
    beds = state["beds"]
    if steps := steps_of(request):
        results = " ".join(step.result for step in steps)
        return f"{results} The tank holds {state['tank']} litres."
    named = [bed for bed in beds if re.search(rf"\b{re.escape(bed)}\b", task)]
    is_order = re.search(r"\b(water|give)\b(?! me)", task) and not re.match(r"\W*(how|wh)", task)
    if not is_order or YES_OR_NO.match(task) or not request.tools:
        return _readings(state, task, named)
    litres = re.findall(r"-?\d[\d.,]*\d|-?\d", task)
    choice = "or" * (len(litres) > 1)  # "4 or 5" is understood, and gets the question below
    if left := unfollowed(task, "water litre liter l bed each", choice, *named, *litres):
        return refusal(left, can=f"water the beds that you name ({', '.join(beds)}) at once")
    if not named or len(litres) != 1 or not re.fullmatch(r"\d{1,6}", litres[0]):
        return f"Name a bed ({', '.join(beds)}) and one whole number of litres."
    calls = [
        call_to(request, request.tools[0].name, {"bed": bed, "litres": int(litres[0])}, number)
        for number, bed in enumerate(named)
    ]
    readings = " and ".join(f"{beds[bed]}% for the {bed}" for bed in named)
    return Answer(f"The soil reads {readings}. I need your approval.", tuple(calls))


def _readings(state: dict[str, Any], task: str, named: list[str]) -> str:
    beds = state["beds"]
    if not unfollowed(task, "which bed driest"):
        driest = min(beds, key=beds.get)
        return f"Driest is the {driest}, at {beds[driest]}%. I can report that, or water a bed."
    asking = "how much many wet dry soil moisture reading bed tank hold left litre"
    if left := unfollowed(task, asking, "water" * ("tank" in task or "left" in task), *named):
        return refusal(left, can="give the readings, name the driest bed, or water a bed")
    soil = ", ".join(f"{reading}% for the {bed}" for bed, reading in beds.items())
    return f"The soil reads {soil}. The tank holds {state['tank']} litres."


ROLES: dict[str, Role] = {
    "mock-greenhouse-keeper": calls_added_tools(gardener, lambda spec: spec.name == "water")
}
