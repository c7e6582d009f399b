import time
import uuid

from agentlab.course.lab06.parts import sessions
from agentlab.course.lab06.parts.sessions import Checkpoint
from agentlab.course.shared.contracts.documents import KEYWORDS
from agentlab.course.shared.contracts.flow import follow
from agentlab.course.shared.contracts.small_runtime import merge
from agentlab.graph import END, START, StepLimitError
from agentlab.workshop.authoring.samples import right, wrong


@right("run_session")
def through_the_store(flow, given, store, session, max_steps=100):
    if store.load(session) is None:
        store.save(session, Checkpoint(given, dict(given), follow(flow, START, given)))
    now = store.load(session)
    if now.given != given:
        raise ValueError
    if now.due == END:
        return now.state
    if max_steps == 0:
        raise StepLimitError
    state = merge(now.state, flow.nodes[now.due](now.state), flow.reducers)
    store.save(session, Checkpoint(given=given, state=state, due=follow(flow, now.due, state)))
    return through_the_store(flow, given, store, session, max_steps - 1)


def resume(flow, given, store, session, max_steps, flaw=None):
    saved = None if flaw == "never loads" else store.load(session)
    if saved and saved.given != given and flaw != "any input":
        raise ValueError
    state, due = (saved.state, saved.due) if saved else (given, follow(flow, START, given))
    try:
        while due != END:
            if (max_steps := max_steps - 1) < 0:
                raise StepLimitError
            state = merge(state, flow.nodes[due](state), flow.reducers)
            ran, due = due, follow(flow, due, state)
            if flaw != "finally" and (flaw, due) != ("skips END", END):
                store.save(session, Checkpoint(given, state, ran if flaw == "ran" else due))
    finally:
        if flaw == "finally":
            store.save(session, Checkpoint(given, state, due))
    return state


@wrong("run_session", fails="saves_every_step")
def saves_the_node_that_ran(*args, max_steps=100):
    return resume(*args, max_steps, "ran")


@wrong("run_session", fails="saves_every_step")
def saves_on_the_way_out(*args, max_steps=100):
    return resume(*args, max_steps, "finally")


@wrong("run_session", fails="pays_once")
def never_loads(*args, max_steps=100):
    return resume(*args, max_steps, "never loads")


@wrong("run_session", fails="finished_is_free")
def does_not_save_the_end(*args, max_steps=100):
    return resume(*args, max_steps, "skips END")


@wrong("run_session", fails="refuses_another_input")
def resumes_on_any_input(*args, max_steps=100):
    return resume(*args, max_steps, "any input")


@wrong("run_session", fails="keeps_the_step_limit")
def has_no_limit(*args, max_steps=100):
    return resume(*args, 10**9)


@wrong("run_session", fails="runs_a_new_session")
def calls_the_course_loop(*args, max_steps=100):
    return sessions.run_session(*args, max_steps)


@wrong("run_session", fails="keeps_sessions_apart", hard_coded=True)
def always_the_example_session(flow, given, store, session, max_steps=100):
    return resume(flow, given, store, "hosting-1", max_steps)


@wrong("run_session", fails="refuses_another_input")
def returns_a_finished_session_unchecked(flow, given, store, session, max_steps=100):
    if (saved := store.load(session)) and saved.due == END:
        return saved.state
    return resume(flow, given, store, session, max_steps)


@wrong("run_session", fails="runs_a_new_session")
def start_is_always_a_name(flow, given, store, session, max_steps=100):
    if not store.load(session):
        store.save(session, Checkpoint(given, given, flow.edges[START]))
    return resume(flow, given, store, session, max_steps)


@wrong("run_session", fails="pays_once")
def puts_the_input_over_the_saved_state(flow, given, store, session, max_steps=100):
    if saved := store.load(session):
        store.save(session, Checkpoint(saved.given, saved.state | saved.given, saved.due))
    return resume(flow, given, store, session, max_steps)


@wrong("run_session", fails="pays_once")
def compares_the_input_with_the_state(flow, given, store, session, max_steps=100):
    if (saved := store.load(session)) and saved.state != given:
        raise ValueError
    return resume(flow, given, store, session, max_steps)


@wrong("run_session", fails="pays_once")
def hides_a_failed_node(flow, given, store, session, max_steps=100):
    try:
        return resume(flow, given, store, session, max_steps)
    except OSError:
        return store.load(session).state


def persist(desk, text, key, tries):
    try:
        return desk.open(text, key)
    except TimeoutError:
        if tries == 1:
            raise
        return persist(desk, text, key, tries - 1)


def file_with(desk, comparisons, key_of, tries=3):
    short = [c for c in comparisons if c.finding != "meets"]
    return {c.item.policy_area: persist(desk, repr(c), key_of(c), tries) for c in short}


@right("file_tickets")
def keyed_by_digest(desk, session, comparisons, tries=3):
    def digest(comparison):
        return uuid.uuid5(uuid.NAMESPACE_OID, repr((session, comparison.item.policy_area))).hex

    return file_with(desk, comparisons[::-1], digest, tries)


@right("file_tickets")
def retries_in_rounds(desk, session, comparisons):
    areas, tickets = [c.item.policy_area for c in comparisons if c.finding != "meets"], {}
    for is_last_round in (False, False, True):
        for area in [area for area in areas if area not in tickets]:
            try:
                tickets[area] = desk.open(area, repr((session, area)))
            except TimeoutError:
                if is_last_round:
                    raise
    return tickets


@wrong("file_tickets", fails="survives_a_crash")
def has_no_key(desk, session, comparisons):
    return file_with(desk, comparisons, lambda c: None)


