"""Tools and schemas, as `mock-assistant` uses them."""

import json
from dataclasses import replace
from datetime import date
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

from agentlab.core import ModelError, Request, ToolError, ToolSpec, tool, tool_result, user
from agentlab.mock import faults
from agentlab.mock.assistant import assistant
from agentlab.mock.skills import choose_tool, fill


@tool
def weather(city: str, unit: Literal["celsius", "fahrenheit"] = "celsius"):
    """The weather in a city."""
    if city == "Olso":
        raise ToolError("No such city. Did you mean 'Oslo'?")
    return {"city": city, "sky": "sleet"}


@tool
def calculator(expression: str):
    """Evaluate arithmetic."""
    return 42


@tool
def availability(day: date, time: str, party_size: int):
    """Check whether a table is free."""
    return {"table_id": "T4"}


@tool
def book(name: str, table_id: str, outdoor: bool = False):
    """Reserve a table."""
    return "Booked."


@tool
def search(query: str):
    """Search the library."""
    return []


TOOLS = [weather, calculator, availability, book, search]


def converse(model, *prompts, tools=TOOLS, error=None):
    """Run a plain tool loop. Return the calls that were made, and the last thing said."""
    messages, calls = [], []
    for prompt in prompts:
        messages.append(user(prompt))
        while (reply := model.chat(messages, tools=tools)).message.tool_calls:
            (call,) = reply.message.tool_calls
            calls.append((call.name, call.arguments))
            assert len(calls) < 10
            try:
                found = next((t for t in tools if t.name == call.name), None)
                if error or not found:
                    raise ToolError(error or "unknown tool")
                result = json.dumps(found.run(call.arguments))
            except ToolError as refusal:
                result = f"Error: {refusal}"
            messages += [reply.message, tool_result(call, result)]
        messages.append(reply.message)
    return calls, reply.text


def called(name, /, **arguments):
    return name, json.dumps(arguments)


@pytest.fixture
def model(mock):
    return mock.model("mock-assistant")


@pytest.mark.parametrize(
    ("prompt", "calls"),
    [
        ("Will it rain in New York?", [called("weather", city="New York")]),
        ("weather in lima in Fahrenheit", [called("weather", city="lima", unit="fahrenheit")]),
        ("What is 6 times (3 + 4)?", [called("calculator", expression="6 * (3 + 4)")]),
        ("Search for otter habitats", [called("search", query="otter habitats")]),
        (
            "The weather in Rome and the weather in Lima",
            [called("weather", city="Rome"), called("weather", city="Lima")],
        ),
        (
            "Is a table for four free on 5 March 2027 at 7pm? Then book it under Ada Lovelace.",
            [
                called("availability", day="2027-03-05", time="19:00", party_size=4),
                called("book", name="Ada Lovelace", table_id="T4"),
            ],
        ),
        ("Who wrote Emma?", []),
    ],
)
def test_calls_follow_from_the_prompt(model, prompt, calls):
    assert converse(model, prompt)[0] == calls


def test_a_changed_description_changes_the_choice():
    swapped = [
        replace(weather, description=search.description),
        replace(search, description=weather.description),
    ]
    assert choose_tool("What is the weather?", [weather, search]) is weather
    assert choose_tool("What is the weather?", swapped).name == "search"
    assert choose_tool("What is the weather?", [ToolSpec("tool_1", "Does things.", {})]) is None


def test_it_asks_for_what_nobody_said_and_then_goes_on(model):
    assert converse(model, "What is the weather like?") == (
        [],
        "To call weather I need: city. Please tell me.",
    )
    assert converse(model, "What is the weather like?", "Oslo")[0] == [
        called("weather", city="Oslo")
    ]


def test_arguments_come_from_earlier_turns(model):
    calls, _ = converse(model, "My name is Bo.", "Reserve table T2, not outdoor.")
    assert calls == [called("book", name="Bo", table_id="T2", outdoor=False)]


def test_the_answer_comes_from_the_results(model):
    assert "sleet" in converse(model, "Weather in Oslo?")[1]
    assert converse(model, "Search for otters")[1] == "search found nothing."


def test_a_frameworks_nudge_is_not_a_new_task(model):
    first = model.chat([task := user("Weather in Oslo?")], tools=TOOLS).message
    nudge = user("Analyze the tool result. If it is enough, give the Final Answer.")
    messages = [task, first, tool_result(first.tool_calls[0], "sleet"), nudge]
    assert model.chat(messages, tools=TOOLS).text == "weather says: sleet."


def test_crewais_form_round_a_task_gives_no_values(model):
    task = (
        "\nCurrent Task: What is the weather?\n\n"
        "This is the expected criteria for your final answer: A line\n"
        f"Format it according to this schema: {json.dumps(weather.parameters, indent=2)}\n\n"
        "This is the context you're working with:\nThe guest is in Lima."
    )
    assert converse(model, task)[0] == [called("weather", city="Lima")]


