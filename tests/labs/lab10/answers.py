import json

from agentlab.core import count_tokens
from agentlab.workshop.authoring.samples import right, wrong


@right("rework")
async def with_a_list_of_drafts(task, writer, reviewer, max_reworks):
    drafts = [await writer.reply([task])]
    while (review := await reviewer.reply([task, drafts[-1]])).content != "APPROVED":
        if len(drafts) > max_reworks:
            return "out of reworks", drafts[-1]
        drafts.append(await writer.reply([task, drafts[-1], review]))
        if drafts[-1] in drafts[:-1]:
            return "stuck", drafts[-1]
    return "approved", drafts[-1]


@wrong("rework", fails="ends_an_endless_debate")
async def endless_debate(task, writer, reviewer, max_reworks):
    draft = await writer.reply([task])
    while (review := await reviewer.reply([task, draft])).content != "APPROVED":
        draft = await writer.reply([task, draft, review])
    return "approved", draft


@wrong("rework", fails="ends_an_endless_debate")
async def searches_for_approved(task, writer, reviewer, max_reworks):
    draft = await writer.reply([task])
    review = await reviewer.reply([task, draft])
    return "approved" if "APPROVED" in review.content else "out of reworks", draft


@wrong("rework", fails="notices_a_repeat")
async def remembers_one_draft(task, writer, reviewer, max_reworks):
    shown = [task]
    for _ in range(max_reworks + 1):
        if (draft := await writer.reply(shown)) in shown:
            return "stuck", draft
        if (review := await reviewer.reply([task, draft])).content == "APPROVED":
            return "approved", draft
        shown = [task, draft, review]
    return "out of reworks", draft


@wrong("rework", fails="carries_the_review")
async def drops_the_review(task, writer, reviewer, max_reworks):
    for _ in range(max_reworks + 1):
        draft = await writer.reply([task])
        if (await reviewer.reply([task, draft])).content == "APPROVED":
            return "approved", draft
    return "out of reworks", draft


@wrong("rework", fails="stops_at_approval", hard_coded=True)
async def always_stuck(task, writer, reviewer, max_reworks):
    return "stuck", await writer.reply([task])


@right("accept_post")
def with_match(reply, problems):
    match json.loads(reply):
        case {"done": True, "post": str(post)}:
            if problems(post):
                raise ValueError(f"Not yet: {problems(post)}")
            return post
    raise ValueError("not a finished post")


@wrong("accept_post", fails="verifies_the_claim")
def trusts_the_flag(reply, problems):
    return with_match(reply, lambda post: [])


@wrong("accept_post", fails="verifies_the_claim")
def names_one_problem(reply, problems):
    return with_match(reply, lambda post: problems(post)[:1])


@wrong("accept_post", fails="needs_the_claim")
def takes_any_truthy_flag(reply, problems):
    claim = json.loads(reply)
    return with_match(json.dumps(claim | {"done": bool(claim.get("done"))}), problems)


@wrong("accept_post", fails="needs_the_shape")
def assumes_the_shape(reply, problems):
    claim = json.loads(reply)
    if claim["done"] is not True or problems(claim["post"]):
        raise ValueError("not finished")
    return claim["post"]


@wrong("accept_post", fails="accepts_finished_work", hard_coded=True)
def knows_one_tutorial(reply, problems):
    return "# Stopping a process on Linux"


def fits(messages, budget):
    return sum(count_tokens(message.content) for message in messages) <= budget


@right("compact")
async def by_moving_messages(history, summariser, budget, keep):
    if fits(history, budget):
        return list(history)
    task, *middle = history
    recent = [middle.pop() for _ in range(min(keep, len(middle)))][::-1]
    if middle and fits(result := [task, await summariser.reply(middle), *recent], budget):
        return result
    raise ValueError("it does not fit")


@wrong("compact", fails="summarises_the_middle")
async def slices_from_the_end(history, summariser, budget, keep):
    return [history[0], await summariser.reply(history[1:-keep]), *history[-keep:]]


@wrong("compact", fails="summarises_the_middle")
async def changes_the_history(history, summariser, budget, keep):
    history[:] = await by_moving_messages(history, summariser, budget, keep)
    return history


@wrong("compact", fails="leaves_what_fits")
async def is_one_token_too_strict(history, summariser, budget, keep):
    return await by_moving_messages(history, summariser, budget - 1, keep)


@wrong("compact", fails="admits_it_cannot_fit")
async def trusts_the_summary(history, summariser, budget, keep):
    if fits(history, budget):
        return history
    cut = len(history) - keep
    return [history[0], await summariser.reply(history[1:cut]), *history[cut:]]


