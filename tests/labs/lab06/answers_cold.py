"""Answers written from the learner's notebook alone."""

from collections import Counter
from contextlib import suppress

from agentlab.builds.types import Finding
from agentlab.course.lab06.parts.sessions import Checkpoint
from agentlab.course.shared.contracts.flow import follow
from agentlab.course.shared.contracts.small_runtime import merge
from agentlab.graph import END, START, StepLimitError
from agentlab.workshop.authoring.samples import right, wrong


@right("run_session")
def run_session(flow, given, store, session, max_steps=100):
    saved = store.load(session)
    if saved is None:
        state, due = given, follow(flow, START, given)
    elif saved.given != given:
        raise ValueError("another input")
    else:
        state, due = saved.state, saved.due
    steps = 0
    while due != END:
        if steps == max_steps:
            raise StepLimitError("too many steps")
        state = merge(state, flow.nodes[due](state), flow.reducers)
        due = follow(flow, due, state)
        store.save(session, Checkpoint(given, state, due))
        steps += 1
    return state


@right("run_session")
def always_from_the_store(flow, given, store, session, max_steps=100):
    if not store.load(session):
        store.save(session, Checkpoint(given, given, follow(flow, START, given)))
    if store.load(session).given != given:
        raise ValueError(session)
    for _ in range(max_steps):
        at = store.load(session)
        if at.due == END:
            break
        state = merge(at.state, flow.nodes[at.due](at.state), flow.reducers)
        store.save(session, Checkpoint(given, state, follow(flow, at.due, state)))
    if store.load(session).due != END:
        raise StepLimitError
    return store.load(session).state


@wrong("run_session", fails="finished_is_free")
def end_by_identity(flow, given, store, session, max_steps=100):
    saved = store.load(session)
    if saved and saved.given == given and saved.due is not END:
        flow.nodes[saved.due]
    return run_session(flow, given, store, session, max_steps)


@wrong("run_session", fails="finished_is_free")
def saves_before_the_step(flow, given, store, session, max_steps=100):
    at = store.load(session) or Checkpoint(given, given, follow(flow, START, given))
    if at.given != given:
        raise ValueError(session)
    state, due = at.state, at.due
    for _ in range(max_steps):
        if due != END:
            store.save(session, Checkpoint(given, state, due))
            state = merge(state, flow.nodes[due](state), flow.reducers)
            due = follow(flow, due, state)
    if due != END:
        raise StepLimitError
    return state


@right("file_tickets")
def file_tickets(desk, session, comparisons):
    tickets = {}
    for comparison in comparisons:
        if comparison.finding is Finding.MEETS:
            continue
        area = comparison.item.policy_area
        for attempt in range(3):
            try:
                tickets[area] = desk.open(f"{area}: {comparison.finding}", key=f"{session}:{area}")
                break
            except TimeoutError:
                if attempt == 2:
                    raise
    return tickets


@wrong("file_tickets", fails="opens_tickets")
def tuple_for_a_key(desk, session, comparisons):
    def ticket(area):
        for _ in range(2):
            with suppress(TimeoutError):
                return desk.open(area, key=(session, area))
        return desk.open(area, key=(session, area))

    return {
        c.item.policy_area: ticket(c.item.policy_area)
        for c in comparisons
        if c.finding != Finding.MEETS
    }


def keyed(desk, comparisons, key):
    class Rekeyed:
        def open(self, text, key=None, choose=key):
            area = key.partition(":")[2]
            return desk.open(
                text, key=choose(next(c for c in comparisons if c.item.policy_area == area))
            )

    return file_tickets(Rekeyed(), "", comparisons)


@wrong("file_tickets", fails="ignores_rewording")
def finding_in_the_key(desk, session, comparisons):
    return keyed(desk, comparisons, lambda c: f"{session}:{c.item.policy_area}:{c.finding}")


@wrong("file_tickets", fails="survives_a_crash")
def hash_for_a_key(desk, session, comparisons):
    return keyed(desk, comparisons, lambda c: str(hash((session, c.item.policy_area))))


@wrong("file_tickets", fails="opens_tickets")
def section_for_a_key(desk, session, comparisons):
    return keyed(desk, comparisons, lambda c: f"{session}:{c.item.contract_section_id}")


@right("check_plan")
def check_plan(plan, contract, keywords):
    problems = {}
    for area, words in keywords.items():
        on = [s for s, text in contract.items() if any(w in text.lower() for w in words)]
        items = [item for item in plan if item.policy_area == area]
        if len(items) != 1:
            problems[area] = f"{len(items)} items"
        elif items[0].contract_section_id not in (on or [None]):
            problems[area] = f"names {items[0].contract_section_id}, expected {on}"
    return problems


@right("check_plan")
def item_by_item(plan, contract, keywords):
    counts = Counter(item.policy_area for item in plan)
    problems = {area: "not once" for area in keywords if counts[area] != 1}
    for item in plan:
        section = item.contract_section_id
        text = " ".join(contract.values()) if section is None else contract.get(section, "")
        if any(word in text.lower() for word in keywords[item.policy_area]) == (section is None):
            problems[item.policy_area] = "wrong section"
    return problems


@wrong("check_plan", fails="passes_a_sound_plan")
def whole_words(plan, contract, keywords):
    every = {word for words in keywords.values() for word in words}
    cut = {s: " ".join(every & set(text.lower().split())) for s, text in contract.items()}
    return check_plan(plan, cut, keywords)


@wrong("check_plan", fails="passes_a_sound_plan")
def first_keyword_only(plan, contract, keywords):
    return check_plan(plan, contract, {area: words[:1] for area, words in keywords.items()})
