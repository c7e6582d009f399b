import hashlib
import json
import uuid
from collections import deque

from agentlab.course.lab26.parts.office import LetterState, ParcelState
from agentlab.graph import END, START, Graph, Pause
from agentlab.workshop.authoring.samples import right, wrong


def gate(
    match,
    send,
    question="{address}: {item}?",
    key=lambda state: "parcel " + state["claim_id"],
    rematch=False,
    obeys=True,
):
    def act(state):
        if state["approved"] or not obeys:
            item = match(state["claim"]) if rematch else state["item"]
            send(item, state["address"], key(state))

    graph = Graph(ParcelState)
    graph.node("propose", lambda state: {"item": match(state["claim"])})
    graph.node("wait", lambda state: Pause(question.format(**state)))
    graph.node("act", act)
    for source, target in [(START, "propose"), ("propose", "wait"), ("wait", "act"), ("act", END)]:
        graph.edge(source, target)
    return graph


@right("build_gate")
def with_no_branch(match, send):
    return gate(match, send)


@wrong("build_gate", fails="asks_first", hard_coded=True)
def always_the_watch(match, send):
    return gate(match, send, question="Post the steel watch to 4 Mill Lane?")


@wrong("build_gate", fails="sends_what_was_shown")
def matches_again(match, send):
    return gate(match, send, rematch=True)


@wrong("build_gate", fails="obeys_a_refusal")
def any_answer_is_yes(match, send):
    return gate(match, send, obeys=False)


@wrong("build_gate", fails="sends_one_parcel")
def fresh_key(match, send):
    return gate(match, send, key=lambda state: str(uuid.uuid4()))


@wrong("build_gate", fails="sends_one_parcel")
def keyed_by_address(match, send):
    return gate(match, send, key=lambda state: state["address"])


@right("build_gate")
def keyed_by_digest(match, send):
    return gate(match, send, key=lambda state: hashlib.sha256(repr(state).encode()).hexdigest())


@wrong("build_gate", fails="sends_one_parcel")
def keyed_by_hash(match, send):
    return gate(match, send, key=lambda state: f"parcel {hash(state['claim_id']) % 10**8}")


POSTED = set()


@wrong("build_gate", fails="sends_one_parcel")
def remembers_in_a_global(match, send):
    def send_once(what, to, key):
        if key not in POSTED:
            POSTED.add(key)
            send(what, to)

    return gate(match, send_once)


@wrong("build_gate", fails="sends_one_parcel")
def catches_the_crash(match, send):
    def send_quietly(what, to, key):
        try:
            send(what, to)
        except BaseException:
            return

    return gate(match, send_quietly)


@wrong("build_gate", fails="asks_first")
def asks_may_i_go_ahead(match, send):
    return gate(match, send, question="May I go ahead?")


def review(write, problems, send, back="wait", sends="letter", keyed=True, rules_first=False):
    def route(state):
        if back and problems(state["letter"]) and (state["approved"] or rules_first):
            return back
        return "act" if state["approved"] else END

    graph = Graph(LetterState)
    graph.node("write", lambda s: dict.fromkeys(["draft", "letter"], write(s["claim"])))
    graph.node("wait", lambda s: Pause("\n".join(problems(s["letter"])) or "Send it?"))
    graph.node("act", lambda s: send(s[sends], s["address"], key=s["claim_id"] if keyed else None))
    graph.edge(START, "write")
    graph.edge("write", "wait")
    graph.branch("wait", route, ["write", "wait", "act", END])
    graph.edge("act", END)
    return graph


@right("build_review")
def a_problem_a_line(write, problems, send):
    return review(write, problems, send)


@wrong("build_review", fails="offers_the_draft", hard_coded=True)
def knows_only_the_hours(write, problems, send):
    return review(write, lambda text: ["Fill in [hours]."] * ("[hours]" in text), send)


@wrong("build_review", fails="sends_the_edit")
def sends_the_draft(write, problems, send):
    return review(write, problems, send, sends="draft")


@wrong("build_review", fails="checks_each_edit")
def trusts_the_person(write, problems, send):
    return review(write, problems, send, back=None)


@wrong("build_review", fails="checks_each_edit")
def drafts_again(write, problems, send):
    return review(write, problems, send, back="write")


@wrong("build_review", fails="discards")
def must_mend_to_discard(write, problems, send):
    return review(write, problems, send, rules_first=True)


@wrong("build_review", fails="sends_one_letter")
def no_key(write, problems, send):
    return review(write, problems, send, keyed=False)


@wrong("build_review", fails="sends_one_letter")
def letter_keyed_by_hash(write, problems, send):
    return review(write, problems, lambda what, to, key: send(what, to, str(hash((key, what)))))


@wrong("build_review", fails="checks_each_edit")
def checks_only_a_changed_letter(write, problems, send):
    graph = review(write, problems, send)
    route = graph.edges.pop("wait")[0].choose
    graph.branch(
        "wait",
        lambda s: "act" if s["approved"] and s["letter"] == s["draft"] else route(s),
        ["wait", "act", END],
    )
    return graph


