"""Lab 03's first two exercises: the checks of the registry and the executor."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ToolCall, ToolError, ToolSpec
from agentlab.course.lab03.parts.library import Result

RULES = "room is an int, hours is at most 8 and defaults to 1, and note defaults to None"
BAD_ARGUMENTS = ['{"room": 7, "hours": 40}', '{"room": "the big one"}', '{"room": 7']


class RoomTool:
    """A tool and its schema. The tool is a spy that returns or raises `outcome`."""

    def __init__(self, case: Case, name: str = "book_room", outcome: object = "Booked.") -> None:
        from pydantic import Field, create_model

        def function(**arguments: Any) -> object:
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

        self.name, self.function = name, case.spy(name, function)
        self.function.__doc__ = f"Use this for the rooms on floor {case.rng.randint(1, 99)}."
        self.schema = create_model(
            name.title().replace("_", ""),
            room=(int, ...),
            hours=(int, Field(default=1 if name == "book_room" else 2, le=8)),
            note=(str | None, None),
        )


registry = Exercise("registry", off_limits=("agentlab.course.lab03.parts.registry",))


def holding(kind: Any, *tools: RoomTool) -> Any:
    made = kind()
    for tool in tools:
        made.add(tool.function, tool.schema)
    return made


@registry.criterion(names=[[], ["clean_room", "book_room"]])
def describes_tools(answer: Any, case: Case, names: list[str]) -> None:
    """Lists its own tools, each with a name, a description and a schema."""
    case.given(f"a second registry, while another exists; specs() after adding each of {names}")
    holding(answer, RoomTool(case, "tool_of_another_registry"))
    made, expected = answer(), list[ToolSpec]()
    case.expect(made.specs(), expected, "A new registry should have no tools.")
    for tool in (RoomTool(case, name) for name in names):
        made.add(tool.function, tool.schema)
        schema = tool.schema.model_json_schema()
        expected.append(ToolSpec(tool.name, tool.function.__doc__ or "", schema))
        case.expect(made.specs(), expected, "`specs()` should list these tools, in this order.")


@registry.criterion(
    text=['{"room": 7, "hours": 1}', '{"room": 7}', '{"room": "7"}', '{"room": 7}', '{"room": 7}'],
    outcome=[["Room 7"], 0, None, KeyError, ValueError],
)
def runs_the_tool(answer: Any, case: Case, text: str, outcome: object) -> None:
    """Runs the named tool on validated values, and passes on its result or its exception."""
    outcome = outcome("no price for this room") if isinstance(outcome, type) else outcome
    tool = RoomTool(case, outcome=outcome)
    made = holding(answer, RoomTool(case, "clean_room"), tool, RoomTool(case, "lock_room"))
    verb = "raises" if isinstance(outcome, Exception) else "returns"
    case.given(f"run('book_room', {text!r}), where {RULES}. The tool {verb} {outcome!r}")
    if isinstance(outcome, Exception):
        error = case.attempt(Exception, made.run, tool.name, text)
        case.expect(error, outcome, "Do not catch or replace the tool's own exception.")
    else:
        case.expect(made.run(tool.name, text), outcome, "Return the tool's result as it is.")
    message = "Call the tool once, with the fields that pydantic returns."
    case.expect_calls(tool.function.call(room=7, hours=1, note=None), message=message)


@registry.criterion(text=BAD_ARGUMENTS)
def validates_first(answer: Any, case: Case, text: str) -> None:
    """Refuses bad arguments before the tool runs."""
    from pydantic import ValidationError

    case.given(f"run('book_room', {text!r}), where {RULES}")
    case.expect_raises(ValidationError, holding(answer, RoomTool(case)).run, "book_room", text)
    case.expect_calls(message="The tool ran on bad arguments.")


@registry.criterion(is_duplicate=[False, True])
def keeps_names_straight(answer: Any, case: Case, is_duplicate: bool) -> None:
    """Refuses an unknown name, and a second tool with the same name."""
    made, second = holding(answer, RoomTool(case, outcome="first")), RoomTool(case)
    if is_duplicate:
        case.given("a second function called book_room is added")
        case.expect_raises(ValueError, made.add, second.function, second.schema)
        case.expect(made.run("book_room", '{"room": 1}'), "first", "The first tool should remain.")
    else:
        case.given("run('no_such_tool', '{}')")
        case.expect_raises(KeyError, made.run, "no_such_tool", "{}")


executor = Exercise("execute")


def executed(answer: Any, case: Case, tools: list[RoomTool], name: str, arguments: str) -> Any:
    from agentlab.course.lab03.parts.registry import Registry

    result = case.call(answer, holding(Registry, *tools), ToolCall("call_1", name, arguments))
    case.expect_type(result, Result)
    return result


def result_of(answer: Any, case: Case, outcome: object) -> Any:
    verb = "raises" if isinstance(outcome, Exception) else "returns"
    case.given(f"the arguments are valid, and the tool {verb} {outcome!r}")
    result = executed(answer, case, [RoomTool(case, outcome=outcome)], "book_room", '{"room": 1}')
    case.expect(len(case.calls), 1, "The tool should run exactly once.")
    return result


def expect_mention(case: Case, result: Result, *wordings: str) -> None:
    case.expect_type(result.error, ToolError, "The result's `error`")
    if not any(words in result.text for words in wordings):
        wanted = f"a message that includes {wordings[0]!r}"
        case.fail("The message does not tell the model what to change.", wanted, result.text)


@executor.criterion(value=["Room 7 is yours.", ["A", "B"], {"room": 7}, 0, False])
def returns_output(answer: Any, case: Case, value: object) -> None:
    """Returns a tool's value as text, even when it is zero."""
    message = "The output should be the value, as `str` gives it."
    case.expect(result_of(answer, case, value), Result(str(value)), message)


