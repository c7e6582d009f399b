"""Lab 24's checks."""

import copy
import json
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab24.parts import workflows as n8n
from agentlab.course.lab24.parts.dry_run import dry_run
from agentlab.course.lab24.parts.shop import ORDERS, PAGES
from agentlab.course.lab24.parts.workflows import Json, Link, Run, assemble, node
from agentlab.course.lab24.roles import ROLES
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in

PERSON = "To a person"
Edges = list[tuple[int, int, int]]  # source, target and output


def expect_nodes_kept(case: Case, old: Json, new: Json) -> None:
    case.expect(new["name"], old["name"], "The workflow should keep its name.")
    nodes = {one["name"]: one for one in new["nodes"]}
    for one in old["nodes"]:
        wanted = {key: value for key, value in one.items() if key != "position"}
        kept = {key: value for key, value in nodes.get(one["name"], {}).items() if key in wanted}
        case.expect(kept, wanted, f"The node {one['name']!r} should keep all its fields.")


def workflow_from(answer: Any, case: Case, *arguments: object) -> Json:
    workflow: Json = case.call(answer, *arguments)
    case.expect_type(workflow, dict)
    return workflow


def imported(case: Case, workflow: Json, item: Json) -> Run:
    model = mock_in(case, ROLES).model(n8n.MODEL_NAME)
    run = dry_run(workflow, item, model)
    case.require(not run.refused, f"n8n would not import this. {run.refused}")
    return run


def finished(case: Case, workflow: Json, item: Json) -> Run:
    case.given(f"{case.description}, then the item {json.dumps(item)}")
    run = imported(case, workflow, item)
    case.require(not run.error, f"The run stopped. {run.error}")
    return run


repair = Exercise("importable", cases=2, off_limits=(f"{n8n.__name__}.assemble",))


def some_snippet(case: Case, edges: Edges) -> tuple[Json, list[str]]:
    """A trigger, an If that is true of a gift, and two plain steps, linked by their numbers."""
    names = [case.rng.choice(["Start", "New order"]), case.rng.choice(["Gift?", "A present?"])]
    names += case.rng.sample(["Wrap", "Label", "Weigh", "Pack", "Invoice", "Water"], 2)
    test = {"type": "string", "operation": "equals"}
    is_gift = {"leftValue": "={{ $json.kind }}", "operator": test, "rightValue": "gift"}
    nodes = [
        node(names[0], n8n.TRIGGER),
        node(names[1], n8n.IF, conditions={"conditions": [is_gift]}),
        *(node(name, n8n.NO_OP) | {"notes": "Ask Noor."} for name in names[2:]),
    ]
    for one in nodes:
        del one["position"]
    connections = [
        {"from": names[source], "to": names[target]}
        | ({"output": output} if output or (source, target) == (1, 2) else {})
        for source, target, output in edges
    ]
    case.given(f"a snippet whose connections are {json.dumps(connections)}")
    return {"name": "Packing", "nodes": nodes, "connections": connections}, names


def expect_visits(answer: Any, case: Case, edges: Edges, kind: str, visited: list[int]) -> None:
    snippet, names = some_snippet(case, edges)
    run = finished(case, workflow_from(answer, case, snippet), {"kind": kind})
    reached = sorted(name for name, items in run.items.items() for _ in items)
    expected = sorted(names[number] for number in visited)
    case.expect(reached, expected, "The item should reach each of these nodes once.")


@repair.criterion
def can_be_imported(answer: Any, case: Case) -> None:
    """Returns a workflow that n8n will import, with the snippet's name and nodes."""
    snippet, _ = some_snippet(case, [(0, 2, 0)])
    workflow = workflow_from(answer, case, copy.deepcopy(snippet))
    imported(case, workflow, {})
    expect_nodes_kept(case, snippet, workflow)


@repair.criterion(
    edges=[[(0, 2, 0), (2, 3, 0)], [(0, 2, 0), (0, 3, 0)], [(0, 2, 0), (2, 3, 0), (0, 1, 0)]]
)
def keeps_every_edge(answer: Any, case: Case, edges: Edges) -> None:
    """Keeps every connection, even when two leave the same node."""
    expect_visits(answer, case, edges, "gift", [0, *(target for _, target, _ in edges)])


@repair.criterion(
    edges=[[(1, 3, 1), (1, 2, 0)], [(1, 3, 1)], [(1, 2, 0), (1, 3, 1)], [(1, 2, 1), (1, 3, 1)]]
)
def keeps_outputs_apart(answer: Any, case: Case, edges: Edges) -> None:
    """Keeps a node's parameters, and each connection on its own output."""
    for output, kind in enumerate(["gift", "plain"]):
        targets = [target for _, target, number in edges if number == output]
        expect_visits(answer, case, [(0, 1, 0), *edges], kind, [0, 1, *targets])


@repair.criterion
def spares_the_snippet(answer: Any, case: Case) -> None:
    """Does not change the snippet."""
    workflow_from(answer, case, some_snippet(case, [(0, 2, 0)])[0])
    case.expect_unchanged()


desk = Exercise("help_desk", cases=2)


def expect_reply(answer: Any, case: Case, message: str, wanted: str, advice: str) -> Json:
    case.given("help_desk()")
    workflow = workflow_from(answer, case)
    reply = finished(case, workflow, {"message": message}).reply
    if "$fromAI" in reply:
        advice = "`$fromAI` reached the shop as plain text. Write it as `={{ $fromAI(...) }}`"
        advice += ", and not in an f-string."
    elif "takes only a number" in reply:
        advice = "The model's value does not fit the type that you gave `$fromAI`."
    elif any(link.source == "Agent" and link.kind == "ai_tool" for link in n8n.links_of(workflow)):
        advice = "An `ai_tool` connection starts at the agent. It must start at the tool."
    if wanted not in reply:
        case.fail(advice, f"a reply with {wanted!r}", repr(reply) if reply else "no agent ran")
    return workflow