def test_tool_choice_is_honoured(model):
    def reply(prompt, choice):
        return model.chat([user(prompt)], tools=TOOLS, tool_choice=choice)

    assert not reply("Weather in Oslo?", "none").message.tool_calls
    assert reply("Weather in Oslo?", "search").message.tool_calls[0].name == "search"
    forced = reply("Hello", "required")
    assert weather.validate(forced.message.tool_calls[0].arguments) == {"city": "unknown"}
    assert forced.directives == ("left blank: city",)
    with pytest.raises(ModelError, match="no such tool"):
        reply("Hello", "teleport")


@pytest.mark.parametrize("fault", [faults.wrong_arguments, faults.invents_tool, faults.broken_json])
def test_a_good_error_message_gets_a_repaired_call(mock, fault):
    calls, text = converse(mock.model("mock-assistant", fault(first=1)), "Weather in Oslo?")
    assert calls[0] != calls[1] == called("weather", city="Oslo")
    assert len(calls) == 2 and "sleet" in text and "failed" not in text


def test_a_useless_error_message_gets_none(mock):
    model = mock.model("mock-assistant", faults.wrong_arguments(first=1))
    calls, text = converse(model, "Weather in Oslo?", error="oops")
    assert len(calls) == 1 and text.startswith("I could not finish")


def test_a_suggestion_is_taken_and_a_passing_error_retried_within_bounds(model):
    assert converse(model, "Weather in Olso?")[0][-1] == called("weather", city="Oslo")
    calls, text = converse(model, "Weather in Oslo?", error="timed out")
    assert calls == [called("weather", city="Oslo")] * 3 and "timed out" in text


class Address(BaseModel):
    city: str
    country: str | None


class Person(BaseModel):
    name: str
    age: int = Field(gt=0)
    address: Address
    hobbies: list[str]
    role: Literal["engineer", "painter"]
    email: str | None = None
    friend: "Person | None" = None


def test_a_schema_with_references_is_filled(model):
    text = "Ada King is 36, a painter in Bath. Her hobbies are chess and riding. ada@example.com"
    reply = model.chat([user(text)], response_schema=Person.model_json_schema())
    assert Person.model_validate_json(reply.text) == Person(
        name="Ada King",
        age=36,
        address=Address(city="Bath", country=None),
        hobbies=["chess", "riding"],
        role="painter",
        email="ada@example.com",
    )
    assert reply.directives == ()


def test_blanks_are_valid_and_reported(model):
    reply = model.chat([user("Hello")], response_schema=Person.model_json_schema())
    assert Person.model_validate_json(reply.text).name == "unknown"
    assert {"left blank: age", "left blank: address.city"} < set(reply.directives)


def test_structured_output_follows_the_tools(model):
    class Report(BaseModel):
        sky: str
        summary: str

    options = {"tools": TOOLS, "response_schema": Report.model_json_schema()}
    first = model.chat([task := user("Weather in Oslo?")], **options).message
    last = model.chat([task, first, tool_result(first.tool_calls[0], '{"sky": "fog"}')], **options)
    assert json.loads(last.text) == {"sky": "fog", "summary": "weather says: sky: fog."}


def requiring(schema):
    return {"properties": {"x": schema}, "required": ["x"]}


@pytest.mark.parametrize(
    ("schema", "why"),
    [
        (requiring({"type": "string", "pattern": "^Z{4}$"}), "fits the schema"),
        (requiring({"$ref": "#"}), "without end"),
        (requiring({"$ref": "other.json"}), "not inside it"),
        ({"$ref": "#"}, "circular"),
        ({"properties": 3}, "invalid"),
    ],
)
def test_a_schema_beyond_it_is_refused_with_the_reason(model, schema, why):
    with pytest.raises(ModelError, match=why):
        model.ask("Hello", response_schema=schema)


NAMES = st.sampled_from(["name", "city", "date", "time", "id", "size", "summary", "year", "_", "("])
SCALARS = st.sampled_from(
    [
        *({"type": kind} for kind in ("string", "integer", "number", "boolean", "null")),
        {"enum": ["red", "dark red", 3]},
        {"const": 1},
        {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    ]
)


def objects(inner):
    fields = st.dictionaries(NAMES, inner, max_size=4)
    return fields.map(lambda f: {"type": "object", "properties": f, "required": list(f)[::2]})


SCHEMAS = st.recursive(
    SCALARS,
    lambda s: objects(s) | s.map(lambda item: {"type": "array", "items": item}),
    max_leaves=6,
)
PIECES = ["name:", "size =", "Ada", "in Oslo", "2.5", "1,000", "1e99", "Twenty-Five", "7pm", "red"]
PIECES += ["May 5, 2027", "[1, 2]", "and", ",", ".", "\n", "'", "٣", "ſix", "TEN"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map(" ".join)


@settings(max_examples=300)
@given(objects(SCHEMAS), TEXTS)
def test_what_is_filled_fits_the_schema(schema, text):
    Draft202012Validator(schema).validate(fill(schema, text).value)


@given(TEXTS, st.sampled_from(["auto", "required"]), st.floats(0, 2))
def test_the_assistant_is_pure_and_answers_any_text(text, choice, temperature):
    request = Request([user(text)], TOOLS, choice, temperature=temperature, seed=1)
    first = assistant(request)
    assistant(Request([user("My name is Ada. Weather in Oslo?")], TOOLS))
    assert first.text or first.tool_calls
    assert assistant(request) == first