@executor.criterion(value=[None, "", [], {}])
def says_nothing_found(answer: Any, case: Case, value: object) -> None:
    """Says that nothing was found when the result is empty."""
    message = "Tell the model that the result is empty."
    case.expect(result_of(answer, case, value), Result("Nothing found."), message)


@executor.criterion(
    text=BAD_ARGUMENTS,
    field=["hours", "room", ""],
    rule=[("less than or equal to 8", "less_than"), ("integer", "int_parsing"), ("JSON", "json")],
)
def explains_bad_arguments(
    answer: Any, case: Case, text: str, field: str, rule: tuple[str, str]
) -> None:
    """Turns bad arguments into a `ToolError` that says what is wrong."""
    case.given(f"reserve({text}), where room is an int and hours is at most 8")
    result = executed(answer, case, [RoomTool(case, "reserve")], "reserve", text)
    expect_mention(case, result, field)
    expect_mention(case, result, *rule)  # pydantic's message for the rule, or its code


@executor.criterion(unknown=["web_search", "book", "Book_desk"])
def survives_unknown_tool(answer: Any, case: Case, unknown: str) -> None:
    """Turns an unknown tool into a `ToolError` that lists the real ones."""
    names = ["book_desk", case.rng.choice(["clean_desk", "lock_door", "order_tea"])]
    case.given(f"a call of {unknown}, when the tools are {names}")
    result = executed(answer, case, [RoomTool(case, name) for name in names], unknown, "{}")
    for name in names:
        expect_mention(case, result, name)


@executor.criterion(kind=[ConnectionError, ToolError, KeyError, ValueError, TypeError, Exception])
def survives_raising_tool(answer: Any, case: Case, kind: type[Exception]) -> None:
    """Returns whatever a tool raises as the `error`, unchanged."""
    error = kind("no price for this room")
    message = "`error` should be the same exception object that the tool raised."
    case.expect(result_of(answer, case, error).error, error, message)
