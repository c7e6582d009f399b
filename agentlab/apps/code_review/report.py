"""The review as `review_results.json`, and as text for a terminal."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from agentlab.apps.code_review.review import Review
from agentlab.core import AgentlabError, Model
from agentlab.support.words import printable
from agentlab.support.writing import write_whole

FORMAT = 1
MOST_PRINTED = 40


def check_destination(path: Path) -> None:
    """Refuse now, before any model is paid, what `write_results` should not or could not do."""
    if path.is_dir():
        raise AgentlabError(f"{path} is a folder. Give --out a file name.")
    if path.is_file() and path.stat().st_size and not _holds_results(path):
        raise AgentlabError(f"{path} exists, and is not a review. Give --out another name.")
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
        raise AgentlabError(f"Cannot write {path}. Give --out a path in a writable folder.")


def write_results(review: Review, path: Path, model: Model) -> None:
    results = {
        "format": FORMAT,
        **review.conclusion.model_dump(),
        "findings": [asdict(finding) for finding in review.findings],
        "problems": review.problems,
        "assignments": [assignment.model_dump() for assignment in review.assignments],
        "model": model.name,
        "simulated": model.simulated,
    }
    write_whole(path, json.dumps(results, indent=2) + "\n")


def as_text(review: Review) -> str:
    lines = []
    for finding in review.findings[:MOST_PRINTED]:
        lines += [f"{finding.place}: {finding.severity} ({finding.expert}) {finding.message}"]
        lines += [f"    {finding.quote}"] if finding.quote else []
    if (rest := len(review.findings) - MOST_PRINTED) > 0:
        lines.append(f"... and {rest} more in the results file.")
    lines += ["", review.conclusion.final_report_summary, ""]
    lines += [f"Problem: {problem}" for problem in review.problems]
    lines.append(f"Status: {review.conclusion.status}.")
    # Quoted code and a model's words must not be able to steer the terminal.
    return "\n".join(map(printable, lines)).strip()


def _holds_results(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    return start.lstrip().startswith(b"{") and b'"final_report_summary"' in start
