import statistics
from functools import partial

from deepeval.metrics import GEval, ToolCorrectnessMetric
from deepeval.test_case import LLMTestCase, SingleTurnParams, ToolCall, ToolCallParams
from opentelemetry.trace import StatusCode, use_span

from agentlab.workshop.authoring.samples import right, wrong


def flawed(exercise, function, **flaws):
    """Register `function` with each flaw, and the criterion that must catch it."""
    for flaw, criterion in flaws.items():
        answer = partial(function, flaw=flaw)
        answer.__name__, answer.__module__ = flaw, __name__
        wrong(exercise, fails=criterion, hard_coded=flaw.startswith("always"))(answer)


@right("traced_chat")
def ends_the_span_itself(tracer, model, messages, flaw=None, **options):
    name = "mock-campsite-clerk" if flaw == "always_the_clerk" else model.name
    if flaw == "calls_first":
        model.chat(messages)
    span = tracer.start_span("chat " + name)
    span.set_attributes({"gen_ai.operation.name": "chat", "gen_ai.request.model": name})
    try:
        if flaw == "never_current":
            reply = model.chat(messages, **options)
        else:
            with use_span(span, record_exception=False, set_status_on_exception=False):
                reply = model.chat(messages, **({} if flaw == "drops_options" else options))
        span.set_attribute("gen_ai.usage.input_tokens", reply.usage.input_tokens)
        span.set_attribute("gen_ai.usage.output_tokens", reply.usage.output_tokens)
        if flaw == "reads_the_meter":
            span.set_attribute("gen_ai.usage.input_tokens", model.meter.total.input_tokens)
        if flaw == "logs_a_preview":
            span.set_attribute("preview", messages[-1].content[:20])
        if flaw == "logs_the_reply":
            span.add_event("reply", {"text": reply.text})
        return reply
    except Exception as error:
        span.set_attribute("error.type", error.__class__.__name__)
        if flaw == "logs_the_failed_prompt":
            span.set_attribute("prompt", str(messages))
        if flaw != "looks_successful":
            span.set_status(StatusCode.ERROR)
        if flaw != "swallows":
            raise
    finally:
        span.end()


flawed(
    "traced_chat",
    ends_the_span_itself,
    always_the_clerk="follows_conventions",
    calls_first="makes_the_call",
    drops_options="makes_the_call",
    never_current="covers_the_call",
    reads_the_meter="follows_conventions",
    logs_the_reply="keeps_text_out",
    logs_a_preview="keeps_text_out",
    logs_the_failed_prompt="keeps_text_out",
    looks_successful="records_failure",
    swallows="records_failure",
)


@right("route_problems")
def looks_back(spans, route, flaw=None):
    if flaw == "always_the_campsite":
        route = ["find_booking", "check_day", "move_booking"]
    if flaw != "trusts_arrival":
        spans = sorted(spans, key=lambda span: span.end if flaw == "sorts_by_end" else span.start)
    calls = [
        (
            span.attributes["gen_ai.tool.name"],
            flaw == "ignores_arguments" or span.attributes["gen_ai.tool.call.arguments"],
            flaw == "ignores_errors" or span.error in (None, flaw == "empty_error_is_none" and ""),
        )
        for span in spans
        if span.name.startswith("execute_tool")
    ]
    found = {f"missing {t}" for t in route if not any(n == t and ok for n, _, ok in calls)}
    for index, (name, arguments, succeeded) in enumerate(calls):
        if flaw == "skips_failed_calls" and not succeeded:
            continue
        if (name, arguments, True) in calls[:index]:
            found.add(f"repeated {name}")
            if flaw == "one_problem_for_each_tool":
                found.discard(f"early {name}")
                continue
        if name in route:
            needed = route[: route.index(name)][-1 if flaw == "one_step_back" else 0 :]
            if set(needed) - {n for n, _, ok in calls[:index] if ok}:
                found.add(f"early {name}")
        elif flaw != "allows_anything":
            found.add(f"unexpected {name}")
    return found


flawed(
    "route_problems",
    looks_back,
    always_the_campsite="finds_missing",
    ignores_errors="finds_missing",
    ignores_arguments="finds_repeats",
    one_step_back="finds_early",
    allows_anything="finds_unexpected",
    trusts_arrival="goes_by_start",
    sorts_by_end="goes_by_start",
    empty_error_is_none="finds_missing",
    skips_failed_calls="finds_early",
    one_problem_for_each_tool="finds_repeats",
)


@right("score_run")
def with_criteria_and_async_mode(run, judge, flaw=None):
    def listed(calls):
        calls = dict(calls).items() if flaw == "one_call_for_each_tool" else calls
        return [ToolCall(name=call[0], input_parameters=call[1]) for call in calls]

    fixed = "Booking B-104 is moved to 12 July." if flaw == "always_the_free_day" else None
    case = LLMTestCase(
        input=run.errand.question,
        actual_output=run.answer,
        expected_output=fixed or run.errand.expected_answer,
        tools_called=listed(run.calls),
        expected_tools=listed(run.errand.expected_calls),
    )
    shown = [SingleTurnParams.EXPECTED_OUTPUT, SingleTurnParams.ACTUAL_OUTPUT]
    words = GEval("same", shown, criteria="Do they agree?", model=judge, async_mode=not flaw)
    tools = ToolCorrectnessMetric(
        model=judge,
        async_mode=not flaw,
        should_exact_match=flaw == "all_or_nothing",
        should_consider_ordering=flaw != "any_order",
        evaluation_params=[] if flaw == "any_arguments" else [ToolCallParams.INPUT_PARAMETERS],
    )
    for metric in (words, tools):
        metric.measure(case, _show_indicator=flaw == "shows_progress" and metric is tools)
    return {"tools": tools.score, "answer": words.score}


flawed(
    "score_run",
    with_criteria_and_async_mode,
    always_the_free_day="asks_the_judge",
    all_or_nothing="counts_tools",
    one_call_for_each_tool="counts_tools",
    shows_progress="shows_no_progress_bar",
    any_order="minds_order",
    any_arguments="minds_arguments",
)


@right("regressions")
def by_squares(old, new, flaw=None):
    def is_worse(before, after):
        if len(after) < 2:
            return flaw != "skips_the_unmeasured"
        drop = statistics.fmean(before) - statistics.fmean(after)
        size = (lambda _: 30) if flaw == "always_thirty_trials" else len
        deviation = statistics.pstdev if flaw == "population_variance" else statistics.stdev
        spread = sum(deviation(x) ** 2 / size(x) for x in (before, after))
        if flaw == "blocks_a_tie":
            return drop >= 2 * spread**0.5
        if flaw == "any_drop":
            return drop > 0
        return (drop > 0 or flaw == "any_change") and drop**2 > 4 * spread

    worse = [name for name in sorted(old) if is_worse(old[name], new.get(name, ()))]
    if flaw == "blocks_new_names":
        worse += new.keys() - old.keys()
    return worse[:1] if flaw == "stops_at_the_first" else worse


flawed(
    "regressions",
    by_squares,
    always_thirty_trials="uses_the_trials",
    any_drop="allows_noise",
    population_variance="allows_noise",
    stops_at_the_first="blocks_a_real_drop",
    blocks_new_names="blocks_without_evidence",
    any_change="blocks_a_real_drop",
    blocks_a_tie="copes_with_no_noise",
    skips_the_unmeasured="blocks_without_evidence",
)
