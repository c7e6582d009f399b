import inspect
import itertools
import json
from collections import Counter

from agentlab.core import ToolError, ToolSpec, tool_result, user
from agentlab.course.lab03.parts import registry as course
from agentlab.course.lab03.parts.library import GaveUp, Result
from agentlab.workshop.authoring.samples import right, wrong


@right("registry")
class TwoDicts:
    def __init__(self):
        self.functions, self.schemas = {}, {}

    def add(self, function, schema):
        if self.functions.setdefault(function.__name__, function) is not function:
            raise ValueError("taken")
        self.schemas[function.__name__] = schema

    def specs(self):
        return [
            ToolSpec(name, inspect.getdoc(self.functions[name]), schema.model_json_schema())
            for name, schema in self.schemas.items()
        ]

    def run(self, name, arguments):
        values = self.schemas[name].model_validate_json(arguments).model_dump()
        return self.functions[name](**values)


@wrong("registry", fails="runs_the_tool")
class PassesRawArguments(TwoDicts):
    def run(self, name, arguments):
        self.schemas[name].model_validate_json(arguments)
        return self.functions[name](**json.loads(arguments))


@wrong("registry", fails="runs_the_tool")
class CatchesToolErrors(TwoDicts):
    def run(self, name, arguments):
        try:
            return super().run(name, arguments)
        except KeyError:
            raise KeyError(f"There is no tool {name}.") from None


@wrong("registry", fails="validates_first")
class NeverValidates(TwoDicts):
    def run(self, name, arguments):
        return self.functions[name](**json.loads(arguments))


@wrong("registry", fails="keeps_names_straight")
class Overwrites(TwoDicts):
    def add(self, function, schema):
        self.functions[function.__name__], self.schemas[function.__name__] = function, schema


@wrong("registry", fails="describes_tools")
class SharesItsTools(Overwrites):
    functions, schemas = {}, {}  # the mistake

    def __init__(self):
        pass


@wrong("registry", fails="describes_tools")
class InheritsTheAnswer(course.Registry):
    pass


@wrong("registry", fails="describes_tools", hard_coded=True)
class AlwaysTheLibrary(TwoDicts):
    def specs(self):
        return [ToolSpec("renew_loan", "Renew a loan for some weeks.", {})]


@right("execute")
def sorts_errors_afterwards(registry, call):
    from pydantic import ValidationError

    try:
        value = registry.run(call.name, call.arguments)
    except Exception as error:
        known = {spec.name for spec in registry.specs()}
        if call.name not in known:
            return Result(error=ToolError("Try " + " or ".join(known)))
        return Result(error=ToolError(str(error)) if isinstance(error, ValidationError) else error)
    is_empty = value is None or (isinstance(value, str | list | dict) and len(value) == 0)
    return Result(output="Nothing found." if is_empty else f"{value}")


@wrong("execute", fails="survives_unknown_tool")
def only_validates(registry, call):
    try:
        return Result(str(registry.run(call.name, call.arguments)))
    except ValueError as error:
        return Result(error=ToolError(str(error)))


@wrong("execute", fails="survives_raising_tool")
def blames_every_key_error(registry, call):
    result = sorts_errors_afterwards(registry, call)
    return Result(error=ToolError("No such tool")) if type(result.error) is KeyError else result


@wrong("execute", fails="survives_raising_tool")
def blames_every_value_error(registry, call):
    result = sorts_errors_afterwards(registry, call)
    is_value_error = isinstance(result.error, ValueError)
    return Result(error=ToolError(str(result.error))) if is_value_error else result


@wrong("execute", fails="explains_bad_arguments")
def only_quotes_the_arguments(registry, call):
    result = sorts_errors_afterwards(registry, call)
    is_invalid = "validation error" in result.text
    return Result(error=ToolError(f"Not valid JSON: {call.arguments}")) if is_invalid else result


@wrong("execute", fails="explains_bad_arguments")
def says_invalid_input(registry, call):
    result = sorts_errors_afterwards(registry, call)
    return Result(error=ToolError("Invalid input")) if result.error else result


@wrong("execute", fails="returns_output")
def swallows_zero(registry, call):
    return Result(str(registry.run(call.name, call.arguments) or "Nothing found."))


@wrong("execute", fails="says_nothing_found")
def sends_empty_brackets(registry, call):
    return only_validates(registry, call)


