"""Who decided each item, and which mistakes nobody saw."""

from collections.abc import Mapping, Sequence

LEVELS = ("supervised", "spot check", "alone")
GREY = "#808080"  # legible on a light page and on a dark one


def plot_oversight(
    runs: Mapping[str, Sequence[tuple[str, bool]]], events: Mapping[int, str]
) -> None:
    """A run is (level, whether the model was right) for each item. Events are marked by item."""
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(len(runs), sharex=True, figsize=(8, 4.6), layout="constrained")
    figure.set_facecolor("white")
    for axis, (name, run) in zip(axes, runs.items(), strict=True):
        for was_right, marker, colour, label in [
            (True, "|", "#3b8eea", "model right"),
            (False, "x", "#d1342b", "model wrong"),
        ]:
            items = [n for n, (_, right) in enumerate(run) if right == was_right]
            heights = [LEVELS.index(run[n][0]) for n in items]
            axis.plot(items, heights, marker, color=colour, markersize=6, label=label)
        for item, event in events.items():
            axis.axvline(item, color=GREY, linestyle=":")
            axis.text(item + 2, 2.45, event, fontsize=8)
        axis.set_yticks(range(len(LEVELS)), LEVELS)
        axis.set_ylim(-0.5, 3)
        axis.set_title(name, loc="left", fontsize=10)
    axes[-1].set_xlabel("item (simulated)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower right", ncols=2)
    plt.show()
