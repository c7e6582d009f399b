import json

from agentlab.course.lab26.parts.office import LetterState, ParcelState
from agentlab.graph import END, START, Graph, Pause
from agentlab.workshop.authoring.samples import right, wrong


@right("build_gate")
def build_gate(match, send):
    def post(state):
        send(state["item"], state["address"], key=state["claim_id"])

    graph = Graph(ParcelState)
    graph.node("match", lambda s: {"item": match(s["claim"])})
    graph.node("ask", lambda s: Pause(f"Post {s['item']} to {s['address']}?"))
    graph.node("post", post)
    graph.edge(START, "match")
    graph.edge("match", "ask")
    graph.branch("ask", lambda s: "post" if s["approved"] else END, ["post", END])
    graph.edge("post", END)
    return graph


@wrong("build_gate", fails="sends_one_parcel")
def keyed_by_the_item(match, send):
    def post(state):
        send(state["item"], state["address"], key=state["item"])

    graph = Graph(ParcelState)
    graph.node("match", lambda s: {"item": match(s["claim"])})
    graph.node("ask", lambda s: Pause(f"Post {s['item']} to {s['address']}?"))
    graph.node("post", post)
    graph.edge(START, "match")
    graph.edge("match", "ask")
    graph.branch("ask", lambda s: "post" if s["approved"] else END, ["post", END])
    graph.edge("post", END)
    return graph


def review_graph(write, problems, send, after):
    graph = Graph(LetterState)
    graph.node("write", lambda s: dict.fromkeys(["draft", "letter"], write(s["claim"])))
    graph.node("ask", lambda s: Pause("Send? " + "; ".join(problems(s["letter"]))))
    graph.node("post", lambda s: send(s["letter"], s["address"], key=s["claim_id"]))
    graph.edge(START, "write")
    graph.edge("write", "ask")
    graph.branch("ask", after, ["ask", "post", END])
    graph.edge("post", END)
    return graph


@right("build_review")
def build_review(write, problems, send):
    def after(s):
        if not s["approved"]:
            return END
        return "ask" if problems(s["letter"]) else "post"

    return review_graph(write, problems, send, after)


@wrong("build_review", fails="sends_the_edit")
def checks_the_draft_again(write, problems, send):
    def after(s):
        return ("ask" if problems(s["draft"]) else "post") if s["approved"] else END

    return review_graph(write, problems, send, after)


@right("shelve_or_ask")
def shelve_or_ask(item, reply, shelves, threshold):
    try:
        said = json.loads(reply)
        sure = said["confidence"]
        if said["shelf"] in shelves and type(sure) in (int, float) and threshold <= sure <= 1:
            return {"shelf": said["shelf"], "by": "model"}
    except (ValueError, KeyError, TypeError):
        pass
    return Pause(f"Where does {item} go?")


@right("oversight")
def oversight(record, window, earn, keep, gap):
    trusted, seen = False, []
    for result in record:
        if result is None:
            continue
        seen.append(result)
        if len(seen) >= window:
            good = sum(seen[-window:])
            if not trusted:
                trusted = good >= earn
            elif good < keep:
                trusted, seen = False, []
    if not trusted:
        return "supervised"
    return "spot check" if record[-gap:] == [None] * gap else "alone"
