"""Answers written from the learner's notebook alone."""

import copy

from agentlab.course.lab24.parts.shop import SHOP
from agentlab.course.lab24.parts.workflows import (
    AGENT,
    CALCULATOR,
    HTTP_TOOL,
    IF,
    NO_OP,
    TRIGGER,
    Link,
    assemble,
    model_node,
    node,
)
from agentlab.workshop.authoring.samples import right, wrong


@right("importable")
def first_importable(snippet):
    workflow = copy.deepcopy(snippet)
    for i, n in enumerate(workflow["nodes"]):
        n["position"] = [200 * i, 0]
    connections = {}
    for edge in snippet["connections"]:
        outputs = connections.setdefault(edge["from"], {"main": []})["main"]
        output = edge.get("output", 0)
        while len(outputs) <= output:
            outputs.append([])
        outputs[output].append({"node": edge["to"], "type": "main", "index": 0})
    workflow["connections"] = connections
    return workflow


@wrong("importable", fails="keeps_every_edge")
def a_list_for_each_edge(snippet):
    workflow = copy.deepcopy(snippet) | {"connections": {}}
    for n in workflow["nodes"]:
        n["position"] = [0, 0]
    for edge in snippet["connections"]:
        outputs = workflow["connections"].setdefault(edge["from"], {"main": []})["main"]
        outputs.append([{"node": edge["to"], "type": "main", "index": 0}])
    return workflow


@wrong("importable", fails="keeps_outputs_apart")
def output_taken_for_index(snippet):
    workflow = copy.deepcopy(snippet) | {"connections": {}}
    for n in workflow["nodes"]:
        n["position"] = [0, 0]
    for edge in snippet["connections"]:
        outputs = workflow["connections"].setdefault(edge["from"], {"main": [[]]})["main"]
        outputs[0].append({"node": edge["to"], "type": "main", "index": edge.get("output", 0)})
    return workflow


def asks(name, about, path, key, value):
    query = {"parameters": [{"name": key, "value": value}]}
    return node(
        name,
        HTTP_TOOL,
        toolDescription=about,
        url=f"{SHOP}/{path}",
        sendQuery=True,
        queryParameters=query,
    )


def desk_with(*tools, text="={{ $json.message }}"):
    agent = node("Agent", AGENT, promptType="define", text=text)
    links = [Link("Enquiry", "Agent"), Link("Model", "Agent", "ai_languageModel")]
    links += [Link(tool["name"], "Agent", "ai_tool") for tool in tools]
    return assemble(
        "Help desk", [node("Enquiry", TRIGGER), agent, model_node("Model"), *tools], links
    )


ORDER_ID = "={{ $fromAI('order_id', 'the number of the order', 'number') }}"
WORDS = "={{ $fromAI('q', 'words to search for') }}"


@right("help_desk")
def first_desk():
    return desk_with(
        node("Calculator", CALCULATOR),
        asks("Orders", "Look up one order in the database.", "orders", "order_id", ORDER_ID),
        asks("Search", "Search the help pages.", "search", "q", WORDS),
    )


@right("help_desk")
def in_my_own_words():
    number = '={{$fromAI("number", "The customer\'s order number, e.g. 1017")}}'
    return desk_with(
        asks(
            "Help pages",
            "Find gardening advice. Not for orders.",
            "search",
            "q",
            "={{ $fromAI('query') }}",
        ),
        asks(
            "Order lookup",
            "Status, quantity and price of a purchase.",
            "orders",
            "order_id",
            number,
        ),
        node("Sums", CALCULATOR),
        text="=A customer writes: {{ $json.message }}",
    )


@right("help_desk")
def order_number_in_the_url():
    url = "=" + SHOP + "/orders?order_id={{ $fromAI('order_id', 'order number', 'number') }}"
    return desk_with(
        node("Calculator", CALCULATOR),
        node("Orders", HTTP_TOOL, toolDescription="Get an order by its id.", url=url),
        asks(
            "FAQ",
            "Searches the help pages for anything that is not about an order.",
            "search",
            "q",
            WORDS,
        ),
        text="={{ $json['message'] }}",
    )


