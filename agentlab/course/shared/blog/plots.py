"""What the patterns cost. Every figure in these plots is simulated, and their axes say so."""

from collections.abc import Mapping, Sequence
from typing import Any

from agentlab.course.shared.colours import BLUE, ORANGE

GREY = "#6b6b6b"


def plot_costs(runs: Mapping[str, Mapping[str, Any]]) -> None:
    """A bar for each run's calls, tokens and seconds. The first run is the baseline, in grey."""
    from matplotlib import pyplot as plt

    figure, panels = plt.subplots(1, 3, sharey=True, layout="constrained")
    figure.set(size_inches=(7.5, 2.6), facecolor="white")  # legible on a dark page too
    for panel, measure in zip(panels, ("calls", "tokens", "seconds"), strict=True):
        values = [run[measure] for run in runs.values()]
        bars = panel.barh(list(runs), values, color=[GREY] + [BLUE] * (len(runs) - 1))
        panel.bar_label(bars, [f"{round(value, 1):,}" for value in values], padding=3, fontsize=9)
        panel.set(xlabel=f"{measure} (simulated)", xlim=(0, 1.3 * max(values)), xticks=[])
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    plt.show()


def plot_growth(curves: Mapping[str, Sequence[float]], step: str, of: str) -> None:
    """A line for each curve, whose values belong to steps 1, 2, 3 and so on."""
    from matplotlib import pyplot as plt

    figure, panel = plt.subplots(layout="constrained")
    figure.set(size_inches=(6, 2.8), facecolor="white")
    for number, (name, values) in enumerate(curves.items()):
        colour, marker = (ORANGE, BLUE, GREY)[number % 3], "os^"[number % 3]
        panel.plot(range(1, len(values) + 1), values, label=name, color=colour, marker=marker, ms=4)
    panel.set(xlabel=step, ylabel=f"{of} (simulated)", ylim=(0, None))
    panel.locator_params(axis="x", integer=True)
    panel.spines[["top", "right"]].set_visible(False)
    panel.legend(frameon=False)
    plt.show()
