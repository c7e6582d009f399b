import asyncio
import random
from time import sleep

from agentlab.core import ModelError
from agentlab.workshop.authoring.samples import right, wrong


@right("prepare_reply")
async def with_a_task_group(ticket, summarise, find_order, draft):
    async with asyncio.TaskGroup() as group:
        order = group.create_task(find_order(ticket))
        summary = group.create_task(summarise(ticket))
    return await draft(order=order.result(), summary=summary.result())


@wrong("prepare_reply", fails="overlaps")
async def takes_turns(ticket, summarise, find_order, draft):
    summary, order = summarise(ticket), find_order(ticket)
    return await draft(await summary, await order)


@wrong("prepare_reply", fails="drafts_from_both")
async def forgets_the_last_await(ticket, summarise, find_order, draft):
    return draft(*await asyncio.gather(summarise(ticket), find_order(ticket)))


@wrong("prepare_reply", fails="drafts_from_both")
async def hands_on_coroutines(ticket, summarise, find_order, draft):
    return await draft(summarise(ticket), find_order(ticket))


@wrong("prepare_reply", fails="drafts_from_both", hard_coded=True)
async def always_the_kettle(ticket, summarise, find_order, draft):
    return await draft("The kettle arrived broken.", "order 1001")


@right("fan_out")
async def with_workers(work, items, limit):
    results, waiting = [None] * len(items), iter(enumerate(items))

    async def worker():
        for position, item in waiting:
            try:
                results[position] = await work(item)
            except Exception as error:
                results[position] = error

    await asyncio.gather(*(worker() for _ in range(limit)))
    return results


@wrong("fan_out", fails="keeps_the_limit")
async def a_semaphore_each(work, items, limit):
    async def one(item):
        async with asyncio.Semaphore(limit):
            return await work(item)

    return await asyncio.gather(*map(one, items), return_exceptions=True)


@wrong("fan_out", fails="fills_free_slots")
async def in_batches(work, items, limit):
    batches = [items[first : first + limit] for first in range(0, len(items), limit)]
    return [result for batch in batches for result in await with_workers(work, batch, limit)]


@wrong("fan_out", fails="keeps_order")
async def in_order_of_finishing(work, items, limit):
    results = []

    async def keep(item):
        results.append(await work(item))

    await with_workers(keep, items, limit)
    return results


@wrong("fan_out", fails="survives_failures")
async def raises_the_first_failure(work, items, limit):
    results = await with_workers(work, items, limit)
    for result in results:
        if isinstance(result, Exception):
            raise result
    return results


@wrong("fan_out", fails="survives_failures")
async def leaks_a_slot_on_failure(work, items, limit):
    slots = asyncio.Semaphore(limit)

    async def one(item):
        await slots.acquire()
        result = await work(item)
        slots.release()
        return result

    return await asyncio.gather(*map(one, items), return_exceptions=True)


@wrong("fan_out", fails="keeps_the_limit", hard_coded=True)
async def always_eight(work, items, limit):
    return await with_workers(work, items, 8)


def jittered(ceiling, retry_after):
    return retry_after + ceiling * random.random()


async def retrying(call, attempts=5, base=1.0, cap=30.0, wait=jittered, pause=asyncio.sleep):
    ceiling = min(base, cap)
    for _ in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient:
                raise
            await pause(wait(ceiling, error.retry_after or 0))
        ceiling = min(2 * ceiling, cap)
    return await call()


right("with_backoff")(retrying)


@right("with_backoff")
async def jitters_the_upper_half(call, **options):
    return await retrying(
        call, **options, wait=lambda top, told: told + random.uniform(top / 2, top)
    )


@wrong("with_backoff", fails="no_retry_storm")
async def retry_storm(call, **options):
    while True:
        try:
            return await call()
        except:  # noqa: E722
            continue


@wrong("with_backoff", fails="retries")
async def blocks_the_loop(call, **options):
    async def pause(seconds):
        sleep(seconds)

    return await retrying(call, **options, pause=pause)


@wrong("with_backoff", fails="no_retry_storm")
async def gives_up_in_silence(call, **options):
    try:
        return await retrying(call, **options)
    except ModelError:
        return None


@wrong("with_backoff", fails="knows_the_hopeless")
async def retries_every_error(call, attempts=5, **options):
    for _ in range(attempts - 1):
        try:
            return await call()
        except Exception:
            await asyncio.sleep(random.random())
    return await call()


@wrong("with_backoff", fails="jitters")
async def no_jitter(call, **options):
    return await retrying(call, **options, wait=lambda top, told: told + top)


@wrong("with_backoff", fails="doubles_up_to_cap")
async def no_cap(call, cap=30.0, **options):
    return await retrying(call, **options, cap=1e9)


@wrong("with_backoff", fails="honours_retry_after")
async def ignores_retry_after(call, **options):
    return await retrying(call, **options, wait=lambda top, told: jittered(top, 0))


