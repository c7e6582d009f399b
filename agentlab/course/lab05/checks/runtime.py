"""Lab 05's checks of the runtime's three pieces. Each is tried with the course's other two."""

import operator
from copy import deepcopy
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.course.shared.contracts import small_runtime
from agentlab.course.shared.contracts.flow import Flow, History, Node, Reducers, State, Update
from agentlab.graph import END, START, StepLimitError

WORDS = ["audit", "cap", "fees", "law", "notice", "renewal", "term", "warranty"]
NOTES: Reducers = {"notes": operator.add}
TITLE = {"title": "Hosting"}  # no update has this key, so only a whole state does

merging = Exercise("merge", off_limits=(f"{small_runtime.__name__}.merge",))


def expect_merged(
    answer: Any, case: Case, state: State, update: Update, reducers: Reducers, expected: State
) -> Any:
    names = ", ".join(f"{key!r}: {reducer.__name__}" for key, reducer in reducers.items())
    case.given(f"merge({state}, {update}, {{{names}}})")
    merged = case.call(answer, state, update, reducers)
    case.expect_type(merged, dict)
    case.expect(merged, expected, "The new state differs.")
    return merged


@merging.criterion(old=[["x"], 7, "Too short.", {"x": 1}], new=[["y"], 0, None, {"y": 2}])
def replaces_and_keeps(answer: Any, case: Case, old: object, new: object) -> None:
    """Sets the keys that the update names, and keeps the rest."""
    kept, changed, added = case.rng.sample(WORDS, 3)
    state, update = {kept: case.pick(1, None), changed: old}, {changed: new, added: 2}
    expect_merged(answer, case, state, update, {}, state | update)


def pair(old: object, new: object) -> list[object]:
    return [old, new]


@merging.criterion(
    reducer=[operator.add, max, min, max, pair, pair],
    old=[["x"], 7, 0, 7, None, "x"],
    new=[["y"], 1, 7, 0, "x", None],
)
def applies_reducers(answer: Any, case: Case, reducer: Any, old: object, new: object) -> None:
    """Combines old and new with the key's own reducer, in that order."""
    key, a, b = case.rng.sample(WORDS, 3)
    state, update = {key: old, "cursor": 1, "notes": [a]}, {key: new, "cursor": 2, "notes": [b]}
    expected = {key: reducer(old, new), "cursor": 2, "notes": [a, b]}
    expect_merged(answer, case, state, update, {key: reducer, **NOTES}, expected)


@merging.criterion(
    state=[{}, {"notes": ["x"]}, {"lowest": 4}], update=[{"notes": ["y"]}, {"lowest": 7}, {}]
)
def copes_with_absent_keys(answer: Any, case: Case, state: State, update: Update) -> None:
    """Uses no reducer where there is no old value, or no new one."""
    expect_merged(answer, case, state, update, {**NOTES, "lowest": min}, state | update)


@merging.criterion
def leaves_the_old_state(answer: Any, case: Case) -> None:
    """Returns a new state, and leaves the old one as it was."""
    a, b = case.rng.sample(WORDS, 2)
    state = {"notes": [a], "cursor": 1}
    update: Update = case.pick({"notes": [b], "cursor": 2}, {"notes": [b]}, {})
    reducers = case.pick(NOTES, {})
    expected = small_runtime.merge(state, update, reducers)
    merged = expect_merged(answer, case, state, update, reducers, expected)
    case.expect_unchanged()
    case.require(merged is not state, "It returned the dict that it was given. Return a new one.")


running = Exercise("run", off_limits=(f"{small_runtime.__name__}.run", "agentlab.graph"))


def expect_whole_state(case: Case, who: str, state: State) -> None:
    case.expect_type(state, dict, f"What {who} was given")
    message = f"Give {who} the whole state. It was given {show(state)}."
    case.require("n" in state and "title" in state, message)


def counter(case: Case, name: str) -> Node:
    """A node that adds 1 to n, and its own name to the notes."""

    def node(state: State) -> Update:
        case.fuse.count()
        expect_whole_state(case, f"node {name!r}", state)
        case.trace.add("node", name, content=f"ran with n={state['n']}")
        return {"n": state["n"] + 1, "notes": [name]}

    return node


def chain(case: Case, length: int) -> tuple[Flow, list[str]]:
    """Counters in a row. The dicts list them backwards, so only the edges give the order."""
    names = case.rng.sample(WORDS, length)
    edges = reversed(list(zip([START, *names], [*names, END], strict=True)))
    case.given(" → ".join([START, *names, END]) + "; each node adds 1 to n and its name to notes")
    return Flow({name: counter(case, name) for name in names[::-1]}, dict(edges), NOTES), names


