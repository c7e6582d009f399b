import copy
import json
from itertools import groupby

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


def to(name):
    return {"node": name, "type": "main", "index": 0}


@right("importable")
def two_outputs_each(snippet):
    def targets(source, output):
        edges = [e for e in snippet["connections"] if e["from"] == source]
        return [to(e["to"]) for e in edges if e.get("output", 0) == output]

    nodes = [{**one, "position": (0, 0)} for one in snippet["nodes"]]
    connections = {n["name"]: {"main": [targets(n["name"], o) for o in (0, 1)]} for n in nodes}
    return {"name": snippet["name"], "nodes": nodes, "connections": connections}


@wrong("importable", fails="can_be_imported")
def no_positions(snippet):
    return two_outputs_each(snippet) | {"nodes": snippet["nodes"]}


@wrong("importable", fails="can_be_imported")
def no_name(snippet):
    return {key: value for key, value in two_outputs_each(snippet).items() if key != "name"}


@wrong("importable", fails="can_be_imported")
def one_list_too_few(snippet):
    connections = {e["from"]: {"main": [to(e["to"])]} for e in snippet["connections"]}
    return two_outputs_each(snippet) | {"connections": connections}


@wrong("importable", fails="can_be_imported", hard_coded=True)
def the_visible_edge(snippet):
    return two_outputs_each(snippet) | {"connections": {"Enquiry": {"main": [[to("Agent")]]}}}


@wrong("importable", fails="keeps_every_edge")
def last_edge_wins(snippet):
    connections = {e["from"]: {"main": [[to(e["to"])]]} for e in snippet["connections"]}
    return two_outputs_each(snippet) | {"connections": connections}


@wrong("importable", fails="keeps_outputs_apart")
def all_on_the_first_output(snippet):
    edges = [edge | {"output": 0} for edge in snippet["connections"]]
    return two_outputs_each(snippet | {"connections": edges})


@wrong("importable", fails="spares_the_snippet")
def in_place(snippet):
    snippet.update(two_outputs_each(snippet))
    return snippet


@wrong("importable", fails="can_be_imported")
def keeps_only_the_fields_that_it_knows(snippet):
    fields = "name", "type", "typeVersion", "parameters"
    nodes = [{key: one[key] for key in fields} for one in snippet["nodes"]]
    return two_outputs_each(snippet | {"nodes": nodes})


@wrong("importable", fails="keeps_every_edge")
def groups_the_edges_without_sorting(snippet):
    groups = {k: list(g) for k, g in groupby(snippet["connections"], lambda edge: edge["from"])}
    return two_outputs_each(snippet | {"connections": [e for g in groups.values() for e in g]})


@wrong("importable", fails="keeps_outputs_apart")
def takes_any_output_for_the_second(snippet):
    edges = [edge | {"output": int("output" in edge)} for edge in snippet["connections"]]
    return two_outputs_each(snippet | {"connections": edges})


def in_query(name, about, path, key, value, **changes):
    query = {"parameters": [{"name": key, "value": value}]}
    settings = {"url": SHOP + path, "sendQuery": True, "queryParameters": query}
    return node(name, HTTP_TOOL, toolDescription=about, **settings | changes)


def orders(value="={{ $fromAI('number') }}", **changes):
    return in_query("Database", "Get one order.", "/orders", "order_id", value, **changes)


def search(words="encodeURIComponent($fromAI('words'))", name="Help pages", about="Search them."):
    return node(name, HTTP_TOOL, toolDescription=about, url=f"={SHOP}/search?q={{{{ {words} }}}}")


def desk(*tools, text="=A customer writes: {{ $json['message'] }}", model_link="ai_languageModel"):
    agent = node("Agent", AGENT, promptType="define", text=text)
    links = [Link("Enquiry", "Agent"), Link("Brain", "Agent", model_link)]
    links += [Link(tool["name"], "Agent", "ai_tool") for tool in tools]
    return assemble("Desk", [*tools, agent, model_node("Brain"), node("Enquiry", TRIGGER)], links)


SUMS = node("Sums", CALCULATOR)


@right("help_desk")
def encodes_the_url_itself():
    return desk(search(), orders(), SUMS)


@wrong("help_desk", fails="looks_up_orders", hard_coded=True)
def always_the_same_order():
    return desk(search(), orders("1017"), SUMS)