@wrong("with_backoff", fails="honours_retry_after")
async def returns_with_the_crowd(call, **options):
    return await retrying(call, **options, wait=lambda top, told: max(told, jittered(top, 0)))


@wrong("with_backoff", fails="doubles_up_to_cap", hard_coded=True)
async def always_the_defaults(call, attempts=5, **options):
    return await retrying(call, attempts)


@right("ask_in_time")
async def with_timeout_blocks(prompt, primary, backup, seconds):
    for model in (primary, backup):
        try:
            async with asyncio.timeout(seconds):
                return model.name, await model.aask(prompt)
        except TimeoutError:
            continue
    raise TimeoutError("both were late")


@wrong("ask_in_time", fails="prefers_the_primary")
async def asks_both(prompt, primary, backup, seconds):
    spare = asyncio.create_task(backup.aask(prompt))
    try:
        return primary.name, await asyncio.wait_for(primary.aask(prompt), seconds)
    except TimeoutError:
        return backup.name, await spare


@wrong("ask_in_time", fails="prefers_the_primary")
async def asks_without_await(prompt, primary, backup, seconds):
    async with asyncio.timeout(seconds):
        return primary.name, primary.ask(prompt)


@wrong("ask_in_time", fails="cancels_the_late_call")
async def leaves_it_running(prompt, primary, backup, seconds):
    done, _ = await asyncio.wait([asyncio.create_task(primary.aask(prompt))], timeout=seconds)
    if done:
        return primary.name, done.pop().result()
    return backup.name, await asyncio.wait_for(backup.aask(prompt), seconds)


@wrong("ask_in_time", fails="limits_the_backup")
async def trusts_the_backup(prompt, primary, backup, seconds):
    try:
        return await with_timeout_blocks(prompt, primary, backup, seconds)
    except TimeoutError:
        return backup.name, await backup.aask(prompt)


@wrong("ask_in_time", fails="lets_errors_through")
async def hides_errors(prompt, primary, backup, seconds):
    try:
        return await with_timeout_blocks(prompt, primary, backup, seconds)
    except ModelError:
        return backup.name, await backup.aask(prompt)


@wrong("ask_in_time", fails="falls_back", hard_coded=True)
async def always_two_seconds(prompt, primary, backup, seconds):
    return await with_timeout_blocks(prompt, primary, backup, 2)


@wrong("prepare_reply", fails="drafts_from_both")
async def awaits_inside_gather(ticket, summarise, find_order, draft):
    summary, order = await asyncio.gather(await summarise(ticket), await find_order(ticket))
    return await draft(summary, order)


@wrong("fan_out", fails="survives_failures")
async def catches_only_model_errors(work, items, limit):
    slots = asyncio.Semaphore(limit)

    async def one(item):
        async with slots:
            try:
                return await work(item)
            except ModelError as error:
                return error

    return await asyncio.gather(*[one(item) for item in items])


@wrong("fan_out", fails="keeps_order")
async def one_task_for_equal_items(work, items, limit):
    slots = asyncio.Semaphore(limit)

    async def one(item):
        async with slots:
            return await work(item)

    tasks = {item: asyncio.create_task(one(item)) for item in set(items)}
    return await asyncio.gather(*map(tasks.get, items), return_exceptions=True)


@wrong("fan_out", fails="keeps_order")
async def drops_empty_results(work, items, limit):
    slots = asyncio.Semaphore(limit)

    async def one(item):
        async with slots:
            return await work(item)

    results = await asyncio.gather(*map(one, items), return_exceptions=True)
    return [result for result in results if result is not None]


@wrong("fan_out", fails="keeps_the_limit")
async def holds_one_slot_around_gather(work, items, limit):
    async with asyncio.Semaphore(limit):
        return await asyncio.gather(*map(work, items), return_exceptions=True)


@wrong("with_backoff", fails="retries")
async def lists_the_statuses(call, attempts=5, base=1.0, cap=30.0):
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if error.status not in (429, 500, 503) or error.code:
                raise
            ceiling = min(cap, base * 2**attempt)
            await asyncio.sleep((error.retry_after or 0) + random.uniform(0, ceiling))
    return await call()


@wrong("with_backoff", fails="jitters")
async def caps_the_drawn_wait(call, attempts=5, base=1.0, cap=30.0):
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient:
                raise
            wait = min(cap, random.uniform(0, base * 2**attempt))
            await asyncio.sleep((error.retry_after or 0) + wait)
    return await call()


@wrong("with_backoff", fails="knows_the_hopeless")
async def retries_network_errors(call, attempts=5, base=1.0, cap=30.0):
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient:
                raise
            ceiling = min(cap, base * 2**attempt)
            await asyncio.sleep((error.retry_after or 0) + random.uniform(0, ceiling))
        except (TimeoutError, ConnectionError):
            continue
    return await call()


@wrong("with_backoff", fails="knows_the_hopeless")
async def judges_only_the_first_error(call, attempts=5, base=1.0, cap=30.0):
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if attempt == 0 and not error.is_transient:
                raise
            ceiling = min(cap, base * 2**attempt)
            await asyncio.sleep((error.retry_after or 0) + random.uniform(0, ceiling))
    return await call()