def loop(case: Case, goal: int) -> tuple[Flow, list[str]]:
    """One counter that runs until n reaches the goal."""
    name = case.rng.choice(WORDS)

    def again(state: State) -> str:
        expect_whole_state(case, "a conditional edge", state)
        return name if state["n"] < goal else END

    case.given(
        f"node {name!r} adds 1 to n; the conditional edges from START and from {name!r} "
        f"choose {name!r} while n < {goal}, and then END"
    )
    return Flow({name: counter(case, name)}, {START: again, name: again}, NOTES), [name] * goal


def returning(case: Case, updates: list[Update], reducers: Reducers) -> Flow:
    """Nodes in a row, named a, b, c and so on. Each returns one of the updates."""
    nodes = dict(zip("abcdef", [case.spy("node", returns=u) for u in updates], strict=False))
    case.trace.clear()  # an earlier flow's steps do not belong in this one's failure
    case.given(f"{' → '.join([START, *nodes, END])}; the nodes return {updates}")
    return Flow({**nodes}, dict(zip([START, *nodes], [*nodes, END], strict=True)), reducers)


def first_state() -> State:
    return {"n": 0, "notes": [], **TITLE}


def run_from_zero(
    answer: Any, case: Case, flow: Flow, merge: Any = small_runtime.merge, **limit: int
) -> tuple[State, History]:
    with case.expect_no(StepLimitError, "It raised StepLimitError, but END is within the limit."):
        result = case.call(answer, flow, first_state(), merge, **limit)
    if not (isinstance(result, tuple | list) and len(result) == 2):
        case.fail("Return two things.", "(state, history)", show(result))
    return result[0], result[1]


def expect_route(answer: Any, case: Case, flow: Flow, route: list[str], **limit: int) -> None:
    state, _ = run_from_zero(answer, case, flow, **limit)
    ran = [step.sender for step in case.trace]
    case.expect(ran, route, "These are the nodes that ran. It should follow the edges to END.")
    case.expect(state, {"n": len(route), "notes": route, **TITLE}, "The last state differs.")


@running.criterion
def follows_edges(answer: Any, case: Case) -> None:
    """Runs the nodes in the order of the edges, each on the latest state."""
    flow, route = chain(case, case.pick(3, 1, 5))
    expect_route(answer, case, flow, route)
    case.given(f"{case.description}, but {route[-1]!r} raises ZeroDivisionError")
    case.trace.clear()
    flow.nodes[route[-1]] = lambda state: {"n": 1 / 0}
    error = case.attempt(Exception, answer, flow, first_state(), small_runtime.merge)
    is_raised = isinstance(error, Exception) and not isinstance(error, StepLimitError)
    case.require(is_raised, "It hid the node's exception. Let it reach the caller.")


@running.criterion
def follows_conditional_edges(answer: Any, case: Case) -> None:
    """Lets a conditional edge choose from the new state, even at START."""
    expect_route(answer, case, *loop(case, case.pick(case.rng.randint(2, 6), 1, 0)))


@running.criterion
def keeps_history(answer: Any, case: Case) -> None:
    """Returns each step's name and update, in order."""
    flow, route = loop(case, 3) if case.number else chain(case, 2)
    _, history = run_from_zero(answer, case, flow)
    expected = [(name, {"n": n, "notes": [name]}) for n, name in enumerate(route, 1)]
    case.expect(history, expected, "The history should hold what each node returned.")
    _, history = run_from_zero(answer, case, returning(case, [{}, {"n": 1}], {}))
    case.expect(history, [("a", {}), ("b", {"n": 1})], "A step that changes nothing also counts.")


@running.criterion
def uses_given_merge(answer: Any, case: Case) -> None:
    """Applies every update with the `merge` that it is given."""

    def counting(state: State, update: Update, reducers: Reducers) -> State:
        return small_runtime.merge(state, update, reducers) | {"merges": state.get("merges", 0) + 1}

    flow, route = chain(case, case.number + 2)
    state, _ = run_from_zero(answer, case, flow, counting)
    case.expect_type(state, dict, "The last state")
    case.expect(state.get("merges", 0), len(route), "Each step should use `merge` once.")


