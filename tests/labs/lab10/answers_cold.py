"""Answers written from the learner notebook alone."""

import json

from agentlab.core import count_tokens
from agentlab.workshop.authoring.samples import right, wrong


@right("rework")
async def remembers_texts(task, writer, reviewer, max_reworks):
    draft, seen = await writer.reply([task]), set()
    while draft.content not in seen:
        seen.add(draft.content)
        review = await reviewer.reply([task, draft])
        if review.content == "APPROVED":
            return "approved", draft
        if len(seen) > max_reworks:
            return "out of reworks", draft
        draft = await writer.reply([task, draft, review])
    return "stuck", draft


@wrong("rework", fails="ends_an_endless_debate")
async def looks_for_the_word(task, writer, reviewer, max_reworks):
    draft, seen = await writer.reply([task]), set()
    while draft.content not in seen:
        seen.add(draft.content)
        review = await reviewer.reply([task, draft])
        if "APPROVED" in review.content:
            return "approved", draft
        if len(seen) > max_reworks:
            return "out of reworks", draft
        draft = await writer.reply([task, draft, review])
    return "stuck", draft


@right("accept_post")
def by_pattern(reply, problems):
    match json.loads(reply):
        case {"done": True, "post": str(post)}:
            if found := problems(post):
                raise ValueError("; ".join(found))
            return post
    raise ValueError("not finished")


@right("accept_post")
def raises_the_list(reply, problems):
    data = json.loads(reply)
    if not isinstance(data, dict) or data.get("done") is not True:
        raise ValueError("not done")
    if not isinstance(data.get("post"), str):
        raise ValueError("no post")
    if problems(data["post"]):
        raise ValueError(f"Problems: {problems(data['post'])}")
    return data["post"]


@wrong("accept_post", fails="needs_the_claim")
def takes_anything_truthy(reply, problems):
    data = json.loads(reply)
    if isinstance(data, dict):
        data["done"] = bool(data.get("done"))
    return by_pattern(json.dumps(data), problems)


@right("compact")
async def cuts_by_length(history, summariser, budget, keep):
    def fits(messages):
        return sum(count_tokens(message.content) for message in messages) <= budget

    if fits(history):
        return history
    cut = len(history) - keep
    if cut <= 1:
        raise ValueError("no middle")
    shorter = [history[0], await summariser.reply(history[1:cut]), *history[cut:]]
    if not fits(shorter):
        raise ValueError("still too long")
    return shorter


@wrong("compact", fails="summarises_the_middle")
async def slices_by_minus_keep(history, summariser, budget, keep):
    if sum(count_tokens(message.content) for message in history) <= budget:
        return history
    if not history[1:-keep]:
        raise ValueError("no middle")
    return await cuts_by_length(history, summariser, budget, keep)


@right("follow_handoffs")
async def walks_the_route(question, desks, first):
    route = [first]
    while True:
        reply = await desks[route[-1]].reply([question])
        if not reply.content.startswith("HANDOFF "):
            return "answered", route, reply
        name = reply.content[8:].strip()
        if name in route or name not in desks:
            return "circle" if name in route else "no such desk", route, reply
        route.append(name)


@wrong("follow_handoffs", fails="reports_a_stranger")
async def takes_the_second_word(question, desks, first):
    route = [first]
    while True:
        reply = await desks[route[-1]].reply([question])
        if not reply.content.startswith("HANDOFF "):
            return "answered", route, reply
        name = reply.content.split()[1]
        if name in route or name not in desks:
            return "circle" if name in route else "no such desk", route, reply
        route.append(name)
