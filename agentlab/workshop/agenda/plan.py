"""Fit labs into days, with breaks."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agentlab.checking import Lab
from agentlab.core import AgentlabError

STEP = 5  # every time is a multiple of this
FULL_DAY = 510  # minutes, from the welcome to the close
TEACHING_IN_A_DAY = 400
LONGEST_STRETCH = 110  # without a break
LONGEST_BLOCK = 90  # a longer lab is taught in parts
LUNCH, LUNCH_AFTER = 60, 300  # a day with this much teaching has lunch
TOO_TIGHT = 0.7  # of a lab's own minutes; its "If late" cuts go no further


@dataclass(frozen=True)
class Track:
    labs: tuple[str, ...]
    days: int
    minutes: int  # of each day


TRACKS = {
    "90m": Track(("00", "04", "05"), 1, 90),
    "half-day": Track(("00", "02", "04", "05", "06", "07"), 1, 240),
    "2-days": Track(tuple(f"{number:02}" for number in range(16)), 2, FULL_DAY),
}


@dataclass(frozen=True)
class Slot:
    kind: Literal["welcome", "lab", "break", "lunch", "close"]
    minutes: int
    lab: Lab | None = None
    part: int = 1
    parts: int = 1
    start: int = 0  # minutes after midnight


@dataclass(frozen=True)
class Plan:
    title: str
    days: list[list[Slot]]

    @property
    def labs(self) -> list[Lab]:
        return [slot.lab for day in self.days for slot in day if slot.lab and slot.part == 1]

    def minutes_for(self, lab: Lab) -> int:
        return sum(slot.minutes for day in self.days for slot in day if slot.lab is lab)

    def warnings(self) -> Iterator[str]:
        order = [lab.id for lab in self.labs]
        for place, lab in enumerate(self.labs):
            for needed in lab.needs:
                if needed not in order[:place]:
                    why = "comes after it" if needed in order else "is not in this plan"
                    yield f"Lab {lab.id} builds on lab {needed}, which {why}."
            if self.minutes_for(lab) < TOO_TIGHT * lab.minutes:
                yield (
                    f"Lab {lab.id} has {self.minutes_for(lab)} of its {lab.minutes} minutes, too "
                    "few to finish it. Drop a lab, or allow more time."
                )


def make_plan(
    title: str, labs: Sequence[Lab], start: int, minutes: int | None = None, days: int | None = None
) -> Plan:
    """With `minutes`, each day lasts just that long. Without, each lab gets all that it needs."""
    teaching = sum(lab.minutes for lab in labs)
    days = days or (1 if minutes else math.ceil(teaching / TEACHING_IN_A_DAY))
    return Plan(title, [_day(share, start, minutes) for share in _share_out(labs, days)])


def _share_out(labs: Sequence[Lab], days: int) -> list[list[Lab]]:
    """Keep the order, and give each lab to the day on which its middle falls."""
    total, done = sum(lab.minutes for lab in labs), 0
    shares: list[list[Lab]] = [[] for _ in range(days)]
    for lab in labs:
        shares[int((done + lab.minutes / 2) * days / total)].append(lab)
        done += lab.minutes
    return [share for share in shares if share]


def _day(labs: Sequence[Lab], start: int, length: int | None) -> list[Slot]:
    blocks = [block for lab in labs for block in _blocks(lab)]
    teaching = sum(block.minutes for block in blocks)
    is_short = (length or teaching) <= 120
    # Breaks are placed by the time that the labs will really get.
    pace = min(1, 0.85 * length / teaching) if length else 1
    slots = [Slot("welcome", 5 if is_short else 10), *_with_breaks(blocks, pace, is_short)]
    slots += [] if is_short else [Slot("close", 5)]
    if length:
        slots = _fit(slots, length)
    starts = itertools.accumulate((slot.minutes for slot in slots), initial=start)
    return [replace(slot, start=time) for slot, time in zip(slots, starts, strict=False)]


def _blocks(lab: Lab) -> list[Slot]:
    steps, parts = math.ceil(lab.minutes / STEP), math.ceil(lab.minutes / LONGEST_BLOCK)
    return [Slot("lab", (steps + n) // parts * STEP, lab, n + 1, parts) for n in range(parts)]


def _with_breaks(blocks: Sequence[Slot], pace: float, is_short: bool) -> Iterator[Slot]:
    done = [pace * total for total in itertools.accumulate(block.minutes for block in blocks)]
    middle = min(range(len(blocks)), key=lambda place: abs(done[place] - done[-1] / 2))
    rested = 0.0
    for place, block in enumerate(blocks[:-1]):
        yield block
        if place == middle and done[-1] >= LUNCH_AFTER:
            yield Slot("lunch", LUNCH)
        elif done[place + 1] - rested > LONGEST_STRETCH or (
            is_short and place == middle and done[-1] > 60
        ):
            yield Slot("break", 5 if is_short else 10)
        else:
            continue
        rested = done[place]
    yield blocks[-1]


def _fit(slots: list[Slot], length: int) -> list[Slot]:
    """Take time from whichever lab misses it least. Spare time goes to the close."""
    minutes = [slot.minutes for slot in slots]
    while sum(minutes) > length:
        can_give = [n for n, slot in enumerate(slots) if slot.lab and minutes[n] > STEP]
        if not can_give:
            raise AgentlabError(f"These labs do not fit in {length} minutes. Name fewer labs.")
        minutes[max(can_give, key=lambda n: (minutes[n] - STEP) / slots[n].minutes)] -= STEP
    fitted = [replace(slot, minutes=given) for slot, given in zip(slots, minutes, strict=True)]
    if spare := length - sum(minutes):
        close = fitted.pop().minutes if fitted[-1].kind == "close" else 0
        fitted.append(Slot("close", close + spare))
    return fitted
