"""Answers written from the learner notebook alone."""

import asyncio
import random

from agentlab.core import ModelError
from agentlab.workshop.authoring.samples import right, wrong


@right("prepare_reply")
async def gathers(ticket, summarise, find_order, draft):
    return await draft(*await asyncio.gather(summarise(ticket), find_order(ticket)))


@right("prepare_reply")
async def starts_a_task(ticket, summarise, find_order, draft):
    order = asyncio.create_task(find_order(ticket))
    return await draft(await summarise(ticket), await order)


@wrong("prepare_reply", fails="drafts_from_both")
async def forgets_the_last_await(ticket, summarise, find_order, draft):
    return draft(*await asyncio.gather(summarise(ticket), find_order(ticket)))


@right("fan_out")
async def like_breakfast(work, items, limit):
    slots = asyncio.Semaphore(limit)

    async def one(item):
        async with slots:
            return await work(item)

    return await asyncio.gather(*map(one, items), return_exceptions=True)


@right("fan_out")
async def with_workers(work, items, limit):
    results, todo = [None] * len(items), enumerate(items)

    async def worker():
        for place, item in todo:
            try:
                results[place] = await work(item)
            except Exception as error:
                results[place] = error

    await asyncio.gather(*[worker() for _ in range(limit)])
    return results


@wrong("fan_out", fails="keeps_the_limit")
async def a_semaphore_each(work, items, limit):
    async def one(item):
        async with asyncio.Semaphore(limit):
            return await work(item)

    return await asyncio.gather(*map(one, items), return_exceptions=True)


@right("with_backoff")
async def doubles_a_ceiling(call, attempts=5, base=1.0, cap=30.0):
    for left in reversed(range(attempts)):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient or not left:
                raise
            if error.retry_after is not None:
                await asyncio.sleep(error.retry_after)
        await asyncio.sleep(random.random() * min(base, cap))
        base *= 2
    raise ValueError("no attempts")


@wrong("with_backoff", fails="doubles_up_to_cap")
async def counts_from_one(call, attempts=5, base=1.0, cap=30.0):
    return await doubles_a_ceiling(call, attempts, base * 2, cap)


@right("ask_in_time")
async def waits_for_each(prompt, primary, backup, seconds):
    try:
        return primary.name, await asyncio.wait_for(primary.aask(prompt), seconds)
    except TimeoutError:
        return backup.name, await asyncio.wait_for(backup.aask(prompt), seconds)


@right("ask_in_time")
async def loops_over_the_models(prompt, primary, backup, seconds):
    for model in (primary, backup):
        try:
            async with asyncio.timeout(seconds):
                return model.name, await model.aask(prompt)
        except TimeoutError:
            continue
    raise TimeoutError


@wrong("ask_in_time", fails="limits_the_backup")
async def gives_the_backup_for_ever(prompt, primary, backup, seconds):
    try:
        return primary.name, await asyncio.wait_for(primary.aask(prompt), seconds)
    except TimeoutError:
        return backup.name, await backup.aask(prompt)


@wrong("fan_out", fails="can_be_cancelled")
async def pool_that_catches_everything(work, items, limit):
    results, waiting = [None] * len(items), iter(enumerate(items))

    async def worker():
        for place, item in waiting:
            try:
                results[place] = await work(item)
            except BaseException as error:
                results[place] = error

    await asyncio.gather(*[worker() for _ in range(limit)])
    return results


@right("fan_out")
async def awaits_its_tasks_in_order(work, items, limit):
    slots = asyncio.Semaphore(limit)

    async def one(item):
        async with slots:
            try:
                return await work(item)
            except Exception as error:
                return error

    return [await task for task in [asyncio.create_task(one(item)) for item in items]]
