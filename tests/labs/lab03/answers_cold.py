"""Answers written from the learner notebook alone."""

import json

from pydantic import ValidationError

from agentlab.core import ToolError, ToolSpec, tool_result, user
from agentlab.course.lab03.parts.library import GaveUp, Result
from agentlab.workshop.authoring.samples import right, wrong


@right("registry")
class Dumps:
    def __init__(self):
        self.tools = {}

    def add(self, function, schema):
        if function.__name__ in self.tools:
            raise ValueError("taken")
        self.tools[function.__name__] = function, schema

    def specs(self):
        return [ToolSpec(n, f.__doc__, s.model_json_schema()) for n, (f, s) in self.tools.items()]

    def run(self, name, arguments):
        function, schema = self.tools[name]
        return function(**schema.model_validate_json(arguments).model_dump())


@wrong("registry", fails="runs_the_tool")
class UsesTheRawArguments(Dumps):
    def run(self, name, arguments):
        function, schema = self.tools[name]
        schema.model_validate_json(arguments)
        return function(**json.loads(arguments))


@wrong("registry", fails="validates_first")
class ParsesFirst(Dumps):
    def run(self, name, arguments):
        function, schema = self.tools[name]
        return function(**dict(schema(**json.loads(arguments))))


@right("execute")
def looks_up_the_name_first(registry, call):
    names = [spec.name for spec in registry.specs()]
    if call.name not in names:
        return Result(error=ToolError(f"Unknown tool. Choose from {names}"))
    try:
        value = registry.run(call.name, call.arguments)
    except ValidationError as error:
        return Result(error=ToolError(str(error)))
    except Exception as error:
        return Result(error=error)
    return Result("Nothing found." if value in (None, "", [], {}) else str(value))


@wrong("execute", fails="explains_bad_arguments")
def sends_the_rule_without_the_field(registry, call):
    try:
        value = registry.run(call.name, call.arguments)
    except ValidationError as error:
        return Result(error=ToolError(error.errors()[0]["msg"]))
    except Exception as error:
        names = [spec.name for spec in registry.specs()]
        return Result(error=error if call.name in names else ToolError(", ".join(names)))
    return Result("Nothing found." if value in (None, "", [], {}) else str(value))


@wrong("execute", fails="survives_raising_tool")
def takes_any_key_error_for_an_unknown_tool(registry, call):
    result = looks_up_the_name_first(registry, call)
    if isinstance(result.error, KeyError):
        return Result(error=ToolError(str([spec.name for spec in registry.specs()])))
    return result


@right("with_limits")
def counts_down(run, caps):
    left = dict(caps)

    def guarded(call):
        if left.get(call.name, 0) <= 0:
            return Result(error=ToolError(f"{call.name} is not allowed"))
        left[call.name] -= 1
        return run(call)

    return guarded


@wrong("with_limits", fails="allows_listed_tools")
def raises_its_refusal(run, caps):
    used = []

    def guarded(call):
        used.append(call.name)
        if used.count(call.name) > caps.get(call.name, 0):
            raise ToolError(call.name)
        return run(call)

    return guarded


@right("serve")
def counts_each_call(model, specs, request, run, max_attempts=3, max_steps=10):
    messages, failures = [user(request)], 0
    for _ in range(max_steps):
        reply = model.chat(messages, tools=specs)
        if not reply.message.tool_calls:
            return reply.text
        messages.append(reply.message)
        for call in reply.message.tool_calls:
            result = run(call)
            failures = failures + 1 if result.error else 0
            fatal = result.error and not isinstance(result.error, ToolError)
            if fatal or failures == max_attempts:
                raise GaveUp(result.error)
            messages.append(tool_result(call, result.text))
    raise GaveUp("out of steps")


@wrong("serve", fails="stops_at_a_fatal_error")
def runs_every_call_before_it_looks(model, specs, request, run, max_attempts=3, max_steps=10):
    messages, failures = [user(request)], 0
    for _ in range(max_steps):
        reply = model.chat(messages, tools=specs)
        if not reply.message.tool_calls:
            return reply.text
        messages.append(reply.message)
        for call, result in [(call, run(call)) for call in reply.message.tool_calls]:
            failures = failures + 1 if result.error else 0
            fatal = result.error and not isinstance(result.error, ToolError)
            if fatal or failures == max_attempts:
                raise GaveUp(result.text)
            messages.append(tool_result(call, result.text))
    raise GaveUp("out of steps")
