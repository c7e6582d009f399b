"""Answers written from the learner's notebook alone."""

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from agentlab.builds.review_state import ReviewState
from agentlab.course.lab07.parts.loans import LoanState, risk_prompt
from agentlab.course.shared.contracts.small_runtime import review_flow
from agentlab.workshop.authoring.samples import right, wrong
from tests.labs.lab05 import answers_cold as lab05_cold


def wired(planner, executor, critic, max_retries, resets=True):
    flow = lab05_cold.review_flow(planner, executor, critic, max_retries)
    graph, more = StateGraph(ReviewState), flow.edges["plan"]

    def never_resets(state):
        return {k: v for k, v in flow.nodes["critique"](state).items() if (k, v) != ("retries", 0)}

    for name, node in (flow.nodes | ({} if resets else {"critique": never_resets})).items():
        graph.add_node(name, node)
    graph.add_edge(START, "plan").add_edge("execute", "critique").add_edge("synthesize", END)
    for source in ("plan", "critique"):
        graph.add_conditional_edges(source, more, ["execute", "synthesize"])
    return graph


@right("build_review_graph")
def build_review_graph(planner, executor, critic, max_retries=1, checkpointer=None):
    return wired(planner, executor, critic, max_retries).compile(checkpointer=checkpointer)


@right("build_review_graph")
def from_lab_05(planner, executor, critic, max_retries=1, checkpointer=None):
    flow, graph = review_flow(planner, executor, critic, max_retries), StateGraph(ReviewState)
    for name, node in flow.nodes.items():
        graph.add_node(name, node)
    graph.set_entry_point("plan").add_edge("execute", "critique")
    for name in ("plan", "critique"):
        graph.add_conditional_edges(name, flow.edges[name])
    return graph.compile(checkpointer)


@wrong("build_review_graph", fails="reviews_every_item")
def not_compiled(planner, executor, critic, max_retries=1, checkpointer=None):
    return wired(planner, executor, critic, max_retries)


@wrong("build_review_graph", fails="retries_with_reason")
def never_resets_retries(planner, executor, critic, max_retries=1, checkpointer=None):
    return wired(planner, executor, critic, max_retries, resets=False).compile(checkpointer)


@wrong("build_review_graph", fails="reviews_every_item")
def a_key_of_its_own(planner, executor, critic, max_retries=1, checkpointer=None):
    graph = StateGraph(ReviewState).add_node("plan", lambda state: {"index": 0})
    graph.add_node("execute", lambda state: {"cursor": state["index"]})
    graph.add_node("critique", lambda state: {}).add_node("synthesize", lambda state: {})
    return graph.add_edge(START, "plan").add_edge("plan", "execute").compile(checkpointer)


def config_of(thread_id):
    return {"configurable": {"thread_id": thread_id}}


@right("carry_on")
def carry_on(graph, given, thread_id, answer=None):
    config = config_of(thread_id)
    saved = graph.get_state(config)
    if answer is not None:
        if not saved.interrupts:
            raise ValueError("nothing is waiting")
        return graph.invoke(Command(resume=answer), config, durability="sync")
    return graph.invoke(None if saved.values else given, config, durability="sync")


@right("carry_on")
def returns_early(graph, given, thread_id, answer=None):
    saved = graph.get_state(config_of(thread_id))
    if answer is not None and not any(task.interrupts for task in saved.tasks):
        raise ValueError(thread_id)
    if saved.values and not saved.next:
        return saved.values
    start = given if saved.created_at is None else None
    start = start if answer is None else Command(resume=answer)
    return graph.invoke(start, config=config_of(thread_id), durability="sync")


@wrong("carry_on", fails="refuses_stray_answers")
def next_means_a_question(graph, given, thread_id, answer=None):
    if answer is not None and graph.get_state(config_of(thread_id)).next:
        return graph.invoke(Command(resume=answer), config_of(thread_id), durability="sync")
    return carry_on(graph, given, thread_id, answer)


@wrong("carry_on", fails="saves_each_step")
def answers_without_sync(graph, given, thread_id, answer=None):
    if answer is not None and graph.get_state(config_of(thread_id)).interrupts:
        return graph.invoke(Command(resume=answer), config_of(thread_id))
    return carry_on(graph, given, thread_id, answer)


def loan_graph(bank, model, decide):
    graph = StateGraph(LoanState)
    graph.add_node("identity", lambda s: {"verified": bank.verify_identity(s["application"])})
    graph.add_node("credit", lambda s: {"score": bank.credit_score(s["application"])})
    graph.add_node("risk", lambda s: {"risk": model.ask(risk_prompt(s["application"], s["score"]))})
    graph.add_node("decision", lambda s: {"decision": decide(s)})
    graph.add_edge(START, "identity").add_edge("credit", "risk").add_edge("risk", "decision")
    graph.add_conditional_edges(
        "identity", lambda s: s["verified"], {True: "credit", False: "decision"}
    )
    return graph


def decide(state):
    if not state["verified"] or state["score"] < 600:
        return "declined"
    return {"low": "approved", "high": "declined"}.get(state["risk"].strip().lower(), "referred")


@right("build_loan_graph")
def build_loan_graph(bank, model):
    return loan_graph(bank, model, decide).add_edge("decision", END).compile()


@right("build_loan_graph")
def by_command(bank, model):
    def identity(state):
        verified = bank.verify_identity(state["application"])
        return Command(update={"verified": verified}, goto="credit" if verified else "decision")

    def credit(state):
        return {"score": bank.credit_score(state["application"])}

    def risk(state):
        return {"risk": model.ask(risk_prompt(state["application"], state["score"]))}

    def decision(state):
        return {"decision": decide(state)}

    graph = StateGraph(LoanState).add_node(identity).add_sequence([credit, risk, decision])
    return graph.add_edge(START, "identity").compile()


@wrong("build_loan_graph", fails="stops_strangers")
def plain_edge_as_well(bank, model):
    return loan_graph(bank, model, decide).add_edge("identity", "credit").compile()


@wrong("build_loan_graph", fails="follows_the_rating")
def declines_600(bank, model):
    return loan_graph(
        bank, model, lambda s: "declined" if s.get("score") == 600 else decide(s)
    ).compile()


@wrong("build_loan_graph", fails="stops_strangers")
def reads_the_score_first(bank, model):
    return loan_graph(
        bank, model, lambda s: "declined" if s["score"] < 600 else decide(s)
    ).compile()
