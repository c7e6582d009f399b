"""Alert triage: each optimisation on a simulated day, real log lines, and ten times the alerts.

    python -m benchmarks.triage [day] [bgl] [scale]

`bgl` needs ../shared/data/bgl/bgl.log: lines of Loghub's BGL_2k.log (github.com/logpai/loghub; Zhu,
He, He, Liu and Lyu, ISSRE 2023), with the alert tags of Oliner and Stearley (DSN 2007).
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from agentlab.apps.triage.agent import TriageSteps
from agentlab.course.lab32.parts.day import SimulatedDay, generate_day
from agentlab.course.lab32.parts.simulation import one_at_a_time, play_day
from agentlab.display import table

BGL = Path(__file__).parents[2] / "shared" / "data" / "bgl" / "bgl.log"


def triage(alerts: Path, out: Path, *options: object) -> Any:
    command = [sys.executable, "-m", "agentlab", "triage", alerts, "--out", out, "--json", *options]
    return json.loads(
        subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
    )


def day(folder: Path) -> None:
    runs = one_at_a_time(generate_day(), TriageSteps())
    print(table([{"agent": name} | run.row for name, run in runs.items()], "Simulated.").text)
    for name in ("+ cache", "+ small classifier"):
        share = runs[name].report["dollars"] / runs["first version"].report["dollars"]
        print(f"Cost at {name!r}: cut by {1 - share:.0%}.")
    others = [play_day(generate_day(n), **vars(TriageSteps())).report["quality"] for n in range(20)]
    accuracies = [quality["accuracy"] for quality in others]
    print(
        f"Over 20 seeds: accuracy {min(accuracies):.1%} to {max(accuracies):.1%}; "
        f"urgent alerts archived: {sum(quality['urgent_archived'] for quality in others)}."
    )


def bgl(folder: Path) -> None:
    if not BGL.exists():
        print(f"Skipped: there is no {BGL}.")
        return
    rows = [line.split(maxsplit=9) for line in BGL.read_text(encoding="utf-8").splitlines()]
    is_alert = [row.pop(0) != "-" for row in rows]  # the label goes no further than this
    records = (
        {"time": row[0], "node": row[2].replace("NULL", ""), "component": row[6], "level": row[7]}
        | {"message": "".join(row[8:])}
        for row in rows
    )
    (folder / "bgl.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    results = triage(folder / "bgl.jsonl", folder / "bgl")
    decisions = [alert["decision"] for alert in results["alerts"]]
    methods = {
        "FATAL is an alert": [row[7] == "FATAL" for row in rows],
        "agent: not archived": [decision != "archived" for decision in decisions],
        "agent: paged": [decision == "paged" for decision in decisions],
        "archive everything": [False] * len(rows),
    }
    scores = []
    for name, flags in methods.items():
        pairs = list(zip(is_alert, flags, strict=True))
        missed, false = pairs.count((True, False)), pairs.count((False, True))
        accuracy = f"{1 - (missed + false) / len(pairs):.1%}"
        scores.append({"method": name, "accuracy": accuracy, "missed": missed, "false": false})
    caption = f"{len(rows)} lines, {sum(is_alert)} alerts; {results['report']['tickets']} tickets."
    print(table(scores, f"{caption} Model: {results['report']['model']}.").text)


def scale(folder: Path) -> None:
    seconds: dict[int, list[float]] = {}
    for count in (10, 100):
        days = [generate_day(number=number) for number in range(count)]
        logs = "\n".join(one.evidence["logs"] for one in days)
        alerts = [alert for one in days for alert in one.alerts]
        SimulatedDay(alerts, evidence={"logs": logs}).save(folder / str(count))
    for attempt in range(3):
        for count in (10, 100):
            files, began = folder / str(count), time.perf_counter()
            triage(files / "alerts.jsonl", files / f"out{attempt}", "--logs", files / "logs.txt")
            seconds.setdefault(count, []).append(time.perf_counter() - began)
    small, large = map(statistics.median, seconds.values())
    print(
        f"2,000 alerts: {small:.1f} s. 20,000: {large:.1f} s, {large / small:.1f}× (at most 11×)."
    )


if __name__ == "__main__":
    for part in (day, bgl, scale):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
            print()
