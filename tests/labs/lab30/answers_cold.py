"""Answers to lab 30 that were written from the learner notebook alone."""

from math import sqrt
from statistics import mean, variance

from agentlab.workshop.authoring.samples import right, wrong


@right("traced_chat")
def sets_attributes_one_by_one(tracer, model, messages, **options):
    with tracer.start_as_current_span(f"chat {model.name}") as span:
        span.set_attribute("gen_ai.operation.name", "chat")
        span.set_attribute("gen_ai.request.model", model.name)
        try:
            reply = model.chat(messages, **options)
        except Exception as error:
            span.set_attribute("error.type", type(error).__name__)
            raise
        span.set_attribute("gen_ai.usage.input_tokens", reply.usage.input_tokens)
        span.set_attribute("gen_ai.usage.output_tokens", reply.usage.output_tokens)
        return reply


@wrong("traced_chat", fails="records_failure")
def records_the_class_itself(tracer, model, messages, **options):
    known = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model.name}
    with tracer.start_as_current_span("chat " + model.name, attributes=known) as span:
        try:
            reply = model.chat(messages, **options)
        except Exception as error:
            span.set_attribute("error.type", str(type(error)))
            raise
        span.set_attribute("gen_ai.usage.input_tokens", reply.usage.input_tokens)
        span.set_attribute("gen_ai.usage.output_tokens", reply.usage.output_tokens)
    return reply


@right("route_problems")
def looks_back_from_each_call(spans, route):
    calls = [s for s in spans if s.attributes.get("gen_ai.operation.name") == "execute_tool"]
    found, done = set(), []
    for call in sorted(calls, key=lambda s: s.start):
        name = call.attributes["gen_ai.tool.name"]
        key = (name, call.attributes["gen_ai.tool.call.arguments"])
        if name not in route:
            found.add(f"unexpected {name}")
        elif set(route[: route.index(name)]) - {n for n, _ in done}:
            found.add(f"early {name}")
        if key in done:
            found.add(f"repeated {name}")
        if call.error is None:
            done.append(key)
    return found | {f"missing {t}" for t in route if t not in dict(done)}


@wrong("route_problems", fails="finds_early")
def looks_only_at_the_tool_just_before(spans, route):
    calls = [s for s in spans if s.attributes.get("gen_ai.operation.name") == "execute_tool"]
    found, done = set(), []
    for call in sorted(calls, key=lambda s: s.start):
        name = call.attributes["gen_ai.tool.name"]
        key = (name, call.attributes["gen_ai.tool.call.arguments"])
        if name not in route:
            found.add(f"unexpected {name}")
        elif name != route[0] and route[route.index(name) - 1] not in dict(done):
            found.add(f"early {name}")
        if key in done:
            found.add(f"repeated {name}")
        if call.error is None:
            done.append(key)
    return found | {f"missing {t}" for t in route if t not in dict(done)}


@right("score_run")
def one_case_for_both_metrics(run, judge, async_mode=False):
    from deepeval.metrics import GEval, ToolCorrectnessMetric
    from deepeval.test_case import LLMTestCase, SingleTurnParams, ToolCall, ToolCallParams

    case = LLMTestCase(
        input=run.errand.question,
        actual_output=run.answer,
        expected_output=run.errand.expected_answer,
        tools_called=[ToolCall(name=n, input_parameters=a) for n, a in run.calls],
        expected_tools=[ToolCall(name=n, input_parameters=a) for n, a in run.errand.expected_calls],
    )
    shown = [SingleTurnParams.ACTUAL_OUTPUT, SingleTurnParams.EXPECTED_OUTPUT]
    answer = GEval(name="same", criteria="Same facts?", evaluation_params=shown, model=judge)
    tools = ToolCorrectnessMetric(
        model=judge,
        async_mode=async_mode,
        should_consider_ordering=True,
        evaluation_params=[ToolCallParams.INPUT_PARAMETERS],
    )
    return {
        "answer": answer.measure(case, _show_indicator=False),
        "tools": tools.measure(case, _show_indicator=False),
    }


@wrong("score_run", fails="counts_tools")
def leaves_async_mode_on(run, judge):
    return one_case_for_both_metrics(run, judge, async_mode=True)


@right("regressions")
def gate_as_a_comprehension(old, new):
    def worse(a, b):
        return len(b) < 2 or mean(a) - mean(b) > 2 * sqrt(
            variance(a) / len(a) + variance(b) / len(b)
        )

    return sorted(name for name in old if worse(old[name], new.get(name, [])))


@wrong("regressions", fails="blocks_a_real_drop")
def blocks_a_rise_too(old, new):
    def worse(a, b):
        return len(b) < 2 or abs(mean(a) - mean(b)) > 2 * sqrt(
            variance(a) / len(a) + variance(b) / len(b)
        )

    return [name for name in old if worse(old[name], new.get(name, []))]