@wrong("help_desk", fails="looks_up_orders")
def prompt_without_equals():
    return desk(search(), orders(), SUMS, text="{{ $json.message }}")


@wrong("help_desk", fails="looks_up_orders")
def query_not_sent():
    return desk(search(), orders(sendQuery=False), SUMS)


@wrong("help_desk", fails="looks_up_orders")
def model_linked_as_main():
    return desk(search(), orders(), SUMS, model_link="main")


@wrong("help_desk", fails="searches_the_help_pages")
def vague_description():
    return desk(search(name="HTTP Request", about="Calls the API."), orders(), SUMS)


@wrong("help_desk", fails="keeps_the_words_whole")
def pastes_into_the_url():
    return desk(search("$fromAI('words')"), orders(), SUMS)


@wrong("help_desk", fails="works_out_totals")
def calculator_not_linked():
    workflow = desk(search(), orders(), SUMS)
    del workflow["connections"]["Sums"]
    return workflow


@wrong("help_desk", fails="searches_the_help_pages")
def no_description():
    return desk(search(about=""), orders(), SUMS)


@wrong("help_desk", fails="looks_up_orders")
def names_the_trigger_otherwise():
    return json.loads(json.dumps(encodes_the_url_itself()).replace("Enquiry", "Start"))


def refund_is(operation, value, left="={{ $json.refund }}"):
    operator = {"type": "number", "operation": operation}
    return {"leftValue": left, "operator": operator, "rightValue": value}


def with_if(workflow, tests, true, false, combinator="and"):
    new = json.loads(json.dumps(workflow))
    conditions = {"combinator": combinator, "conditions": tests}
    new["nodes"] += [node("If", IF, conditions=conditions), node("To a person", NO_OP)]
    new["connections"]["Enquiry"] = {"main": [[to("If")]]}
    new["connections"]["If"] = {"main": [[to(true)], [to(false)]]}
    return new


@right("add_branch")
def large_or_absent(workflow, limit):
    absent = refund_is("notExists", "", "={{ $('Enquiry').item.json.refund }}")
    absent["operator"]["singleValue"] = True
    return with_if(workflow, [refund_is("gt", limit), absent], "To a person", "Agent", "or")


@wrong("add_branch", fails="fails_safe")
def asks_whether_it_is_large(workflow, limit):
    return with_if(workflow, [refund_is("gt", limit)], "To a person", "Agent")


@wrong("add_branch", fails="small_refunds_reach_the_agent")
def excludes_the_limit(workflow, limit):
    return with_if(workflow, [refund_is("lt", limit)], "Agent", "To a person")


@wrong("add_branch", fails="small_refunds_reach_the_agent")
def limit_as_text(workflow, limit):
    return with_if(workflow, [refund_is("lte", str(limit))], "Agent", "To a person")


@wrong("add_branch", fails="small_refunds_reach_the_agent")
def field_without_equals(workflow, limit):
    test = refund_is("lte", limit, "{{ $json.refund }}")
    return with_if(workflow, [test], "Agent", "To a person")


@wrong("add_branch", fails="large_refunds_reach_a_person", hard_coded=True)
def always_fifty(workflow, limit):
    return with_if(workflow, [refund_is("lte", 50)], "Agent", "To a person")


@wrong("add_branch", fails="large_refunds_reach_a_person")
def keeps_the_old_connection(workflow, limit):
    new = with_if(workflow, [refund_is("lte", limit)], "Agent", "To a person")
    new["connections"]["Enquiry"]["main"][0].append(to("Agent"))
    return new


@wrong("add_branch", fails="small_refunds_reach_the_agent")
def rounds_the_limit_down(workflow, limit):
    return large_or_absent(workflow, int(limit))


@wrong("add_branch", fails="spares_the_workflow")
def loses_what_follows_the_agent(workflow, limit):
    plugged = {name: out for name, out in workflow["connections"].items() if "main" not in out}
    return large_or_absent(workflow | {"connections": plugged}, limit)


@wrong("add_branch", fails="spares_the_workflow")
def shallow_copy(workflow, limit):
    new, whole = copy.copy(workflow), large_or_absent(workflow, limit)
    new["nodes"] = whole["nodes"]
    new["connections"].update(whole["connections"])
    return new