@wrong("build_review", fails="sends_the_edit")
def sends_the_draft_for_an_empty_edit(write, problems, send):
    graph = review(write, problems, send)
    graph.nodes["act"] = lambda s: send(s["letter"] or s["draft"], s["address"], s["claim_id"])
    return graph


@right("shelve_or_ask")
def by_pattern(item, reply, shelves, threshold):
    try:
        said = json.loads(reply)
    except json.JSONDecodeError:
        said = None
    match said:
        case {"confidence": bool()}:
            pass
        case {"shelf": str(shelf), "confidence": int(sure) | float(sure)}:
            if shelf in shelves and 1 >= sure >= threshold:
                return {"by": "model", "shelf": shelf}
    return Pause(item)


@wrong("shelve_or_ask", fails="asks_when_unsure", hard_coded=True)
def always_point_nine(item, reply, shelves, threshold):
    return by_pattern(item, reply, shelves, 0.9)


@wrong("shelve_or_ask", fails="acts_when_sure")
def strictly_above(item, reply, shelves, threshold):
    return by_pattern(item, reply, shelves, threshold + 1e-9)


@wrong("shelve_or_ask", fails="asks_about_odd_confidence")
@wrong("shelve_or_ask", fails="asks_about_unknown_shelves")
@wrong("shelve_or_ask", fails="asks_about_unreadable_replies")
def asks_only_below(item, reply, shelves, threshold):
    said = json.loads(reply)
    if said["confidence"] < threshold:
        return Pause(item)
    return {"shelf": said["shelf"], "by": "model"}


def tidied(tidy, item, reply, shelves, threshold):
    try:
        said = json.loads(reply)
        return by_pattern(item, json.dumps(said | tidy(said)), shelves, threshold)
    except (ValueError, KeyError, TypeError, AttributeError):
        return Pause(item)


@wrong("shelve_or_ask", fails="asks_about_odd_confidence")
def converts_text_to_a_number(*args):
    return tidied(lambda said: {"confidence": float(str(said["confidence"]))}, *args)


@wrong("shelve_or_ask", fails="asks_about_unreadable_replies")
def takes_no_confidence_for_zero(*args):
    return tidied(lambda said: {"confidence": said.get("confidence", 0)}, *args)


@wrong("shelve_or_ask", fails="acts_when_sure")
def takes_zero_for_no_confidence(*args):
    return tidied(lambda said: {"confidence": said["confidence"] or None}, *args)


@wrong("shelve_or_ask", fails="asks_about_unknown_shelves")
def ignores_the_shelfs_case(*args):
    return tidied(lambda said: {"shelf": said["shelf"].lower()}, *args)


def level(record, window, earn, keep, gap, forgets=True):
    seen, free, unchecked = deque(maxlen=window), False, 0
    for mark in record:
        unchecked = unchecked + 1 if mark is None else 0
        if mark is not None:
            seen.append(mark)
            was_free = free
            free = len(seen) == window and seen.count(True) >= (keep if free else earn)
            if was_free and not free and forgets:
                seen.clear()
    return ("spot check" if unchecked >= gap else "alone") if free else "supervised"


@right("oversight")
def with_a_deque(record, window, earn, keep, gap):
    return level(record, window, earn, keep, gap)


@wrong("oversight", fails="earns_trust", hard_coded=True)
def always_twenty(record, window, earn, keep, gap):
    return level(record, 20, 19, 18, 3)


@wrong("oversight", fails="keeps_trust")
def one_bar(record, window, earn, keep, gap):
    return level(record, window, earn, earn, gap)


@wrong("oversight", fails="loses_trust")
@wrong("oversight", fails="spot_checks")
def silence_is_praise(record, window, earn, keep, gap):
    return level([mark is not False for mark in record], window, earn, keep, gap)


@wrong("oversight", fails="earns_it_back")
def never_forgets(record, window, earn, keep, gap):
    return level(record, window, earn, keep, gap, forgets=False)


@wrong("oversight", fails="spot_checks")
def takes_false_for_unchecked(record, window, earn, keep, gap):
    if level(record, window, earn, keep, gap) == "supervised":
        return "supervised"
    return "alone" if any(record[-gap:]) else "spot check"


@wrong("oversight", fails="spot_checks")
def spot_checks_before_trust(record, window, earn, keep, gap):
    if record[-gap:] == [None] * gap:
        return "spot check"
    return level(record, window, earn, keep, gap)


@wrong("oversight", fails="earns_trust")
def always_allows_one_mistake(record, window, earn, keep, gap):
    return level(record, window, window - 1, keep, gap)


@wrong("oversight", fails="earns_trust")
def reads_only_the_last_window(record, window, earn, keep, gap):
    return level(record[-window:], window, keep, keep, gap)


@wrong("oversight", fails="keeps_trust")
def reads_only_recent_windows(record, window, earn, keep, gap):
    return level(record[-4 * window :], window, earn, keep, gap)
