from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from agentlab.builds import on_langgraph, typed
from agentlab.builds.review_state import ReviewState
from agentlab.builds.types import Report
from agentlab.course.lab07.parts.loans import LoanState, risk_prompt
from agentlab.workshop.authoring.samples import right, wrong


def commanding(planner, executor, critic, max_retries=1, checkpointer=None, flaw=None):
    """Nodes that route themselves with Command, and eat the list of items in place of a cursor."""

    def begin(items, **update):
        fresh = {"items": items, "retries": 0} | ({} if flaw == "leaks" else {"feedback": ""})
        return Command(update=fresh | update, goto="execute" if items else "synthesize")

    def plan(state):
        items = planner.decompose(state["contract"])
        if flaw == "expects items":
            return Command(update={"items": items, "retries": 0}, goto="execute")
        return begin(items)

    def execute(state):
        work = executor.review(state["items"][0], state["contract"], state.get("feedback"))
        return Command(update={"comparison": work}, goto="critique")

    def critique(state):
        result, rest = critic.evaluate(state["comparison"], state["contract"]), state["items"][1:]
        if result.verdict == "approve":
            earlier = state["approved"] if flaw == "doubles" else []
            return begin(rest, approved=[*earlier, result.comparison])
        if state["retries"] == max_retries:
            kept = {"feedback": result.reason} if flaw == "leaks after escalating" else {}
            return begin(rest, escalated=[result], **kept)
        key = "retrys" if flaw == "misspelt" else "retries"
        update = {key: state["retries"] + 1, "feedback": result.reason}
        return Command(update=update, goto="execute")

    def synthesize(state):
        return {"report": Report(state["approved"], state["escalated"])}

    graph = StateGraph(ReviewState).add_node(plan).add_node(execute).add_node(critique)
    return graph.add_node(synthesize).set_entry_point("plan").compile(checkpointer)


right("build_review_graph")(commanding)


@wrong("build_review_graph", fails="reviews_every_item")
def cannot_take_an_empty_plan(*team, **options):
    return commanding(*team, **options, flaw="expects items")


@wrong("build_review_graph", fails="reviews_every_item")
def hands_the_reducer_the_whole_list(*team, **options):
    return commanding(*team, **options, flaw="doubles")


@wrong("build_review_graph", fails="retries_with_reason")
def leaks_feedback(*team, **options):
    return commanding(*team, **options, flaw="leaks")


@wrong("build_review_graph", fails="escalates")
def misspells_the_retry_count(*team, **options):
    return commanding(*team, **options, flaw="misspelt")


@wrong("build_review_graph", fails="survives_a_crash")
def drops_the_checkpointer(*team, max_retries=1, checkpointer=None):
    return commanding(*team, max_retries)


@wrong("build_review_graph", fails="reviews_every_item")
def forgets_to_compile(*team, **options):
    return commanding(*team, **options).builder


@wrong("build_review_graph", fails="survives_a_crash")
def hides_the_loop_in_one_node(*team, max_retries=1, checkpointer=None):
    def plan(state):
        return {"report": typed.review_contract(state["contract"], *team, max_retries)}

    return StateGraph(ReviewState).add_node(plan).set_entry_point("plan").compile(checkpointer)


@wrong("build_review_graph", fails="reviews_every_item")
def calls_the_course_build(*team, **options):
    return on_langgraph.build_review_graph(*team, **options)


@wrong("build_review_graph", fails="escalates", hard_coded=True)
def always_one_retry(*team, max_retries=1, checkpointer=None):
    return commanding(*team, 1, checkpointer)


@wrong("build_review_graph", fails="escalates")
def clears_feedback_only_on_approval(*team, **options):
    return commanding(*team, **options, flaw="leaks after escalating")


@wrong("build_review_graph", fails="survives_a_crash")
def counts_retries_outside_the_state(*team, max_retries=1, checkpointer=None):
    nodes = commanding(*team, max_retries).builder.nodes
    count = {"retries": 0}

    def critique(state):
        command = nodes["critique"].runnable.invoke(state | count)
        count["retries"] = command.update["retries"]
        return command

    graph = StateGraph(ReviewState).add_node(critique).set_entry_point("plan")
    for name in ("plan", "execute", "synthesize"):
        graph.add_node(name, nodes[name].runnable)
    return graph.compile(checkpointer)


def thread(name):
    return {"configurable": {"thread_id": name}}


@right("carry_on")
def by_streaming(graph, given, thread_id, answer=None):
    config = thread(thread_id)
    questions = [q for task in graph.get_state(config).tasks for q in task.interrupts]
    if answer is None:
        start = None if graph.checkpointer.get_tuple(config) else given
    elif questions:
        start = Command(resume={questions[0].id: answer})
    else:
        raise ValueError
    list(graph.stream(start, config, durability="sync"))
    return graph.get_state(config).values


@wrong("carry_on", fails="resumes")
def always_sends_the_input(graph, given, thread_id, answer=None):
    return graph.invoke(given, thread(thread_id), durability="sync")


@wrong("carry_on", fails="starts")
def always_sends_none(graph, given, thread_id, answer=None):
    return graph.invoke(None, thread(thread_id), durability="sync")


