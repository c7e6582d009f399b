import asyncio
import json
from collections import Counter

from agentlab.core import user
from agentlab.course.shared.blog.agents import Agent, Team
from agentlab.workshop.authoring.samples import right, wrong


async def section(part, researcher, writer):
    return await writer.reply((part, await researcher.reply((part,))))


@right("parallel")
async def with_tasks(parts, researcher, writer, editor):
    tasks = [asyncio.create_task(section(p, researcher, writer)) for p in reversed(parts)]
    return await editor.reply([await task for task in reversed(tasks)])


@wrong("parallel", fails="no_part_waits")
async def two_gathers(parts, researcher, writer, editor):
    facts = await asyncio.gather(*[researcher.reply([part]) for part in parts])
    sections = [writer.reply(pair) for pair in zip(parts, facts, strict=True)]
    return await editor.reply(await asyncio.gather(*sections))


@wrong("parallel", fails="joins_in_order")
async def in_order_of_finishing(parts, researcher, writer, editor):
    done = asyncio.as_completed([section(part, researcher, writer) for part in parts])
    return await editor.reply([await next_one for next_one in done])


@wrong("parallel", fails="keeps_parts_apart")
async def drops_the_facts(parts, researcher, writer, editor):
    await asyncio.gather(*[researcher.reply([part]) for part in parts])
    return await editor.reply(await asyncio.gather(*[writer.reply([part]) for part in parts]))


@wrong("parallel", fails="joins_in_order", hard_coded=True)
async def always_bees(parts, researcher, writer, editor):
    return await editor.reply([user("# Keeping bees on a roof")])


@right("supervise")
async def with_a_for_loop(task, supervisor, workers, max_turns):
    history = (task,)
    for turn in range(max_turns + 1):
        name = (await supervisor.reply(history)).content
        if name == "DONE":
            return history[-1]
        if name not in workers:
            raise ValueError(name)
        if turn < max_turns:
            history += (await workers[name].reply(history),)
    raise RuntimeError("out of turns")


@wrong("supervise", fails="limits_the_turns")
async def has_no_limit(task, supervisor, workers, max_turns):
    return await with_a_for_loop(task, supervisor, workers, 10**9)


@wrong("supervise", fails="limits_the_turns")
async def never_asks_a_last_time(task, supervisor, workers, max_turns):
    history = [task]
    for _ in range(max_turns):
        name = (await supervisor.reply(history)).content
        if name == "DONE":
            return history[-1]
        history.append(await workers[name].reply(history))
    raise RuntimeError("out of turns")


@wrong("supervise", fails="refuses_a_stranger")
async def stops_at_any_other_word(task, supervisor, workers, max_turns):
    history = [task]
    while (name := (await supervisor.reply(history)).content) in workers:
        history.append(await workers[name].reply(history))
    return history[-1]


@wrong("supervise", fails="shares_the_history")
async def passes_only_the_latest(task, supervisor, workers, max_turns):
    while (name := (await supervisor.reply([task])).content) in workers:
        task = await workers[name].reply([task])
    return task


@wrong("supervise", fails="follows_the_supervisor", hard_coded=True)
async def always_the_assembly_line(task, supervisor, workers, max_turns):
    for name in ("researcher", "writer", "editor"):
        task = await workers[name].reply([task])
    return task


async def plan_of(unit, task):
    return json.loads((await unit.lead.reply([task])).content)


@right("delegate")
async def with_a_task_group(task, unit):
    if isinstance(unit, Agent):
        return await unit.reply([task])
    async with asyncio.TaskGroup() as group:
        jobs = [
            group.create_task(with_a_task_group(user(text, "lead"), unit.members[name]))
            for name, text in (await plan_of(unit, task)).items()
        ]
    return await unit.lead.reply([task] + [job.result() for job in jobs])


@wrong("delegate", fails="members_overlap")
async def in_turn(task, unit):
    if not isinstance(unit, Team):
        return await unit.reply([task])
    plan = await plan_of(unit, task)
    results = [await in_turn(user(text), unit.members[name]) for name, text in plan.items()]
    return await unit.lead.reply([task, *results])