@wrong("compact", fails="summarises_the_middle", hard_coded=True)
async def always_keeps_two(history, summariser, budget, keep):
    return await by_moving_messages(history, summariser, budget, 2)


@right("follow_handoffs")
async def by_recursion(question, desks, first, before=()):
    route, reply = (*before, first), await desks[first].reply([question])
    word, _, name = reply.content.partition(" ")
    if word != "HANDOFF":
        return "answered", route, reply
    if name in route or name not in desks:
        return "circle" if name in desks else "no such desk", route, reply
    return await by_recursion(question, desks, name, route)


async def follow(question, desks, name, is_circle, is_handoff=lambda t: t.startswith("HANDOFF ")):
    route = []
    while True:
        route.append(name)
        reply = await desks[name].reply([question])
        if not is_handoff(reply.content):
            return "answered", route, reply
        if is_circle(name := reply.content.split()[-1], route):
            return "circle", route, reply


@wrong("follow_handoffs", fails="ends_circular_delegation")
async def circular_delegation(question, desks, first):
    return await follow(question, desks, first, lambda name, route: False)


@wrong("follow_handoffs", fails="ends_circular_delegation")
async def refuses_only_the_sender(question, desks, first):
    return await follow(question, desks, first, lambda name, route: name in route[-2:])


@wrong("follow_handoffs", fails="reaches_the_answer", hard_coded=True)
async def assumes_four_desks(question, desks, first):
    return await follow(question, desks, first, lambda name, route: len(route) == 4)


@wrong("follow_handoffs", fails="reports_a_stranger")
async def trusts_the_name(question, desks, first):
    return await follow(question, desks, first, lambda name, route: name in route)


@wrong("follow_handoffs", fails="reads_only_the_signal")
async def searches_for_the_word(question, desks, first):
    return await follow(
        question, desks, first, lambda n, route: n in route, lambda t: "HANDOFF" in t
    )


@wrong("rework", fails="ends_an_endless_debate")
async def takes_whatever_starts_with_approved(task, writer, reviewer, max_reworks):
    shown, seen = [task], set()
    for _ in range(max_reworks + 1):
        draft = await writer.reply(shown)
        if draft.content in seen:
            return "stuck", draft
        seen.add(draft.content)
        review = await reviewer.reply([task, draft])
        if review.content.startswith("APPROVED"):
            return "approved", draft
        shown = [task, draft, review]
    return "out of reworks", draft


@wrong("rework", fails="ends_an_endless_debate")
async def takes_approved_in_any_case(task, writer, reviewer, max_reworks):
    shown, seen = [task], set()
    for _ in range(max_reworks + 1):
        draft = await writer.reply(shown)
        if draft.content in seen:
            return "stuck", draft
        seen.add(draft.content)
        review = await reviewer.reply([task, draft])
        if review.content.upper() == "APPROVED":
            return "approved", draft
        shown = [task, draft, review]
    return "out of reworks", draft


@wrong("rework", fails="ends_an_endless_debate")
async def ends_with(task, writer, reviewer, max_reworks):
    shown, seen = [task], set()
    for _ in range(max_reworks + 1):
        draft = await writer.reply(shown)
        if draft.content in seen:
            return "stuck", draft
        seen.add(draft.content)
        review = await reviewer.reply([task, draft])
        if review.content.endswith("APPROVED"):
            return "approved", draft
        shown = [task, draft, review]
    return "out of reworks", draft


@wrong("rework", fails="notices_a_repeat")
async def remembers_only_the_first_draft(task, writer, reviewer, max_reworks):
    shown, seen = [task], set()
    for _ in range(max_reworks + 1):
        draft = await writer.reply(shown)
        if draft.content in seen:
            return "stuck", draft
        seen = seen or {draft.content}
        review = await reviewer.reply([task, draft])
        if review.content == "APPROVED":
            return "approved", draft
        shown = [task, draft, review]
    return "out of reworks", draft


@wrong("rework", fails="ends_an_endless_debate")
async def compares_drafts_in_any_case(task, writer, reviewer, max_reworks):
    shown, seen = [task], set()
    for _ in range(max_reworks + 1):
        draft = await writer.reply(shown)
        if draft.content.lower() in seen:
            return "stuck", draft
        seen.add(draft.content.lower())
        review = await reviewer.reply([task, draft])
        if review.content == "APPROVED":
            return "approved", draft
        shown = [task, draft, review]
    return "out of reworks", draft


