"""Plots of calls and waiting times. Every time in them is simulated, and their axes say so."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from agentlab.course.lab08.parts.help_desk import Provider
from agentlab.course.shared.colours import BLUE, ORANGE


def plot_calls(providers: Mapping[str, Provider]) -> None:
    """One bar for each call, from its start to its end."""
    with _panels(list(providers), "call", height=2.6) as panels:
        for panel, provider in zip(panels, providers.values(), strict=True):
            starts = [sent.started for sent in provider.log]
            lengths = [sent.ended - sent.started for sent in provider.log]
            panel.barh(range(1, len(starts) + 1), lengths, left=starts, color=BLUE)
        panels[0].invert_yaxis()


def plot_arrivals(providers: Mapping[str, Provider]) -> None:
    """How many requests reached each provider in each second."""
    last = max(sent.started for provider in providers.values() for sent in provider.log)
    edges = range(int(last) + 2)
    with _panels(list(providers), "requests per second") as panels:
        for panel, provider in zip(panels, providers.values(), strict=True):
            answered = [sent.started for sent in provider.log if sent.outcome == "answered"]
            refused = [sent.started for sent in provider.log if sent.outcome == "refused"]
            labels = ["answered", "refused"]
            panel.hist([answered, refused], edges, stacked=True, color=[BLUE, ORANGE], label=labels)
        panels[-1].legend(frameon=False)


def plot_waits(waits: Mapping[str, Sequence[float]], of: str) -> None:
    """How many of the things named by `of` took each length of time."""
    edges = [step / 2 for step in range(int(2 * max(map(max, waits.values()))) + 3)]
    with _panels(list(waits), of) as panels:
        for panel, seconds in zip(panels, waits.values(), strict=True):
            panel.hist(seconds, edges, color=BLUE)


@contextmanager
def _panels(titles: list[str], y_label: str, height: float = 2.2) -> Iterator[Any]:
    from matplotlib import pyplot as plt

    figure, grid = plt.subplots(
        1, len(titles), sharex=True, sharey=True, squeeze=False, layout="constrained"
    )
    figure.set(size_inches=(7.5, height), facecolor="white")  # legible on a dark page too
    for panel, title in zip(grid[0], titles, strict=True):
        panel.set_title(title, fontsize=10)
        panel.set_xlabel("seconds (simulated)")
        panel.spines[["top", "right"]].set_visible(False)
    grid[0][0].set_ylabel(y_label)
    yield grid[0]
    plt.show()