@wrong("delegate", fails="goes_to_any_depth")
async def one_layer_only(task, unit):
    if not isinstance(unit, Team):
        return await unit.reply([task])
    results = [
        await unit.members[n].reply([user(t)]) for n, t in (await plan_of(unit, task)).items()
    ]
    return await unit.lead.reply([task, *results])


@wrong("delegate", fails="follows_the_plan")
async def passes_its_own_task_down(task, unit):
    if not isinstance(unit, Team):
        return await unit.reply([task])
    jobs = [passes_its_own_task_down(task, unit.members[n]) for n in await plan_of(unit, task)]
    return await unit.lead.reply([task, *await asyncio.gather(*jobs)])


@wrong("delegate", fails="follows_the_plan", hard_coded=True)
async def always_office_and_field(task, unit):
    results = [await unit.members[name].lead.reply([task]) for name in ("office", "field")]
    return await unit.lead.reply([task, *results])


async def ask_all(peers, messages):
    return await asyncio.gather(*(peer.reply(messages) for peer in peers))


async def hold_rounds(task, peers, ballot, rounds, ask=ask_all):
    history = [task]
    for _ in range(rounds):
        history = history + await ask(peers, history)
    latest = {draft.name: draft for draft in history[1:]}
    return latest, await ask(peers, [*history, ballot])


@right("debate")
async def with_a_tally(task, peers, ballot, rounds, ask=ask_all):
    latest, votes = await hold_rounds(task, peers, ballot, rounds, ask)
    tally = {name: sum(v.content == name != v.name for v in votes) for name in latest}
    if not any(tally.values()):
        raise ValueError("no votes")
    return latest[sorted(tally, key=lambda name: -tally[name])[0]]


@wrong("debate", fails="majority_wins")
async def tie_goes_to_the_first_vote(task, peers, ballot, rounds):
    latest, votes = await hold_rounds(task, peers, ballot, rounds)
    return latest[Counter(vote.content for vote in votes).most_common(1)[0][0]]


@wrong("debate", fails="counts_only_valid_votes")
async def counts_votes_for_oneself(task, peers, ballot, rounds):
    latest, votes = await hold_rounds(task, peers, ballot, rounds)
    return latest[max(latest, key=[vote.content for vote in votes].count)]


@wrong("debate", fails="peers_overlap")
async def asks_one_by_one(task, peers, ballot, rounds):
    async def ask(peers, messages):
        return [await peer.reply(messages) for peer in peers]

    return await with_a_tally(task, peers, ballot, rounds, ask)


@wrong("debate", fails="everyone_hears_everyone")
async def shows_only_the_task(task, peers, ballot, rounds):
    return await with_a_tally(task, peers, ballot, rounds, lambda all_, _: ask_all(all_, [task]))


@wrong("debate", fails="majority_wins", hard_coded=True)
async def always_the_third(task, peers, ballot, rounds):
    latest, _ = await hold_rounds(task, peers, ballot, rounds)
    return latest[peers[2].name]


@wrong("parallel", fails="joins_in_order")
async def merges_equal_parts(parts, researcher, writer, editor):

    async def section(part):
        facts = await researcher.reply([part])
        return await writer.reply([part, facts])

    return await editor.reply(await asyncio.gather(*map(section, dict.fromkeys(parts))))


@wrong("parallel", fails="no_part_waits")
async def has_four_slots(parts, researcher, writer, editor):

    slots = asyncio.Semaphore(4)

    async def section(part):
        async with slots:
            return await writer.reply([part, await researcher.reply([part])])

    return await editor.reply(await asyncio.gather(*map(section, parts)))


@wrong("supervise", fails="refuses_a_stranger")
async def takes_done_in_any_case(task, supervisor, workers, max_turns):
    history = [task]
    while (choice := (await supervisor.reply(history)).content).upper() != "DONE":
        if choice not in workers:
            raise ValueError(f"The supervisor said {choice!r}. The workers are {list(workers)}.")
        if len(history) > max_turns:
            raise RuntimeError(f"Not done after {max_turns} turns.")
        history.append(await workers[choice].reply(history))
    return history[-1]