@wrong("rework", fails="ends_an_endless_debate")
async def takes_a_shortened_draft_for_a_repeat(task, writer, reviewer, max_reworks):
    shown, seen = [task], set()
    for _ in range(max_reworks + 1):
        draft = await writer.reply(shown)
        if any(draft.content in earlier for earlier in seen):
            return "stuck", draft
        seen.add(draft.content)
        review = await reviewer.reply([task, draft])
        if review.content == "APPROVED":
            return "approved", draft
        shown = [task, draft, review]
    return "out of reworks", draft


@wrong("rework", fails="stops_at_approval")
async def is_stuck_when_a_review_repeats(task, writer, reviewer, max_reworks):
    shown, seen = [task], set()
    for _ in range(max_reworks + 1):
        draft = await writer.reply(shown)
        if draft.content in seen:
            return "stuck", draft
        seen.add(draft.content)
        review = await reviewer.reply([task, draft])
        if review.content == "APPROVED":
            return "approved", draft
        if review in shown:
            return "stuck", draft
        shown = [task, draft, review]
    return "out of reworks", draft


@wrong("rework", fails="ends_an_endless_debate")
async def remembers_between_calls(task, writer, reviewer, max_reworks, seen=set()):  # noqa: B006
    shown = [task]
    for _ in range(max_reworks + 1):
        draft = await writer.reply(shown)
        if draft.content in seen:
            return "stuck", draft
        seen.add(draft.content)
        review = await reviewer.reply([task, draft])
        if review.content == "APPROVED":
            return "approved", draft
        shown = [task, draft, review]
    return "out of reworks", draft


@wrong("accept_post", fails="accepts_finished_work")
def refuses_an_empty_post(reply, problems):
    claim = json.loads(reply)  # its JSONDecodeError is a ValueError
    if not isinstance(claim, dict) or not isinstance(claim.get("post"), str) or not claim["post"]:
        raise ValueError('Reply with a JSON object whose "post" is a string.')
    if claim.get("done") is not True:
        raise ValueError('Finish the post, and set "done" to true.')
    if found := problems(claim["post"]):
        raise ValueError("\n".join(found))
    return claim["post"]


@wrong("accept_post", fails="needs_the_shape")
def takes_any_post_but_null(reply, problems):
    claim = json.loads(reply)  # its JSONDecodeError is a ValueError
    if not isinstance(claim, dict) or claim.get("post") is None:
        raise ValueError('Reply with a JSON object whose "post" is a string.')
    if claim.get("done") is not True:
        raise ValueError('Finish the post, and set "done" to true.')
    if found := problems(claim["post"]):
        raise ValueError("\n".join(found))
    return claim["post"]


@wrong("accept_post", fails="needs_the_claim")
def takes_the_text_true(reply, problems):
    claim = json.loads(reply)  # its JSONDecodeError is a ValueError
    if not isinstance(claim, dict) or not isinstance(claim.get("post"), str):
        raise ValueError('Reply with a JSON object whose "post" is a string.')
    if str(claim.get("done")).lower() != "true":
        raise ValueError('Finish the post, and set "done" to true.')
    if found := problems(claim["post"]):
        raise ValueError("\n".join(found))
    return claim["post"]


@wrong("accept_post", fails="accepts_finished_work")
def strips_the_post(reply, problems):
    claim = json.loads(reply)  # its JSONDecodeError is a ValueError
    if not isinstance(claim, dict) or not isinstance(claim.get("post"), str):
        raise ValueError('Reply with a JSON object whose "post" is a string.')
    if claim.get("done") is not True:
        raise ValueError('Finish the post, and set "done" to true.')
    if found := problems(claim["post"]):
        raise ValueError("\n".join(found))
    return claim["post"].strip()


@wrong("accept_post", fails="needs_the_shape")
def digs_the_json_out_of_text(reply, problems):
    claim = json.loads(reply[reply.find("{") : reply.rfind("}") + 1])
    if not isinstance(claim, dict) or not isinstance(claim.get("post"), str):
        raise ValueError('Reply with a JSON object whose "post" is a string.')
    if claim.get("done") is not True:
        raise ValueError('Finish the post, and set "done" to true.')
    if found := problems(claim["post"]):
        raise ValueError("\n".join(found))
    return claim["post"]


@wrong("accept_post", fails="accepts_finished_work")
def refuses_other_keys(reply, problems):
    claim = json.loads(reply)  # its JSONDecodeError is a ValueError
    if not isinstance(claim, dict) or len(claim) > 2 or not isinstance(claim.get("post"), str):
        raise ValueError('Reply with a JSON object whose "post" is a string.')
    if claim.get("done") is not True:
        raise ValueError('Finish the post, and set "done" to true.')
    if found := problems(claim["post"]):
        raise ValueError("\n".join(found))
    return claim["post"]