@wrong("execute", fails="survives_unknown_tool", hard_coded=True)
def lists_the_library_tools(registry, call):
    return Result(error=ToolError("Use find_book, renew_loan or waive_fine."))


def counting_down(run, left, default=0, refund=False):
    def guarded(call):
        if left.setdefault(call.name, default) < 1:
            return Result(error=ToolError(f"No {call.name} for you."))
        result = run(call)
        left[call.name] -= not (refund and result.error)
        return result

    return guarded


@right("with_limits")
def counts_down_a_copy(run, caps):
    return counting_down(run, dict(caps))


@wrong("with_limits", fails="starts_afresh")
def counts_down_in_caps(run, caps):
    return counting_down(run, caps)


LEFT = {}


@wrong("with_limits", fails="starts_afresh")
def resets_a_shared_count(run, caps):
    LEFT.clear()
    LEFT.update(caps)
    return counting_down(run, LEFT)


@wrong("with_limits", fails="allows_listed_tools")
def takes_no_caps_for_no_limits(run, caps):
    return counting_down(run, dict(caps)) if caps else run


@wrong("with_limits", fails="allows_listed_tools")
def leaves_unlisted_tools_free(run, caps):
    return counting_down(run, dict(caps), default=99)


@wrong("with_limits", fails="counts_failures")
def counts_only_successes(run, caps):
    return counting_down(run, dict(caps), refund=True)


@wrong("with_limits", fails="caps_each_tool")
def allows_one_too_many(run, caps):
    return counting_down(run, Counter(caps) + Counter(list(caps)))


@wrong("with_limits", fails="caps_each_tool", hard_coded=True)
def always_the_example(run, caps):
    return counting_down(run, {"find_book": 5, "renew_loan": 1})


def loop(model, specs, request, run, max_attempts, max_steps, flaw=None):
    messages, errors = [user(request)], []
    for step in itertools.count():
        if step == max_steps:
            raise GaveUp("out of steps")
        said = model.chat(messages, tools=specs).message
        if not said.tool_calls:
            return said.content
        results = []
        for result in map(run, said.tool_calls):
            results.append(result)
            errors = [*errors, result.error] if result.error else errors * (flaw == "bears grudges")
            is_fatal = errors and not isinstance(errors[-1], ToolError) and flaw != "retries all"
            is_last = len(results) == len(said.tool_calls) or flaw != "counts after the reply"
            if is_fatal or (len(errors) >= max_attempts and is_last):
                raise GaveUp("failed" if flaw == "gives no cause" else f"failed: {errors[-1]}")
        if not (errors and flaw == "starts again"):
            messages += [said, *map(tool_result, said.tool_calls, [r.text for r in results])]
    return None


@right("serve")
def keeps_the_errors(*given, max_attempts=3, max_steps=10):
    return loop(*given, max_attempts, max_steps)


@wrong("serve", fails="serves_a_request")
def offers_no_tools(model, specs, request, run, **limits):
    return model.ask(request)


@wrong("serve", fails="feeds_errors_back")
def retries_in_silence(*given, max_attempts=3, max_steps=10):
    return loop(*given, max_attempts, max_steps, "starts again")


@wrong("serve", fails="stops_at_a_fatal_error")
def retries_an_outage(*given, max_attempts=3, max_steps=10):
    return loop(*given, max_attempts, max_steps, "retries all")


@wrong("serve", fails="stops_at_a_fatal_error")
def gives_no_cause(*given, max_attempts=3, max_steps=10):
    return loop(*given, max_attempts, max_steps, "gives no cause")


@wrong("serve", fails="forgives_after_success")
def never_resets(*given, max_attempts=3, max_steps=10):
    return loop(*given, max_attempts, max_steps, "bears grudges")


@wrong("serve", fails="stops_at_three")
def makes_four_attempts(*given, max_attempts=3, max_steps=10):
    return loop(*given, max_attempts + 1, max_steps)


@wrong("serve", fails="stops_at_three")
def counts_after_the_whole_reply(*given, max_attempts=3, max_steps=10):
    return loop(*given, max_attempts, max_steps, "counts after the reply")


@wrong("serve", fails="keeps_the_step_cap")
def has_no_step_cap(*given, max_attempts=3, max_steps=10):
    return loop(*given, max_attempts, None)


@wrong("serve", fails="stops_at_three", hard_coded=True)
def always_three_attempts(*given, max_attempts=3, max_steps=10):
    return loop(*given, 3, max_steps)