@wrong("supervise", fails="refuses_a_stranger")
async def takes_whatever_starts_with_done(task, supervisor, workers, max_turns):
    history = [task]
    while not (choice := (await supervisor.reply(history)).content).startswith("DONE"):
        if choice not in workers:
            raise ValueError(f"The supervisor said {choice!r}. The workers are {list(workers)}.")
        if len(history) > max_turns:
            raise RuntimeError(f"Not done after {max_turns} turns.")
        history.append(await workers[choice].reply(history))
    return history[-1]


@wrong("supervise", fails="refuses_a_stranger")
async def lowers_the_name(task, supervisor, workers, max_turns):
    history = [task]
    while (choice := (await supervisor.reply(history)).content) != "DONE":
        choice = choice.lower()
        if choice not in workers:
            raise ValueError(f"The supervisor said {choice!r}. The workers are {list(workers)}.")
        if len(history) > max_turns:
            raise RuntimeError(f"Not done after {max_turns} turns.")
        history.append(await workers[choice].reply(history))
    return history[-1]


@wrong("supervise", fails="refuses_a_stranger")
async def finds_a_name_in_a_sentence(task, supervisor, workers, max_turns):
    history = [task]
    while (choice := (await supervisor.reply(history)).content) != "DONE":
        choice = next((name for name in workers if name in choice), choice)
        if choice not in workers:
            raise ValueError(f"The supervisor said {choice!r}. The workers are {list(workers)}.")
        if len(history) > max_turns:
            raise RuntimeError(f"Not done after {max_turns} turns.")
        history.append(await workers[choice].reply(history))
    return history[-1]


@wrong("supervise", fails="follows_the_supervisor")
async def looks_up_by_agent_name(task, supervisor, workers, max_turns):
    history, workers = [task], {worker.name: worker for worker in workers.values()}
    while (choice := (await supervisor.reply(history)).content) != "DONE":
        if choice not in workers:
            raise ValueError(f"The supervisor said {choice!r}. The workers are {list(workers)}.")
        if len(history) > max_turns:
            raise RuntimeError(f"Not done after {max_turns} turns.")
        history.append(await workers[choice].reply(history))
    return history[-1]


@wrong("supervise", fails="refuses_a_stranger")
async def counts_turns_before_reading_the_name(task, supervisor, workers, max_turns):
    history = [task]
    while (choice := (await supervisor.reply(history)).content) != "DONE":
        if choice not in workers and len(history) <= max_turns:
            raise ValueError(f"The supervisor said {choice!r}. The workers are {list(workers)}.")
        if len(history) > max_turns:
            raise RuntimeError(f"Not done after {max_turns} turns.")
        history.append(await workers[choice].reply(history))
    return history[-1]


@wrong("supervise", fails="limits_the_turns")
async def takes_zero_for_no_limit(task, supervisor, workers, max_turns):
    history = [task]
    while (choice := (await supervisor.reply(history)).content) != "DONE":
        if choice not in workers:
            raise ValueError(f"The supervisor said {choice!r}. The workers are {list(workers)}.")
        if max_turns and len(history) > max_turns:
            raise RuntimeError(f"Not done after {max_turns} turns.")
        history.append(await workers[choice].reply(history))
    return history[-1]


@wrong("delegate", fails="follows_the_plan")
async def in_reverse_order_of_name(task, unit):
    if not isinstance(unit, Team):
        return await unit.reply([task])
    plan = json.loads((await unit.lead.reply([task])).content)
    jobs = [
        in_reverse_order_of_name(user(text), unit.members[name])
        for name, text in sorted(plan.items(), reverse=True)
    ]
    return await unit.lead.reply([task, *await asyncio.gather(*jobs)])