@wrong("carry_on", fails="leaves_finished_work")
def trusts_next(graph, given, thread_id, answer=None):
    is_under_way = graph.get_state(thread(thread_id)).next
    return graph.invoke(None if is_under_way else given, thread(thread_id), durability="sync")


@wrong("carry_on", fails="waits_then_answers")
def loses_a_no(graph, given, thread_id, answer=None):
    return by_streaming(graph, given, thread_id, answer or None)


@wrong("carry_on", fails="refuses_stray_answers")
def answers_anything(graph, given, thread_id, answer=None):
    if answer is None:
        return by_streaming(graph, given, thread_id)
    return graph.invoke(Command(resume=answer), thread(thread_id), durability="sync")


@wrong("carry_on", fails="saves_each_step")
def default_durability(graph, given, thread_id, answer=None):
    start = None if graph.get_state(thread(thread_id)).values else given
    return graph.invoke(start if answer is None else Command(resume=answer), thread(thread_id))


@wrong("carry_on", fails="starts", hard_coded=True)
def always_the_example_thread(graph, given, thread_id, answer=None):
    return by_streaming(graph, given, "hosting", answer)


@wrong("carry_on", fails="waits_then_answers")
def loses_an_empty_answer(graph, given, thread_id, answer=None):
    return by_streaming(graph, given, thread_id, answer if answer or answer is False else None)


@wrong("carry_on", fails="waits_then_answers")
def answers_every_question(graph, given, thread_id, answer=None):
    state = by_streaming(graph, given, thread_id, answer)
    while answer is not None and graph.get_state(thread(thread_id)).interrupts:
        state = by_streaming(graph, given, thread_id, answer)
    return state


@wrong("carry_on", fails="waits_then_answers")
def returns_nothing_while_waiting(graph, given, thread_id, answer=None):
    state = by_streaming(graph, given, thread_id, answer)
    return None if graph.get_state(thread(thread_id)).interrupts else state


@wrong("carry_on", fails="refuses_stray_answers")
def lets_a_stray_no_through(graph, given, thread_id, answer=None):
    is_waiting = graph.get_state(thread(thread_id)).interrupts
    return by_streaming(graph, given, thread_id, answer if answer or is_waiting else None)


@wrong("carry_on", fails="resumes")
def hides_a_crash(graph, given, thread_id, answer=None):
    try:
        return by_streaming(graph, given, thread_id, answer)
    except ValueError:
        raise
    except Exception:
        return graph.get_state(thread(thread_id)).values


def lending(bank, model, flaw=None):
    def identity(state):
        verified = bank.verify_identity(state["application"])
        goto = "credit" if verified or flaw == "checks strangers" else "decision"
        return Command(update={"verified": verified}, goto=goto)

    def credit(state):
        return {"score": bank.credit_score(state["application"])}

    def risk(state):
        reply = model.ask(risk_prompt(state["application"], state["score"]))
        rating = reply.casefold().strip()
        if flaw == "first word":
            rating = rating.partition(" ")[0]
        return {"risk": "high" if flaw == "searches for high" and "high" in rating else rating}

    def decision(state):
        floor = 0 if flaw == "no floor" else 600
        score = state["score"] if flaw == "needs a score" else state.get("score", -1)
        if score < floor or state["risk"] == "high":
            return {"decision": "declined"}
        is_low = "low" in state["risk"] if flaw == "searches" else state["risk"] == "low"
        return {"decision": "approved" if is_low or flaw == "approves" else "referred"}

    def after_risk(state):
        return END if flaw == "obeys" and state["risk"] == END else "decision"

    graph = StateGraph(LoanState).add_node(identity).add_sequence([credit, risk]).add_node(decision)
    return graph.add_edge(START, "identity").add_conditional_edges("risk", after_risk).compile()


right("build_loan_graph")(lending)


@wrong("build_loan_graph", fails="stops_strangers")
def checks_a_strangers_credit(bank, model):
    return lending(bank, model, "checks strangers")


@wrong("build_loan_graph", fails="keeps_the_floor")
def leaves_it_all_to_the_model(bank, model):
    return lending(bank, model, "no floor")


@wrong("build_loan_graph", fails="takes_no_orders")
def searches_for_the_word(bank, model):
    return lending(bank, model, "searches")


@wrong("build_loan_graph", fails="takes_no_orders")
def approves_unless_high(bank, model):
    return lending(bank, model, "approves")


@wrong("build_loan_graph", fails="takes_no_orders")
def lets_the_reply_route(bank, model):
    return lending(bank, model, "obeys")


@wrong("build_loan_graph", fails="follows_the_rating", hard_coded=True)
def always_the_honest_applicant(bank, model):
    graph = StateGraph(LoanState)
    steps = ["identity", "credit", "risk", "decision"]
    graph.add_sequence([(step, lambda state: {"decision": "approved"}) for step in steps])
    return graph.add_edge(START, "identity").compile()


@wrong("build_loan_graph", fails="takes_no_orders")
def reads_only_the_first_word(bank, model):
    return lending(bank, model, "first word")


@wrong("build_loan_graph", fails="takes_no_orders")
def declines_any_mention_of_high(bank, model):
    return lending(bank, model, "searches for high")


@wrong("build_loan_graph", fails="stops_strangers")
def reads_a_score_that_was_never_set(bank, model):
    return lending(bank, model, "needs a score")