@wrong("with_backoff", fails="honours_retry_after")
async def keeps_an_old_retry_after(call, attempts=5, base=1.0, cap=30.0):
    asked = 0
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient:
                raise
            ceiling = min(cap, base * 2**attempt)
            asked = error.retry_after or asked
            await asyncio.sleep(asked + random.uniform(0, ceiling))
    return await call()


@wrong("with_backoff", fails="honours_retry_after")
async def retry_after_only_for_429(call, attempts=5, base=1.0, cap=30.0):
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient:
                raise
            ceiling = min(cap, base * 2**attempt)
            await asyncio.sleep(
                ((error.status == 429 and error.retry_after) or 0) + random.uniform(0, ceiling)
            )
    return await call()


@wrong("with_backoff", fails="retries")
async def retries_an_empty_result(call, attempts=5, base=1.0, cap=30.0):
    for attempt in range(attempts - 1):
        try:
            if result := await call():
                return result
        except ModelError as error:
            if not error.is_transient:
                raise
            ceiling = min(cap, base * 2**attempt)
            await asyncio.sleep((error.retry_after or 0) + random.uniform(0, ceiling))
    return await call()


@wrong("with_backoff", fails="doubles_up_to_cap")
async def first_ceiling_has_no_cap(call, attempts=5, base=1.0, cap=30.0):
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient:
                raise
            ceiling = min(cap, base * 2**attempt) if attempt else base
            await asyncio.sleep((error.retry_after or 0) + random.uniform(0, ceiling))
    return await call()


@wrong("with_backoff", fails="retries")
async def waits_before_the_first_call(call, attempts=5, base=1.0, cap=30.0):
    await asyncio.sleep(random.uniform(0, base))
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient:
                raise
            ceiling = min(cap, base * 2**attempt)
            await asyncio.sleep((error.retry_after or 0) + random.uniform(0, ceiling))
    return await call()


@wrong("with_backoff", fails="knows_the_hopeless")
async def retries_whatever_has_retry_after(call, attempts=5, base=1.0, cap=30.0):
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient and error.retry_after is None:
                raise
            ceiling = min(cap, base * 2**attempt)
            await asyncio.sleep((error.retry_after or 0) + random.uniform(0, ceiling))
    return await call()


@wrong("with_backoff", fails="knows_the_hopeless")
async def returns_the_error(call, attempts=5, base=1.0, cap=30.0):
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient:
                return error
            ceiling = min(cap, base * 2**attempt)
            await asyncio.sleep((error.retry_after or 0) + random.uniform(0, ceiling))
    return await call()


@wrong("with_backoff", fails="no_retry_storm")
async def waits_after_the_last_attempt(call, attempts=5, base=1.0, cap=30.0):
    for attempt in range(attempts):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient:
                raise
            last, ceiling = error, min(cap, base * 2**attempt)
            await asyncio.sleep((error.retry_after or 0) + random.uniform(0, ceiling))
    raise last


@wrong("ask_in_time", fails="lets_errors_through")
async def reports_a_backup_error_as_late(prompt, primary, backup, seconds):
    try:
        return primary.name, await asyncio.wait_for(primary.aask(prompt), seconds)
    except TimeoutError:
        try:
            return backup.name, await asyncio.wait_for(backup.aask(prompt), seconds)
        except Exception as error:
            raise TimeoutError from error


@wrong("ask_in_time", fails="lets_errors_through")
async def falls_back_on_network_errors(prompt, primary, backup, seconds):
    try:
        return primary.name, await asyncio.wait_for(primary.aask(prompt), seconds)
    except OSError:
        return backup.name, await asyncio.wait_for(backup.aask(prompt), seconds)


@wrong("ask_in_time", fails="lets_errors_through")
async def catches_the_cancellation(prompt, primary, backup, seconds):
    try:
        return primary.name, await asyncio.wait_for(primary.aask(prompt), seconds)
    except (TimeoutError, asyncio.CancelledError):
        return backup.name, await asyncio.wait_for(backup.aask(prompt), seconds)


@wrong("ask_in_time", fails="lets_errors_through")
async def falls_back_on_server_errors(prompt, primary, backup, seconds):
    try:
        return primary.name, await asyncio.wait_for(primary.aask(prompt), seconds)
    except (TimeoutError, ModelError) as error:
        if isinstance(error, ModelError) and error.status < 500:
            raise
        return backup.name, await asyncio.wait_for(backup.aask(prompt), seconds)


@wrong("ask_in_time", fails="prefers_the_primary")
async def falls_back_on_an_empty_reply(prompt, primary, backup, seconds):
    for model in (primary, backup):
        try:
            if reply := await asyncio.wait_for(model.aask(prompt), seconds):
                return model.name, reply
        except TimeoutError:
            continue
    raise TimeoutError
