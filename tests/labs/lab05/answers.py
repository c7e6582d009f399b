import operator
from functools import reduce

from agentlab.builds.types import Report
from agentlab.course.shared.contracts import small_runtime
from agentlab.course.shared.contracts.flow import Flow, follow
from agentlab.graph import END, START, StepLimitError
from agentlab.workshop.authoring.samples import right, wrong


@right("merge")
def by_unions(state, update, reducers):
    both = state.keys() & update.keys() & reducers.keys()
    return state | update | {key: reducers[key](state[key], update[key]) for key in both}


@wrong("merge", fails="applies_reducers")
def always_replaces(state, update, reducers):
    return state | update


@wrong("merge", fails="applies_reducers")
def new_before_old(state, update, reducers):
    return by_unions(update, state, reducers) if reducers else state | update


@wrong("merge", fails="applies_reducers")
def takes_zero_for_nothing(state, update, reducers):
    return by_unions({key: value for key, value in state.items() if value}, update, reducers)


@wrong("merge", fails="replaces_and_keeps")
def skips_none(state, update, reducers):
    return by_unions(state, {k: v for k, v in update.items() if v is not None}, reducers)


@wrong("merge", fails="copes_with_absent_keys")
def starts_from_a_list(state, update, reducers):
    return state | {
        key: reducers[key](state.get(key, []), new) if key in reducers else new
        for key, new in update.items()
    }


@wrong("merge", fails="leaves_the_old_state")
def in_place(state, update, reducers):
    state.update(by_unions(state, update, reducers))
    return state


@wrong("merge", fails="replaces_and_keeps")
def calls_the_course_merge(state, update, reducers):
    return small_runtime.merge(state, update, reducers)


@wrong("merge", fails="applies_reducers", hard_coded=True)
def only_adds_notes(state, update, reducers):
    return by_unions(state, update, {"notes": operator.add})


@wrong("merge", fails="applies_reducers")
def takes_none_for_nothing(state, update, reducers):
    return by_unions(state, update, {k: f for k, f in reducers.items() if state.get(k) is not None})


@wrong("merge", fails="applies_reducers")
def reduces_only_truthy_updates(state, update, reducers):
    return by_unions(state, update, {k: f for k, f in reducers.items() if update.get(k)})


@right("run")
def recursive(flow, state, merge, max_steps=100, last=START):
    name = follow(flow, last, state)
    if name == END:
        return state, []
    if not max_steps:
        raise StepLimitError
    update = flow.nodes[name](dict(state))
    state, rest = recursive(flow, merge(state, update, flow.reducers), merge, max_steps - 1, name)
    return state, [(name, update), *rest]


def walk(flow, state, merge, max_steps, flaw=None):
    history = []
    name = flow.edges[START] if flaw == "plain start" else follow(flow, START, state)
    while name != END and len(history) < max_steps:
        update = flow.nodes[name](history[-1][1] if history and flaw == "pipes" else state)
        old, state = state, merge(state, update, flow.reducers)
        if update or flaw != "skips empty":
            history.append((name, state if flaw == "logs states" else update))
        name = follow(flow, name, {"stale edge": old, "edge on update": update}.get(flaw, state))
    if name != END and flaw != "quiet":
        raise StepLimitError
    return state, history


@wrong("run", fails="follows_conditional_edges")
def chooses_before_merging(*args, max_steps=100):
    return walk(*args, max_steps, "stale edge")


@wrong("run", fails="follows_conditional_edges")
def start_is_always_a_name(*args, max_steps=100):
    return walk(*args, max_steps, "plain start")


@wrong("run", fails="keeps_history")
def logs_states(*args, max_steps=100):
    return walk(*args, max_steps, "logs states")


@wrong("run", fails="uses_given_merge")
def brings_its_own_merge(flow, state, merge, max_steps=100):
    return walk(flow, state, by_unions, max_steps)


@wrong("run", fails="allows_every_step")
def one_step_short(*args, max_steps=100):
    return walk(*args, max_steps - 1)


@wrong("run", fails="stops_at_the_limit")
def one_step_over(*args, max_steps=100):
    return walk(*args, max_steps + 1)


