"""Lab 01's toy world: a robot carries the mail across an office."""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Square = tuple[int, int]  # row, column

FLOOR = (
    "...~~~...",
    ".#######.",
    "S.....#.G",
    ".#######.",
    ".#######.",
    "....d....",
    "###...###",
)
MARKS = {(r, c): mark for r, row in enumerate(FLOOR) for c, mark in enumerate(row) if mark != "#"}
START, GOAL = (next(square for square in MARKS if MARKS[square] == mark) for mark in "SG")
# The map shows the crowd (~). It does not know that the door (d) is slow to open.
MAPPED_MINUTES = {square: 5 if mark == "~" else 1 for square, mark in MARKS.items()}
REAL_MINUTES = MAPPED_MINUTES | {square: 9 for square, mark in MARKS.items() if mark == "d"}
BATTERY_MINUTES = 60


@dataclass(frozen=True)
class Percept:
    """All that the robot senses at one moment."""

    here: Square
    exits: list[Square]
    minutes: int  # how long the step onto this square took


@dataclass(frozen=True)
class Trip:
    route: list[Square]
    minutes: int

    def __repr__(self) -> str:
        return f"{self.minutes} minutes" if self.route[-1] == GOAL else "never arrives"


def deliver(agent: Callable[[Percept], Square]) -> Trip:
    """Let an agent move the robot until it arrives or its battery is empty."""
    route, minutes = [START], 0
    while (here := route[-1]) != GOAL and minutes < BATTERY_MINUTES:
        step = agent(Percept(here, _exits(here), REAL_MINUTES[here]))
        if step not in _exits(here):
            raise ValueError(f"The robot cannot get from {here} to {step}. Return one of `exits`.")
        route.append(step)
        minutes += REAL_MINUTES[step]
    return Trip(route, minutes)


def distance(square: Square) -> int:
    """How far the goal would be if there were no walls."""
    return abs(square[0] - GOAL[0]) + abs(square[1] - GOAL[1])


def best_step(here: Square, cost: Callable[[Square], float]) -> Square:
    """The first step of the cheapest route to the goal."""
    frontier = sorted((cost(square), square, square) for square in _exits(here))
    seen = {here}
    while True:
        so_far, square, first = heapq.heappop(frontier)
        if square == GOAL:
            return first
        if square not in seen:
            seen.add(square)
            for onward in _exits(square):
                heapq.heappush(frontier, (so_far + cost(onward), onward, first))


def draw(trips: Mapping[str, Trip]) -> None:
    """Draw a small floor plan for each trip."""
    from matplotlib import pyplot as plt

    size = (1.9 * len(trips), 2.0)
    _, panels = plt.subplots(1, len(trips), figsize=size, squeeze=False, layout="constrained")
    for panel, (name, trip) in zip(panels[0], trips.items(), strict=True):
        _draw_floor(panel)
        rows, columns = zip(*trip.route, strict=True)
        panel.plot(columns, rows, color="#0b63c5", linewidth=2.5, alpha=0.7)
        panel.set_title(f"{name}\n{trip}", fontsize=10)
    plt.show()


def _draw_floor(panel: Any) -> None:
    colours = {"#": (0.45, 0.45, 0.45), "~": (1.0, 0.8, 0.45), "d": (1.0, 0.7, 0.7)}
    panel.imshow([[colours.get(mark, (0.96, 0.96, 0.96)) for mark in row] for row in FLOOR])
    for (row, column), mark in MARKS.items():
        if mark != ".":
            panel.text(column, row, mark, ha="center", va="center", color="black", weight="bold")
    panel.set_axis_off()


def _exits(square: Square) -> list[Square]:
    row, column = square
    around = [(row - 1, column), (row, column + 1), (row + 1, column), (row, column - 1)]
    return [neighbour for neighbour in around if neighbour in MARKS]