@running.criterion
def allows_every_step(answer: Any, case: Case) -> None:
    """Finishes a run that needs exactly `max_steps` steps."""
    limit = case.pick(case.rng.randint(2, 6), 1, 120)
    flow, route = loop(case, limit)
    case.given(f"max_steps={limit}; {case.description}")
    expect_route(answer, case, flow, route, max_steps=limit)


@running.criterion
def stops_at_the_limit(answer: Any, case: Case) -> None:
    """Raises `StepLimitError` instead of taking one step too many."""
    limit = case.rng.randint(2, 9)
    flow, _ = loop(case, limit + case.pick(1, 2, 50))
    case.given(f"max_steps={limit}; {case.description}")
    start = first_state()
    case.expect_raises(StepLimitError, answer, flow, start, small_runtime.merge, max_steps=limit)
    case.expect(len(case.trace), limit, "It took the wrong number of steps before it stopped.")


nesting = Exercise("as_node", off_limits=(f"{small_runtime.__name__}.as_node",))


def nest(
    answer: Any, case: Case, flow: Flow, outputs: list[str], run: Any = small_runtime.run
) -> Any:
    case.given(f"outputs={outputs}; {case.description}")
    node = case.call(answer, flow, outputs, run, small_runtime.merge)
    if not callable(node):
        case.fail("End as_node with `return node`, and no call of it.", "a function", show(node))
    return node


def expect_update(node: Any, case: Case, state: State, expected: Update, message: str) -> None:
    case.given(f"{case.description}; the node is given {state | TITLE}")
    update = case.call(node, deepcopy(state | TITLE))
    case.expect_type(update, dict, "What the node returned")
    case.expect(update, expected, message)


@nesting.criterion
def runs_the_flow(answer: Any, case: Case) -> None:
    """Runs the flow once, with the `run` that it is given, and returns the result."""
    run = case.spy("run", small_runtime.run)
    flow, route = chain(case, case.number + 2)
    node, n = nest(answer, case, flow, ["n", "notes"], run), case.rng.randint(1, 50)
    expected = {"n": n + len(route), "notes": route}
    expect_update(node, case, {"n": n}, expected, "The update should combine every step's.")
    case.expect(len(run.calls), 1, "It should call `run` exactly once.")
    updates: list[Update] = [{"best": 5, "draft": ["x"]}, {"best": 3, "draft": ["y"]}]
    flow = returning(case, updates, {"best": max})
    case.given(f"{case.description}; best has the reducer max, and draft has none")
    node, message = nest(answer, case, flow, ["best", "draft"]), "Combine them with flow.reducers."
    expect_update(node, case, {}, {"best": 5, "draft": ["y"]}, message)


@nesting.criterion(outputs=[["n"], ["n", "title"], ["n", "report"], []])
def hides_private_keys(answer: Any, case: Case, outputs: list[str]) -> None:
    """Returns exactly the outputs that the flow wrote."""
    message = "The update should hold each key of `outputs` that the flow wrote, and no other."
    node = nest(answer, case, chain(case, 2)[0], outputs)
    expect_update(node, case, {"n": 0}, {"n": 2} if outputs else {}, message)
    written = {"retries": 0, "doubt": None}
    node = nest(answer, case, returning(case, [dict(written)], {}), list(written))
    message = "A key that the flow wrote is returned, even if its value is None, 0 or unchanged."
    expect_update(node, case, {"retries": 0, "doubt": "Not found."}, written, message)


@nesting.criterion
def hands_up_only_news(answer: Any, case: Case) -> None:
    """Leaves out what was there before, so that the parent's reducer repeats nothing."""
    flow, route = chain(case, 2)
    key, old, written = case.pick(
        ("notes", ["old"], route),
        ("notes", route[:1], route),  # a note that is written again still counts as new
        ("n", 10, 11 + 22),
    )
    if key == "n":
        flow = Flow(flow.nodes, flow.edges, {"n": operator.add})
        case.given(
            "two nodes in a row each return {'n': state['n'] + 1}, and n has the reducer add"
        )
    message = "The parent will merge this into what it has, so it must hold only what is new."
    node = nest(answer, case, flow, [key])
    expect_update(node, case, {"n": 0, key: old}, {key: written}, message)


@nesting.criterion
def starts_afresh(answer: Any, case: Case) -> None:
    """Remembers nothing from one call of the node to the next."""
    flow, route = chain(case, 2)
    node = nest(answer, case, flow, ["n", "notes"])
    case.call(node, {"n": case.rng.randint(1, 9), **TITLE})
    case.trace.clear()
    expect_update(node, case, {"n": 20}, {"n": 22, "notes": route}, "Its second call differs.")