@wrong("run", fails="stops_at_the_limit")
def calls_the_limit_success(*args, max_steps=100):
    return walk(*args, max_steps, "quiet")


@wrong("run", fails="follows_edges", hard_coded=True)
def in_the_order_listed(flow, state, merge, max_steps=100):
    names = list(flow.nodes)
    edges = dict(zip([START, *names], [*names, END], strict=True))
    return walk(Flow(flow.nodes, edges, flow.reducers), state, merge, max_steps)


@wrong("run", fails="follows_conditional_edges")
def gives_the_edge_the_update(*args, max_steps=100):
    return walk(*args, max_steps, "edge on update")


@wrong("run", fails="follows_edges")
def gives_a_node_the_last_update(*args, max_steps=100):
    return walk(*args, max_steps, "pipes")


@wrong("run", fails="keeps_history")
def leaves_out_empty_updates(*args, max_steps=100):
    return walk(*args, max_steps, "skips empty")


@wrong("run", fails="follows_edges")
def hides_a_failed_node(flow, state, merge, max_steps=100):
    try:
        return walk(flow, state, merge, max_steps)
    except StepLimitError:
        raise
    except Exception:
        return state, []


@right("review_flow")
def with_more_nodes(planner, executor, critic, max_retries=1):
    def execute(s):
        return {
            "comparison": executor.review(s["items"][s["cursor"]], s["contract"], s["feedback"])
        }

    def report(s):
        approved = [r.comparison for r in s["done"] if r.verdict == "approve"]
        return {"report": Report(approved, [r for r in s["done"] if r.verdict == "reject"])}

    def is_settled(s):
        return s["result"].verdict == "approve" or s["left"] == 0

    nodes = {
        "plan": lambda s: {"items": planner.decompose(s["contract"]), "cursor": -1, "done": []},
        "next": lambda s: {"cursor": s["cursor"] + 1, "left": max_retries, "feedback": None},
        "execute": execute,
        "judge": lambda s: {"result": critic.evaluate(s["comparison"], s["contract"])},
        "retry": lambda s: {"left": s["left"] - 1, "feedback": s["result"].reason},
        "file": lambda s: {"done": [*s["done"], s["result"]]},
        "report": report,
    }
    edges = {
        START: "plan",
        "plan": "next",
        "next": lambda s: "execute" if s["items"][s["cursor"] :] else "report",
        "execute": "judge",
        "judge": lambda s: "file" if is_settled(s) else "retry",
        "retry": "execute",
        "file": "next",
        "report": END,
    }
    return Flow(nodes, edges)


def altered(team, max_retries, edges=None, **nodes):
    flow = with_more_nodes(*team, max_retries)
    return Flow(flow.nodes | nodes, flow.edges | (edges or {}))


@wrong("review_flow", fails="reports_on_every_item")
def no_synthesis(*team, max_retries=1):
    return altered(team, max_retries, report=lambda s: {})


@wrong("review_flow", fails="reports_on_every_item")
def no_cursor(*team, max_retries=1):
    return altered(team, max_retries, {"file": "report"})


@wrong("review_flow", fails="reports_on_every_item")
def misspells_a_node(*team, max_retries=1):
    return altered(team, max_retries, {"execute": "critic"})


@wrong("review_flow", fails="escalates")
def never_counts(*team, max_retries=1):
    return altered(team, max_retries, retry=lambda s: {"feedback": s["result"].reason})


@wrong("review_flow", fails="retries_each_item")
def counts_in_place(*team, max_retries=1):
    def retry(s):
        s["left"] -= 1
        return {"feedback": s["result"].reason}

    return altered(team, max_retries, retry=retry)


def never_resetting(key, team, max_retries):
    def advance(s):
        fresh = {"cursor": s["cursor"] + 1, "left": max_retries, "feedback": None}
        return fresh | {key: s.get(key, fresh[key])}

    return altered(team, max_retries, next=advance)


@wrong("review_flow", fails="retries_each_item")
def one_count_for_all_items(*team, max_retries=1):
    return never_resetting("left", team, max_retries)