@wrong("delegate", fails="follows_the_plan")
async def returns_a_single_result_unedited(task, unit):
    if not isinstance(unit, Team):
        return await unit.reply([task])
    plan = json.loads((await unit.lead.reply([task])).content)
    jobs = [
        returns_a_single_result_unedited(user(text), unit.members[name])
        for name, text in plan.items()
    ]
    if len(jobs) == 1:
        return await jobs[0]
    return await unit.lead.reply([task, *await asyncio.gather(*jobs)])


@wrong("delegate", fails="follows_the_plan")
async def takes_only_two_members(task, unit):
    if not isinstance(unit, Team):
        return await unit.reply([task])
    plan = json.loads((await unit.lead.reply([task])).content)
    jobs = [
        takes_only_two_members(user(text), unit.members[name]) for name, text in [*plan.items()][:2]
    ]
    return await unit.lead.reply([task, *await asyncio.gather(*jobs)])


@wrong("debate", fails="counts_only_valid_votes")
async def reads_votes_in_any_case(task, peers, ballot, rounds):
    history = [task]
    for _ in range(rounds):
        drafts = await asyncio.gather(*[peer.reply(history) for peer in peers])
        history += drafts
    votes = await asyncio.gather(*[peer.reply([*history, ballot]) for peer in peers])
    names = {peer.name for peer in peers}
    valid = [v.content.lower() for v in votes if v.content.lower() in names - {v.name}]
    if not valid:
        raise ValueError("No vote counted.")
    return max(drafts, key=lambda draft: valid.count(draft.name))


@wrong("debate", fails="counts_only_valid_votes")
async def finds_a_name_in_a_vote(task, peers, ballot, rounds):
    history = [task]
    for _ in range(rounds):
        drafts = await asyncio.gather(*[peer.reply(history) for peer in peers])
        history += drafts
    votes = await asyncio.gather(*[peer.reply([*history, ballot]) for peer in peers])
    names = {peer.name for peer in peers}
    valid = [name for vote in votes for name in names - {vote.name} if name in vote.content]
    if not valid:
        raise ValueError("No vote counted.")
    return max(drafts, key=lambda draft: valid.count(draft.name))


@wrong("debate", fails="counts_only_valid_votes")
async def strips_votes(task, peers, ballot, rounds):
    history = [task]
    for _ in range(rounds):
        drafts = await asyncio.gather(*[peer.reply(history) for peer in peers])
        history += drafts
    votes = await asyncio.gather(*[peer.reply([*history, ballot]) for peer in peers])
    names = {peer.name for peer in peers}
    valid = [v.content.strip(" .") for v in votes if v.content.strip(" .") in names - {v.name}]
    if not valid:
        raise ValueError("No vote counted.")
    return max(drafts, key=lambda draft: valid.count(draft.name))


@wrong("debate", fails="majority_wins")
async def tie_goes_to_the_last_vote(task, peers, ballot, rounds):
    history = [task]
    for _ in range(rounds):
        drafts = await asyncio.gather(*[peer.reply(history) for peer in peers])
        history += drafts
    votes = await asyncio.gather(*[peer.reply([*history, ballot]) for peer in peers])
    names = {peer.name for peer in peers}
    valid = [vote.content for vote in votes if vote.content in names - {vote.name}]
    if not valid:
        raise ValueError("No vote counted.")
    winner = max(reversed(valid), key=valid.count)
    return next(draft for draft in drafts if draft.name == winner)


@wrong("debate", fails="everyone_hears_everyone")
async def adds_drafts_during_the_round(task, peers, ballot, rounds):
    history = [task]
    for _ in range(rounds):
        for peer in peers:
            history.append(await peer.reply(history))
        drafts = history[-len(peers) :]
    votes = await asyncio.gather(*[peer.reply([*history, ballot]) for peer in peers])
    names = {peer.name for peer in peers}
    valid = [vote.content for vote in votes if vote.content in names - {vote.name}]
    if not valid:
        raise ValueError("No vote counted.")
    return max(drafts, key=lambda draft: valid.count(draft.name))