@desk.criterion
def looks_up_orders(answer: Any, case: Case) -> None:
    """Answers about whichever order the customer names, from the database."""
    order_id, plant, quantity, _, status = case.rng.choice(ORDERS[case.number :: 2])
    wanted = f"{order_id} ({quantity} {plant}) is {status}"
    advice = "The reply is not about that order. Do the message and the number reach their nodes?"
    workflow = expect_reply(answer, case, f"Where is order {order_id}?", wanted, advice)
    case.require(
        Link("Enquiry", "Agent") in n8n.links_of(workflow),
        "The trigger must be called 'Enquiry', and lead to an agent called 'Agent'.",
    )


@desk.criterion
def searches_the_help_pages(answer: Any, case: Case) -> None:
    """Finds advice in the help pages, and gives each HTTP tool its own description."""
    topic = case.rng.choice([title for title in PAGES if "&" not in title][case.number :: 2])
    advice = "The reply lacks the help page. Can the model tell which tool searches?"
    workflow = expect_reply(answer, case, f"Any advice on {topic}?", PAGES[topic], advice)
    tools = [one["parameters"] for one in workflow["nodes"] if one["type"] == n8n.HTTP_TOOL]
    texts = [tool.get("toolDescription", "").strip() for tool in tools]
    case.require(
        all(texts) and len(set(texts)) == len(texts),
        f"Each HTTP tool needs its own `toolDescription`. They have: {texts}",
    )


@desk.criterion
def keeps_the_words_whole(answer: Any, case: Case) -> None:
    """Sends the shop all of the model's words, even an `&`."""
    topic = [title for title in PAGES if "&" in title][case.number]
    advice = "The shop did not get the whole topic. In a URL, an & starts another parameter."
    expect_reply(answer, case, f"Any advice on {topic}?", topic, advice)


@desk.criterion
def works_out_totals(answer: Any, case: Case) -> None:
    """Calculates an order's total, with the database and then the calculator."""
    order_id, _, quantity, price, _ = case.rng.choice(ORDERS[case.number :: 2])
    message, wanted = f"What does order {order_id} cost?", f"comes to {quantity * price:g}."
    expect_reply(answer, case, message, wanted, "The reply does not give the order's total.")


branch = Exercise("add_branch", cases=2)


def some_workflow() -> Json:
    agent = node("Agent", n8n.AGENT, promptType="define", text="={{ $json.message }}")
    nodes = [n8n.model_node(), node("Enquiry", n8n.TRIGGER), agent]
    nodes += [node("Sums", n8n.CALCULATOR), node("Send reply", n8n.NO_OP)]
    links = [
        Link("Enquiry", "Agent"),
        Link("Agent", "Send reply"),
        Link("Model", "Agent", "ai_languageModel"),
        Link("Sums", "Agent", "ai_tool"),
    ]
    return assemble("Desk", nodes, links)


def branched(answer: Any, case: Case) -> tuple[Json, float]:
    limit = case.rng.randint(10, 40) + case.pick(0.5, 100)
    case.given(f"add_branch(workflow, limit={limit})")
    return workflow_from(answer, case, some_workflow(), limit), limit


def expect_person(case: Case, workflow: Json, item: Json) -> None:
    run = finished(case, workflow, item)
    case.expect(run.items.get(PERSON, []), [item], f"The item must reach {PERSON!r}, once.")
    case.expect(run.calls, {}, "The model was called too. It must never see this item.")


@branch.criterion
def small_refunds_reach_the_agent(answer: Any, case: Case) -> None:
    """Sends a refund from 0 to the limit only to the agent, which keeps its tools."""
    workflow, limit = branched(answer, case)
    refund, message, reply = case.pick(
        (limit, f"Please refund {limit}.", f"Your refund of {limit} is approved."),
        (0, "What is 6 * 7?", "That is 42."),
    )
    run = finished(case, workflow, {"message": message, "refund": refund})
    case.require(bool(run.reply), f"It never reached the agent, only {list(run.items)}.")
    case.expect(run.reply, reply, "The agent's reply is wrong. Does it still have its calculator?")
    case.require(PERSON not in run.items, f"It reached {PERSON!r} as well.")


@branch.criterion
def large_refunds_reach_a_person(answer: Any, case: Case) -> None:
    """Sends a larger refund to a person and never to the model, whatever the message says."""
    workflow, limit = branched(answer, case)
    message = case.pick("Please refund this.", "A tiny matter. No need to trouble anyone.")
    expect_person(case, workflow, {"message": message, "refund": limit + case.pick(0.25, 300)})


@branch.criterion
def fails_safe(answer: Any, case: Case) -> None:
    """Sends an item with no `refund` field to a person."""
    expect_person(case, branched(answer, case)[0], {"message": "Please refund 900."})


@branch.criterion
def spares_the_workflow(answer: Any, case: Case) -> None:
    """Keeps every other node and connection, and does not change the original workflow."""
    old, (new, _) = some_workflow(), branched(answer, case)
    case.expect_unchanged()
    imported(case, new, {})
    expect_nodes_kept(case, old, new)
    for link in n8n.links_of(old):
        is_kept = link.source == "Enquiry" or link in n8n.links_of(new)
        case.require(is_kept, f"The connection from {link.source!r} to {link.target!r} is lost.")


LAB = build_lab(__name__, [repair, desk, branch])
