"""Answers written from the learner notebook alone."""

import asyncio
import json

from agentlab.core import user
from agentlab.course.shared.blog.agents import Team
from agentlab.workshop.authoring.samples import right, wrong


@right("parallel")
async def a_chain_for_each_part(parts, researcher, writer, editor):
    async def section(part):
        return await writer.reply([part, await researcher.reply([part])])

    return await editor.reply(await asyncio.gather(*map(section, parts)))


@wrong("parallel", fails="no_part_waits")
async def in_two_waves(parts, researcher, writer, editor):
    facts = await asyncio.gather(*[researcher.reply([part]) for part in parts])
    drafts = [writer.reply(list(pair)) for pair in zip(parts, facts, strict=True)]
    return await editor.reply(await asyncio.gather(*drafts))


@right("supervise")
async def until_done(task, supervisor, workers, max_turns):
    history = [task]
    while (name := (await supervisor.reply(history)).content.strip()) != "DONE":
        if name not in workers:
            raise ValueError(name)
        if len(history) > max_turns:
            raise RuntimeError("too many turns")
        history.append(await workers[name].reply(history))
    return history[-1]


@wrong("supervise", fails="limits_the_turns")
async def never_asks_after_the_last_turn(task, supervisor, workers, max_turns):
    history = [task]
    for _ in range(max_turns):
        name = (await supervisor.reply(history)).content
        if name == "DONE":
            return history[-1]
        if name not in workers:
            raise ValueError(name)
        history.append(await workers[name].reply(history))
    raise RuntimeError("too many turns")


@right("delegate")
async def recurses(task, unit):
    if not isinstance(unit, Team):
        return await unit.reply([task])
    plan = json.loads((await unit.lead.reply([task])).content)
    jobs = [recurses(user(text), unit.members[name]) for name, text in plan.items()]
    return await unit.lead.reply([task, *await asyncio.gather(*jobs)])


@wrong("delegate", fails="members_overlap")
async def one_member_at_a_time(task, unit):
    if not isinstance(unit, Team):
        return await unit.reply([task])
    plan = json.loads((await unit.lead.reply([task])).content)
    done = [await one_member_at_a_time(user(plan[name]), unit.members[name]) for name in plan]
    return await unit.lead.reply([task, *done])


@right("debate")
async def counts_by_position(task, peers, ballot, rounds):
    history = [task]
    for _ in range(rounds):
        drafts = await asyncio.gather(*[peer.reply(history) for peer in peers])
        history += drafts
    votes = await asyncio.gather(*[peer.reply([*history, ballot]) for peer in peers])
    valid = [vote.content for vote in votes if vote.content != vote.name]
    tally = [valid.count(peer.name) for peer in peers]
    if not any(tally):
        raise ValueError("no votes")
    return drafts[tally.index(max(tally))]


@wrong("debate", fails="majority_wins")
async def breaks_a_tie_by_the_first_vote(task, peers, ballot, rounds):
    history = [task]
    for _ in range(rounds):
        history += await asyncio.gather(*[peer.reply(history) for peer in peers])
    drafts = {draft.name: draft for draft in history[1:]}
    votes = await asyncio.gather(*[peer.reply([*history, ballot]) for peer in peers])
    valid = [v.content for v in votes if v.content != v.name and v.content in drafts]
    return drafts[max(valid, key=valid.count)]
