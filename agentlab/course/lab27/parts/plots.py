"""Cost against quality, for each cut-off of the router."""

from collections import defaultdict
from collections.abc import Mapping

from agentlab.course.shared.colours import BLUE


def plot_tradeoff(results: Mapping[float, tuple[float, float]]) -> None:
    """`results` maps a cut-off to (dollars per order, share of correct quotes)."""
    from matplotlib import pyplot as plt

    figure, panel = plt.subplots(layout="constrained")
    figure.set(size_inches=(6, 3), facecolor="white")  # legible on a dark page too
    points = defaultdict(list)
    for cutoff, (dollars, share) in results.items():
        points[round(1000 * dollars, 6), 100 * share].append(f"{cutoff:g}")
    panel.plot(*zip(*points, strict=True), color=BLUE, marker="o")
    for point, cutoffs in points.items():
        panel.annotate(", ".join(cutoffs), point, xytext=(5, -12), textcoords="offset points")
    panel.set(xlabel="dollars for 1,000 orders (simulated)", ylabel="% correct (simulated)")
    panel.set_title("Each point is labelled with its cut-off", fontsize=10)
    panel.margins(0.15)
    panel.set_xlim(left=0)
    panel.spines[["top", "right"]].set_visible(False)
    plt.show()
