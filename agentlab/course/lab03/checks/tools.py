"""Lab 03's first two exercises: the checks and hints of the registry and the executor."""

import json
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ToolCall, ToolError, ToolSpec
from agentlab.course.lab03.parts.library import Result


class Spy:
    """A tool with a schema of its own. It notes its calls, then returns or raises `outcome`."""

    def __init__(self, case: Case, name: str = "book_room", outcome: object = "Booked.") -> None:
        from pydantic import Field, create_model

        self.name, self.room = name, case.rng.randint(1, 99)
        self.calls: list[dict[str, Any]] = []
        self.schema = create_model(
            name.title().replace("_", ""), room=(int, ...), hours=(int, Field(default=1, le=8))
        )

        def function(**arguments: Any) -> object:
            self.calls.append(arguments)
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

        function.__name__, function.__doc__ = name, f"Use this for room {self.room}."
        self.function = function

    def bad_arguments(self, number: int) -> tuple[str, str]:
        """JSON text that the schema refuses, and the word that names what is wrong with it."""
        return [
            (json.dumps({"room": self.room, "hours": 40}), "hours"),
            ('{"room": "the big one"}', "room"),
            (f'{{"room": {self.room}', "JSON"),
        ][number]


registry = Exercise("registry", off_limits=("agentlab.course.lab03.parts.registry",))


def holding(kind: Any, *spies: Spy) -> Any:
    made = kind()
    for spy in spies:
        made.add(spy.function, spy.schema)
    return made


@registry.criterion
def describes_tools(answer: Any, case: Case) -> None:
    """Lists its own tools, each with a name, a description and a schema."""
    spies = [Spy(case, name) for name in ["clean_room", "book_room"][: case.number]]
    case.given(f"a second registry, while another exists, after adding {[s.name for s in spies]}")
    expected = [
        ToolSpec(spy.name, spy.function.__doc__ or "", spy.schema.model_json_schema())
        for spy in spies
    ]
    holding(answer, Spy(case, "tool_of_another_registry"))
    case.expect(holding(answer, *spies).specs(), expected, "`specs()` is off.")


@registry.criterion
def runs_the_tool(answer: Any, case: Case) -> None:
    """Runs the named tool on validated values, with defaults filled in."""
    outcome = [case.rng.randint(100, 999)]
    spy, other = Spy(case, outcome=outcome), Spy(case, "clean_room")
    sent = [{"room": spy.room, "hours": 1}, {"room": spy.room}, {"room": str(spy.room)}]
    text = json.dumps(sent[case.number])
    case.given(f"run('book_room', {text!r}), where room is an int and hours defaults to 1")
    result = holding(answer, other, spy).run(spy.name, text)
    case.expect(spy.calls, [sent[0]], "Call the tool once, with the fields that pydantic returns.")
    case.expect(result, outcome, "Return the tool's result as it is.")


@registry.criterion
def validates_first(answer: Any, case: Case) -> None:
    """Refuses bad arguments before the tool runs."""
    from pydantic import ValidationError

    spy = Spy(case)
    text, _ = spy.bad_arguments(case.number)
    case.given(f"run('book_room', {text!r}), where room is an int and hours is at most 8")
    case.expect_raises(ValidationError, holding(answer, spy).run, spy.name, text)
    case.expect(spy.calls, [], "The tool ran on bad arguments.")


@registry.criterion
def keeps_names_straight(answer: Any, case: Case) -> None:
    """Refuses an unknown name, and a second tool with the same name."""
    first, second = Spy(case, outcome="first"), Spy(case, outcome="second")
    made = holding(answer, first)
    case.given("run('no_such_tool', '{}')")
    case.expect_raises(KeyError, made.run, "no_such_tool", "{}")
    case.given("a second function called book_room is added")
    case.expect_raises(ValueError, made.add, second.function, second.schema)
    case.expect(made.run(first.name, '{"room": 1}'), "first", "The first tool should remain.")


executor = Exercise("execute")


def executed(answer: Any, case: Case, spies: list[Spy], name: str, arguments: str) -> Any:
    from agentlab.course.lab03.parts.registry import Registry

    result = case.call(answer, holding(Registry, *spies), ToolCall("call_1", name, arguments))
    case.expect_type(result, Result)
    return result


def expect_output(answer: Any, case: Case, outcome: object, output: str) -> None:
    spy = Spy(case, outcome=outcome)
    case.given(f"the tool returns {outcome!r}")
    result = executed(answer, case, [spy], spy.name, '{"room": 1}')
    case.expect(result, Result(output), "The result is off.")
    case.expect(len(spy.calls), 1, "The tool should run once.")


def expect_tool_error(case: Case, result: Result, words: list[str]) -> None:
    case.expect_type(result.error, ToolError, "The result's `error`")
    if not all(word in result.text for word in words):
        case.fail("The model cannot act on this.", f"a message with {words}", result.text)


@executor.criterion
def returns_output(answer: Any, case: Case) -> None:
    """Returns a tool's value as text, even when it is zero."""
    outcome = [f"Room {case.rng.randint(1, 99)} is yours.", ["A", "B"], 0][case.number]
    expect_output(answer, case, outcome, str(outcome))


@executor.criterion
def says_nothing_found(answer: Any, case: Case) -> None:
    """Puts an empty result into words."""
    empties: list[object] = [None, "", [], {}]
    for outcome in empties:
        expect_output(answer, case, outcome, "Nothing found.")


@executor.criterion
def explains_bad_arguments(answer: Any, case: Case) -> None:
    """Turns bad arguments into a `ToolError` that says what is wrong."""
    spy = Spy(case, "reserve")
    text, word = spy.bad_arguments(case.number)
    case.given(f"reserve({text}), where room is an int and hours is at most 8")
    expect_tool_error(case, executed(answer, case, [spy], spy.name, text), [word])


@executor.criterion
def survives_unknown_tool(answer: Any, case: Case) -> None:
    """Turns an unknown tool into a `ToolError` that lists the real ones."""
    names = case.rng.sample(["book_desk", "clean_desk", "lock_door", "order_tea"], 2)
    case.given(f"a call of web_search, when the tools are {names}")
    result = executed(answer, case, [Spy(case, name) for name in names], "web_search", "{}")
    expect_tool_error(case, result, names)


@executor.criterion
def survives_raising_tool(answer: Any, case: Case) -> None:
    """Returns whatever a tool raises as the `error`, unchanged."""
    error = [ConnectionError("down"), ToolError("It is taken."), KeyError("price")][case.number]
    spy = Spy(case, outcome=error)
    case.given(f"the tool exists, and raises {error!r}")
    result = executed(answer, case, [spy], spy.name, '{"room": 1}')
    case.expect(result.error, error, "`error` should be the very exception that the tool raised.")