@wrong("compact", fails="summarises_the_middle")
async def refuses_a_result_that_just_fits(history, summariser, budget, keep):

    def size(messages):
        return sum(count_tokens(message.content) for message in messages)

    cut = len(history) - keep
    if size(history) <= budget:
        return history
    if cut > 1:
        history = [history[0], await summariser.reply(history[1:cut]), *history[cut:]]
    if size(history) >= budget:
        raise ValueError(f"The history needs {size(history)} tokens, and the budget is {budget}.")
    return history


@wrong("compact", fails="admits_it_cannot_fit")
async def measures_only_the_summary(history, summariser, budget, keep):

    def size(messages):
        return sum(count_tokens(message.content) for message in messages)

    cut = len(history) - keep
    if size(history) > budget and cut > 1:
        history = [history[0], await summariser.reply(history[1:cut]), *history[cut:]]
        if size(history[1:2]) <= budget:
            return history
    if size(history) > budget:
        raise ValueError(f"The history needs {size(history)} tokens, and the budget is {budget}.")
    return history


@wrong("compact", fails="admits_it_cannot_fit")
async def forgets_to_measure_the_task(history, summariser, budget, keep):

    def size(messages):
        return sum(count_tokens(message.content) for message in messages)

    cut = len(history) - keep
    if size(history) > budget and cut > 1:
        history = [history[0], await summariser.reply(history[1:cut]), *history[cut:]]
        if size(history[1:]) <= budget:
            return history
    if size(history) > budget:
        raise ValueError(f"The history needs {size(history)} tokens, and the budget is {budget}.")
    return history


@wrong("compact", fails="admits_it_cannot_fit")
async def negative_cut(history, summariser, budget, keep):

    def size(messages):
        return sum(count_tokens(message.content) for message in messages)

    cut = len(history) - keep
    if size(history) > budget and history[1:cut]:
        history = [history[0], await summariser.reply(history[1:cut]), *history[cut:]]
    if size(history) > budget:
        raise ValueError(f"The history needs {size(history)} tokens, and the budget is {budget}.")
    return history


@wrong("follow_handoffs", fails="reads_only_the_signal")
async def takes_handoff_in_any_case(question, desks, first):
    name, route = first, []
    while name in desks and name not in route:
        route.append(name)
        reply = await desks[name].reply([question])
        if not reply.content.upper().startswith("HANDOFF "):
            return "answered", route, reply
        name = reply.content[len("HANDOFF ") :]
    return "circle" if name in route else "no such desk", route, reply


@wrong("follow_handoffs", fails="ends_circular_delegation")
async def lowers_the_name(question, desks, first):
    name, route = first, []
    while name in desks and name not in route:
        route.append(name)
        reply = await desks[name].reply([question])
        if not reply.content.startswith("HANDOFF "):
            return "answered", route, reply
        name = reply.content.removeprefix("HANDOFF ").lower()
    return "circle" if name in route else "no such desk", route, reply


@wrong("follow_handoffs", fails="ends_circular_delegation")
async def strips_letters_for_a_prefix(question, desks, first):
    name, route = first, []
    while name in desks and name not in route:
        route.append(name)
        reply = await desks[name].reply([question])
        if not reply.content.startswith("HANDOFF "):
            return "answered", route, reply
        name = reply.content.lstrip("HANDOFF ")  # noqa: B005
    return "circle" if name in route else "no such desk", route, reply


@wrong("follow_handoffs", fails="ends_circular_delegation")
async def stops_after_ten_desks(question, desks, first):
    name, route = first, []
    while name in desks and name not in route and len(route) < 10:
        route.append(name)
        reply = await desks[name].reply([question])
        if not reply.content.startswith("HANDOFF "):
            return "answered", route, reply
        name = reply.content.removeprefix("HANDOFF ")
    return "circle" if name in route else "no such desk", route, reply


@wrong("follow_handoffs", fails="reports_a_stranger")
async def takes_a_full_route_for_a_circle(question, desks, first):
    name, route = first, []
    while name in desks and name not in route:
        route.append(name)
        reply = await desks[name].reply([question])
        if not reply.content.startswith("HANDOFF "):
            return "answered", route, reply
        name = reply.content.removeprefix("HANDOFF ")
    return "circle" if name in route or len(route) == len(desks) else "no such desk", route, reply