@wrong("help_desk", fails="looks_up_orders")
def no_equals_sign():
    return desk_with(
        node("Calculator", CALCULATOR),
        asks("Orders", "Look up one order.", "orders", "order_id", ORDER_ID[1:]),
        asks("Search", "Search the help pages.", "search", "q", WORDS[1:]),
    )


@wrong("help_desk", fails="looks_up_orders")
def an_f_string_ate_the_braces():
    return desk_with(
        node("Calculator", CALCULATOR),
        asks("Orders", "Look up one order.", "orders", "order_id", "={ $fromAI('order_id') }"),
        asks("Search", "Search the help pages.", "search", "q", "={ $fromAI('q') }"),
    )


@wrong("help_desk", fails="searches_the_help_pages")
def search_words_as_a_number():
    return desk_with(
        node("Calculator", CALCULATOR),
        asks("Orders", "Look up one order.", "orders", "order_id", ORDER_ID),
        asks(
            "Search",
            "Search the help pages.",
            "search",
            "q",
            "={{ $fromAI('q', 'words', 'number') }}",
        ),
    )


def gate(operation, limit):
    test = {
        "leftValue": "={{ $json.refund }}",
        "operator": {"type": "number", "operation": operation},
        "rightValue": limit,
    }
    return node("Small?", IF, conditions={"combinator": "and", "conditions": [test]})


def to(name):
    return [{"node": name, "type": "main", "index": 0}]


@right("add_branch")
def first_branch(workflow, limit):
    new = copy.deepcopy(workflow)
    new["nodes"] += [gate("lte", limit), node("To a person", NO_OP)]
    new["connections"]["Enquiry"] = {"main": [to("Small?")]}
    new["connections"]["Small?"] = {"main": [to("Agent"), to("To a person")]}
    return new


@right("add_branch")
def limit_on_the_left(workflow, limit):
    test = {
        "leftValue": limit,
        "operator": {"type": "number", "operation": "gte"},
        "rightValue": "={{$json.refund}}",
    }
    added = [
        node("If", IF, conditions={"combinator": "and", "conditions": [test]}),
        node("To a person", NO_OP),
    ]
    wires = {"Enquiry": {"main": [to("If")]}, "If": {"main": [to("Agent"), to("To a person")]}}
    return workflow | {
        "nodes": workflow["nodes"] + added,
        "connections": workflow["connections"] | wires,
    }


@right("add_branch")
def with_exists_as_the_lab_advises(workflow, limit):
    new = first_branch(workflow, limit)
    exists = {
        "leftValue": "={{ $json.refund }}",
        "operator": {"type": "number", "operation": "exists"},
    }
    new["nodes"][-2]["parameters"]["conditions"]["conditions"].insert(0, exists)
    return new


@wrong("add_branch", fails="fails_safe")
def large_on_the_true_output(workflow, limit):
    new = copy.deepcopy(workflow)
    new["nodes"] += [gate("gt", limit), node("To a person", NO_OP)]
    new["connections"]["Enquiry"] = {"main": [to("Small?")]}
    new["connections"]["Small?"] = {"main": [to("To a person"), to("Agent")]}
    return new


@wrong("add_branch", fails="small_refunds_reach_the_agent")
def assembled_without_the_old_links(workflow, limit):
    nodes = [*copy.deepcopy(workflow["nodes"]), gate("lte", limit), node("To a person", NO_OP)]
    links = [
        Link("Enquiry", "Small?"),
        Link("Small?", "Agent"),
        Link("Small?", "To a person", output=1),
    ]
    return assemble(workflow["name"], nodes, links)


@wrong("add_branch", fails="small_refunds_reach_the_agent")
def keeps_the_model_but_not_the_tools(workflow, limit):
    nodes = [*copy.deepcopy(workflow["nodes"]), gate("lte", limit), node("To a person", NO_OP)]
    links = [
        Link("Enquiry", "Small?"),
        Link("Small?", "Agent"),
        Link("Small?", "To a person", output=1),
    ]
    return assemble(workflow["name"], nodes, [*links, Link("Model", "Agent", "ai_languageModel")])


@wrong("add_branch", fails="large_refunds_reach_a_person")
def old_arrow_left_in(workflow, limit):
    new = first_branch(workflow, limit)
    new["connections"]["Enquiry"]["main"][0] += to("Agent")
    return new