@wrong("file_tickets", fails="survives_a_crash")
def draws_a_random_key(desk, session, comparisons):
    return file_with(desk, comparisons, lambda c: uuid.uuid4().hex)


@wrong("file_tickets", fails="opens_tickets")
def keyed_by_session(desk, session, comparisons):
    return file_with(desk, comparisons, lambda c: session)


@wrong("file_tickets", fails="opens_tickets")
def keyed_by_section(desk, session, comparisons):
    return file_with(desk, comparisons, lambda c: f"{session}/{c.item.contract_section_id}")


@wrong("file_tickets", fails="ignores_rewording")
def keyed_by_text(desk, session, comparisons):
    return file_with(desk, comparisons, lambda c: f"{session}/{c}")


@wrong("file_tickets", fails="ignores_rewording")
def keyed_by_position(desk, session, comparisons):
    return file_with(desk, comparisons, lambda c: f"{session}/{comparisons.index(c)}")


@wrong("file_tickets", fails="retries_a_timeout")
def tries_twice(*args):
    return keyed_by_digest(*args, tries=2)


@wrong("file_tickets", fails="gives_up")
def tries_four_times(*args):
    return keyed_by_digest(*args, tries=4)


@wrong("file_tickets", fails="tells_sessions_apart", hard_coded=True)
def keyed_by_the_example_session(desk, session, comparisons):
    return keyed_by_digest(desk, "hosting-3", comparisons)


@wrong("file_tickets", fails="tells_sessions_apart")
def keyed_by_area(desk, session, comparisons):
    return file_with(desk, comparisons, lambda c: c.item.policy_area)


@wrong("file_tickets", fails="survives_a_crash")
def keyed_by_identity(desk, session, comparisons):
    return file_with(desk, comparisons, lambda c: f"{session}/{id(c.item)}")


@wrong("file_tickets", fails="survives_a_crash")
def keyed_with_the_time(desk, session, comparisons):
    return keyed_by_digest(desk, f"{session}/{int(time.time())}", comparisons)


RUN_IDS = {}


@wrong("file_tickets", fails="survives_a_crash")
def remembers_random_keys_in_a_global(desk, session, comparisons):
    return keyed_by_digest(desk, RUN_IDS.setdefault(session, uuid.uuid4().hex), comparisons)


def sections_on(words, contract):
    return [id_ for id_, text in contract.items() if any(w in text.lower() for w in words)]


@right("check_plan")
def item_by_item(plan, contract, keywords):
    areas = [item.policy_area for item in plan]
    problems = {area: "not planned once" for area in keywords if areas.count(area) != 1}
    for item in plan:
        found = sections_on(keywords[item.policy_area], contract)
        if item.contract_section_id is None:
            if found:
                problems[item.policy_area] = "not missing"
        elif item.contract_section_id not in found:
            problems[item.policy_area] = "wrong section"
    return problems


def excusing(is_excused, plan, contract, keywords):
    excused = {item.policy_area for item in plan if is_excused(item.contract_section_id)}
    problems = item_by_item(plan, contract, keywords)
    return {area: why for area, why in problems.items() if area not in excused}


@wrong("check_plan", fails="catches_wrong_sections")
def only_checks_that_it_exists(plan, contract, keywords):
    return excusing(lambda section: section in contract, plan, contract, keywords)


@wrong("check_plan", fails="catches_wrong_sections")
def stops_at_the_first(*args):
    return dict(list(item_by_item(*args).items())[:1])


@wrong("check_plan", fails="catches_invented_sections")
def skips_unknown_sections(plan, contract, keywords):
    return excusing(lambda section: section and section not in contract, plan, contract, keywords)


@wrong("check_plan", fails="catches_false_absence")
def trusts_none(*args):
    return excusing(lambda section: section is None, *args)


@wrong("check_plan", fails="catches_gaps_and_repeats")
def loops_over_the_plan(plan, contract, keywords):
    return item_by_item(plan, contract, {i.policy_area: keywords[i.policy_area] for i in plan})


@wrong("check_plan", fails="accepts_either_section")
def wants_the_first_match(plan, contract, keywords):
    firsts = [id_ for words in keywords.values() for id_ in sections_on(words, contract)[:1]]
    return item_by_item(plan, {id_: contract[id_] for id_ in firsts}, keywords)


@wrong("check_plan", fails="passes_a_sound_plan")
def doubts_everything(plan, contract, keywords):
    return dict.fromkeys(keywords, "unsure")


@wrong("check_plan", fails="passes_a_sound_plan", hard_coded=True)
def uses_the_example_keywords(plan, contract, keywords):
    return item_by_item(plan, contract, {area: KEYWORDS.get(area, ()) for area in keywords})


@wrong("check_plan", fails="passes_a_sound_plan")
def matches_whole_words_only(plan, contract, keywords):
    spaced = {area: [f" {word} " for word in words] for area, words in keywords.items()}
    return item_by_item(plan, {k: f" {v} ".replace(".", " ") for k, v in contract.items()}, spaced)


@wrong("check_plan", fails="passes_a_sound_plan")
def expects_the_policys_order(plan, contract, keywords):
    moved = {area for area, item in zip(keywords, plan, strict=False) if item.policy_area != area}
    problems = item_by_item(plan, contract, keywords)
    return problems or dict.fromkeys(moved, "not in its place")


@wrong("check_plan", fails="catches_gaps_and_repeats")
def stops_after_gaps_and_repeats(plan, contract, keywords):
    problems = item_by_item(plan, contract, keywords)
    return {area: why for area, why in problems.items() if why == "not planned once"} or problems


@wrong("check_plan", fails="catches_gaps_and_repeats")
def passes_an_empty_plan(plan, contract, keywords):
    return item_by_item(plan, contract, keywords) if plan else {}
