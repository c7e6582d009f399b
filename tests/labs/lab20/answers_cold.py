"""Answers written from the learner notebook alone."""

import re

from agentlab.course.lab20.parts.playbook import BOUNDARY, HANG_UP, MATCHING, PAUSE, REDIRECT
from agentlab.workshop.authoring.samples import right, wrong


def matched_in(model, guidelines, line, lowest=1, pattern=r"\d+"):
    found = []
    for start in range(0, len(guidelines), 6):
        batch = guidelines[start : start + 6]
        conditions = "\n".join(f"{n}. {g.condition}" for n, g in enumerate(batch, 1))
        reply = model.ask(line, system=f"{MATCHING}\n{conditions}")
        numbers = sorted({int(n) for n in re.findall(pattern, reply)})
        found += [batch[n - 1] for n in numbers if lowest <= n <= len(batch)]
    return found


@right("match_guidelines")
def sorted_numbers(model, guidelines, line):
    return sorted(matched_in(model, guidelines, line), key=lambda g: -g.priority)[:3]


@right("match_guidelines")
def pops_batches(model, guidelines, line):
    left, found = list(guidelines), []
    while left:
        batch, left = left[:6], left[6:]
        system = MATCHING + "\n\n"
        for n, guideline in enumerate(batch):
            system += f"{n + 1}. {guideline.condition}\n"
        said = re.split(r"\D+", model.ask(line, system=system))
        found.extend(g for n, g in enumerate(batch) if str(n + 1) in said)
    found.sort(key=lambda g: g.priority, reverse=True)
    return found[:3]


@wrong("match_guidelines", fails="survives_untidy_replies")
def zero_wraps_round(model, guidelines, line):
    return sorted(matched_in(model, guidelines, line, lowest=0), key=lambda g: -g.priority)[:3]


@wrong("match_guidelines", fails="survives_untidy_replies")
def single_digits(model, guidelines, line):
    return sorted(matched_in(model, guidelines, line, pattern=r"\d"), key=lambda g: -g.priority)[:3]


@wrong("match_guidelines", fails="ranks_and_limits")
def reverses_the_ties(model, guidelines, line):
    return sorted(matched_in(model, guidelines, line), key=lambda g: g.priority)[::-1][:3]


@wrong("match_guidelines", fails="finds_matches")
def no_newline_after_the_heading(model, guidelines, line):
    found = []
    for start in range(0, len(guidelines), 6):
        batch = guidelines[start : start + 6]
        conditions = "\n".join(f"{n}. {g.condition}" for n, g in enumerate(batch, 1))
        said = re.findall(r"\d+", model.ask(line, system=MATCHING + conditions))
        found += [g for n, g in enumerate(batch, 1) if str(n) in said]
    return sorted(found, key=lambda g: -g.priority)[:3]


@right("steer")
def early_returns(reading, matched, strikes):
    if reading.feeling == "distressed":
        return [PAUSE], strikes
    if reading.feeling == "hostile":
        answer = BOUNDARY
    elif not reading.on_topic and not matched:
        answer = REDIRECT
    else:
        return matched, 0
    return [HANG_UP if strikes + 1 >= 3 else answer], strikes + 1


@right("steer")
def structural_match(reading, matched, strikes):
    match reading.feeling, reading.on_topic or bool(matched), strikes:
        case "distressed", _, _:
            return [PAUSE], strikes
        case "calm", True, _:
            return list(matched), 0
        case _, _, 2:
            return [HANG_UP], 3
    return [BOUNDARY if reading.feeling == "hostile" else REDIRECT], strikes + 1


@wrong("steer", fails="hangs_up")
def hangs_up_late(reading, matched, strikes):
    chosen, count = early_returns(reading, matched, strikes - 1)
    return chosen, 0 if chosen is matched else count + 1


@wrong("steer", fails="pauses_for_distress")
def guideline_without_a_list(reading, matched, strikes):
    chosen, count = early_returns(reading, matched, strikes)
    return chosen if chosen is matched else chosen[0], count


@right("fit_history")
def by_position(history, room):
    last = len(history) - 1
    kept = []
    for n in sorted(range(len(history)), key=lambda n: (n != last, not history[n].pinned, -n)):
        room -= history[n].tokens
        if room < 0:
            break
        kept.append(n)
    return [history[n] for n in sorted(kept)]


@right("fit_history")
def drops_the_least_important(history, room):
    kept = list(history)
    while kept and sum(e.tokens for e in kept) > room:
        del kept[next((n for n, e in enumerate(kept[:-1]) if not e.pinned), 0)]
    return kept


@wrong("fit_history", fails="drops_the_oldest")
def by_equality(history, room):
    kept = by_position(history, room)
    return [e for e in history if e in kept]


@wrong("fit_history", fails="keeps_what_fits")
def empty_history_crashes(history, room):
    return by_position([*history[:-1], history[-1]], room)


@wrong("fit_history", fails="stops_at_a_misfit")
def skips_what_does_not_fit(history, room):
    last = len(history) - 1
    kept = []
    for n in sorted(range(len(history)), key=lambda n: (n != last, not history[n].pinned, -n)):
        if history[n].tokens <= room:
            room -= history[n].tokens
            kept.append(n)
    return [history[n] for n in sorted(kept)]


@wrong("fit_history", fails="drops_the_oldest")
def restores_the_order_with_index(history, room):
    newest = history[::-1]
    kept = newest[:1] + sorted(newest[1:], key=lambda exchange: not exchange.pinned)
    while kept and sum(exchange.tokens for exchange in kept) > room:
        kept.pop()
    return sorted(kept, key=history.index)
