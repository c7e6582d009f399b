import re
from itertools import accumulate

from agentlab.core import system, user
from agentlab.course.lab20.parts.playbook import (
    BOUNDARY,
    HANG_UP,
    MATCHING,
    PAUSE,
    PLAYBOOK,
    REDIRECT,
)
from agentlab.workshop.authoring.samples import right, wrong


def replies(model, guidelines, line, size=6, show=lambda g: g.condition):
    for start in range(0, len(guidelines), size):
        batch = guidelines[start : start + size]
        listed = "".join(f"\n{n + 1}. {show(g)}" for n, g in enumerate(batch))
        reply = model.chat([system(MATCHING + "\n" + listed), user(line)]).text
        yield batch, [int(n) for n in re.findall("[0-9]+", reply)]


def matches(*args, **options):
    return [
        batch[n - 1]
        for batch, numbers in replies(*args, **options)
        for n in sorted(set(numbers))
        if 1 <= n <= len(batch)
    ]


def best(found):
    return sorted(found, key=lambda g: g.priority, reverse=True)[:3]


@right("match_guidelines")
def by_index(model, guidelines, line):
    return best(matches(model, guidelines, line))


@wrong("match_guidelines", fails="finds_matches", hard_coded=True)
def always_the_trial(model, guidelines, line):
    return [PLAYBOOK[8]]


@wrong("match_guidelines", fails="finds_matches")
def indexes_the_whole_list(model, guidelines, line):
    return best(guidelines[n - 1] for _, ns in replies(model, guidelines, line) for n in ns)


@wrong("match_guidelines", fails="asks_in_batches")
def one_long_list(model, guidelines, line):
    return best(matches(model, guidelines, line, size=100))


@wrong("match_guidelines", fails="asks_in_batches")
def sends_actions(model, guidelines, line):
    return best(matches(model, guidelines, line, show=lambda g: f"{g.condition}: {g.action}"))


@wrong("match_guidelines", fails="ranks_and_limits")
def cuts_before_sorting(model, guidelines, line):
    return best(matches(model, guidelines, line)[:3])


@wrong("match_guidelines", fails="survives_untidy_replies")
def trusts_the_numbers(model, guidelines, line):
    return best(batch[n - 1] for batch, ns in replies(model, guidelines, line) for n in ns)


@wrong("match_guidelines", fails="ranks_and_limits")
def takes_three_from_each_batch(model, guidelines, line):
    batches = [guidelines[start : start + 6] for start in range(0, len(guidelines), 6)]
    return best(g for batch in batches for g in matches(model, batch, line)[:3])


@wrong("match_guidelines", fails="survives_untidy_replies")
def lets_a_number_reach_the_next_batch(model, guidelines, line):
    numbers = [ns for _, ns in replies(model, guidelines, line)]
    places = {6 * batch + n - 1 for batch, ns in enumerate(numbers) for n in ns if n > 0}
    return best(g for place, g in enumerate(guidelines) if place in places)


@wrong("match_guidelines", fails="survives_untidy_replies")
def assumes_that_every_batch_has_six(model, guidelines, line):
    found = replies(model, guidelines, line)
    return best(batch[n - 1] for batch, ns in found for n in sorted(set(ns)) if 1 <= n <= 6)


@right("steer")
def by_pattern(reading, matched, strikes):
    match reading.feeling, reading.on_topic, matched:
        case "distressed", _, _:
            return [PAUSE], strikes
        case "hostile", _, _:
            response = BOUNDARY
        case _, False, []:
            response = REDIRECT
        case _:
            return list(matched), 0
    return [HANG_UP if strikes == 2 else response], strikes + 1


@wrong("steer", fails="lets_work_through", hard_coded=True)
def always_the_football(reading, matched, strikes):
    return [REDIRECT], 1


@wrong("steer", fails="lets_work_through")
def never_forgives(reading, matched, strikes):
    followed, after = by_pattern(reading, matched, strikes)
    return followed, max(after, strikes)


@wrong("steer", fails="pauses_for_distress")
def topic_first(reading, matched, strikes):
    if not reading.on_topic and not matched:
        return [HANG_UP if strikes == 2 else REDIRECT], strikes + 1
    return by_pattern(reading, matched, strikes)


@wrong("steer", fails="sets_a_boundary")
def haggles_on(reading, matched, strikes):
    followed, after = by_pattern(reading, matched, strikes)
    return followed + (matched if followed == [BOUNDARY] else []), after


@wrong("steer", fails="redirects")
def wandering_is_free(reading, matched, strikes):
    followed, after = by_pattern(reading, matched, strikes)
    return followed, strikes if followed == [REDIRECT] else after


@wrong("steer", fails="hangs_up")
def one_strike_late(reading, matched, strikes):
    followed, after = by_pattern(reading, matched, min(strikes, 1))
    return followed, strikes + 1 if after == 2 else after


@wrong("steer", fails="lets_work_through")
def hangs_up_before_it_looks_at_the_matches(reading, matched, strikes):
    if strikes == 2 and reading.feeling == "calm" and not reading.on_topic:
        return [HANG_UP], 3
    return by_pattern(reading, matched, strikes)


def importance(history):
    newest_first = list(range(len(history)))[::-1]
    pins = [n for n in newest_first if history[n].pinned]
    return list(dict.fromkeys(newest_first[:1] + pins + newest_first))


def within(history, order, room):
    totals = accumulate(history[n].tokens for n in order)
    return [n for n, total in zip(order, totals, strict=True) if total <= room]


@right("fit_history")
def by_running_total(history, room):
    kept = within(history, importance(history), room)
    return [exchange for n, exchange in enumerate(history) if n in kept]


@wrong("fit_history", fails="drops_the_oldest", hard_coded=True)
def the_third_and_the_last_ten(history, room):
    return history if len(history) < 14 else [history[2], *history[-10:]]


@wrong("fit_history", fails="drops_the_oldest")
def confuses_equal_exchanges(history, room):
    kept = by_running_total(history, room)
    return [exchange for exchange in history if exchange in kept]


@wrong("fit_history", fails="keeps_what_fits")
def in_order_of_importance(history, room):
    return [history[n] for n in within(history, importance(history), room)]


@wrong("fit_history", fails="keeps_pins")
def plain_window(history, room):
    return [history[n] for n in sorted(within(history, range(len(history))[::-1], room))]


@wrong("fit_history", fails="cap_beats_pins")
def pins_at_any_price(history, room):
    kept = within(history, importance(history), room)
    return [exchange for n, exchange in enumerate(history) if n in kept or exchange.pinned]


@wrong("fit_history", fails="stops_at_a_misfit")
def squeezes_in_older_ones(history, room):
    kept = []
    for n in importance(history):
        if history[n].tokens <= room:
            room -= history[n].tokens
            kept.append(n)
    return [history[n] for n in sorted(kept)]


@wrong("fit_history", fails="stops_at_a_misfit")
def stops_only_within_each_group(history, room):
    order, kept = importance(history), []
    pins = [n for n in order[1:] if history[n].pinned]
    for group in order[:1], pins, [n for n in order[1:] if n not in pins]:
        kept += within(history, group, room - sum(history[n].tokens for n in kept))
    return [history[n] for n in sorted(kept)]


@wrong("fit_history", fails="keeps_what_fits")
def also_caps_the_number_of_exchanges(history, room):
    return [history[n] for n in sorted(within(history, importance(history)[:10], room))]