@wrong("review_flow", fails="escalates", hard_coded=True)
def always_one_retry(*team, max_retries=1):
    return with_more_nodes(*team, 1)


@wrong("review_flow", fails="reports_on_nothing")
def assumes_a_first_item(*team, max_retries=1):
    def choose(s):
        return "report" if 0 < len(s["items"]) == s["cursor"] else "execute"

    return altered(team, max_retries, {"next": choose})


@wrong("review_flow", fails="loops_by_edges")
def one_big_node(*team, max_retries=1):
    def everything(s):
        return {"report": walk(with_more_nodes(*team, max_retries), s, by_unions, 99)[0]["report"]}

    return Flow({"execute": everything}, {START: "execute", "execute": END})


@wrong("review_flow", fails="keeps_progress_in_state")
def keeps_results_outside(*team, max_retries=1):
    done, report = [], with_more_nodes(*team).nodes["report"]
    return altered(
        team,
        max_retries,
        file=lambda s: done.append(s["result"]) or {},
        report=lambda s: report({"done": done}),
    )


@wrong("review_flow", fails="execute_can_be_replaced")
def execute_does_more(*team, max_retries=1):
    execute = with_more_nodes(*team).nodes["execute"]
    return altered(team, max_retries, execute=lambda s: execute(s) | {"feedback": None})


@wrong("review_flow", fails="escalates")
def clears_feedback_only_on_approval(*team, max_retries=1):
    def advance(s):
        is_escalated = "result" in s and s["result"].verdict == "reject"
        feedback = s["feedback"] if is_escalated else None
        return {"cursor": s["cursor"] + 1, "left": max_retries, "feedback": feedback}

    return altered(team, max_retries, next=advance)


@wrong("review_flow", fails="escalates")
def keeps_only_the_last_escalation(*team, max_retries=1):
    def file(s):
        is_approved = s["result"].verdict == "approve"
        return {
            "done": [r for r in s["done"] if is_approved or r.verdict == "approve"] + [s["result"]]
        }

    return altered(team, max_retries, file=file)


@right("as_node")
def filters_first(flow, outputs, run, merge):
    def add(written, step):
        return merge(written, {k: step[1][k] for k in outputs if k in step[1]}, flow.reducers)

    return lambda state: reduce(add, run(flow, state, merge=merge)[1], {})


@wrong("as_node", fails="hides_private_keys")
def returns_the_last_state(flow, outputs, run, merge):
    return lambda state: run(flow, state, merge)[0]


@wrong("as_node", fails="hands_up_only_news")
def picks_from_the_last_state(flow, outputs, run, merge):
    return lambda state: {k: v for k, v in run(flow, state, merge)[0].items() if k in outputs}


@wrong("as_node", fails="runs_the_flow")
def forgets_the_reducers(flow, outputs, run, merge):
    return filters_first(flow, outputs, run, lambda old, new, reducers: old | new)


@wrong("as_node", fails="starts_afresh")
def collects_across_calls(flow, outputs, run, merge):
    written = {}

    def node(state):
        update = filters_first(flow, outputs, run, merge)(state)
        written.update(merge(written, update, flow.reducers))
        return dict(written)

    return node


@wrong("as_node", fails="runs_the_flow", hard_coded=True)
def only_the_comparison(flow, outputs, run, merge):
    return filters_first(flow, ["comparison"], run, merge)


@wrong("as_node", fails="hides_private_keys")
def drops_falsy_outputs(*args):
    return lambda state: {key: value for key, value in filters_first(*args)(state).items() if value}


@wrong("as_node", fails="runs_the_flow")
def gives_the_flow_only_its_outputs(flow, outputs, run, merge):
    node = filters_first(flow, outputs, run, merge)
    return lambda state: node({key: state[key] for key in ("n", *outputs) if key in state})


@wrong("as_node", fails="runs_the_flow")
def adds_whatever_the_reducer(flow, outputs, run, merge):
    adding = Flow(flow.nodes, flow.edges, dict.fromkeys(flow.reducers, operator.add))
    return filters_first(adding, outputs, run, merge)
