"""Compare a run with the one before it in the same folder, so that nothing changes unannounced."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentlab.grading.batch.exports import Change
from agentlab.grading.batch.gradebook import Gradebook
from agentlab.support.words import count


@dataclass
class EarlierRun:
    about: Mapping[str, object] = field(default_factory=dict)
    scores: dict[tuple[str, str], int] = field(default_factory=dict)  # by learner and lab

    @classmethod
    def in_folder(cls, folder: Path) -> "EarlierRun":
        """Read results.json a line at a time. One that somebody edited tells nothing."""
        with (
            suppress(OSError, ValueError, LookupError, TypeError),
            (folder / "results.json").open(encoding="utf-8") as file,
        ):
            about = json.loads(file.readline() + "]}")
            records = (json.loads(line.rstrip(",\n")) for line in file if line.startswith("{"))
            scores = {(r["learner"], r["lab"]): r["score"] for r in records if r["counts"]}
            return cls(about, scores)
        return cls()

    def new_settings(self, about: Mapping[str, object]) -> list[str]:
        """A notice for each difference that has every file graded again."""
        notices = []
        if self.about.get("seed", about["seed"]) != about["seed"]:
            notices.append(
                f"The seed changed from {self.about['seed']} to {about['seed']}, so answers are "
                f"tested on different cases. For the earlier marks, use seed {self.about['seed']}."
            )
        if self.about.get("checks", about["checks"]) != about["checks"]:
            notices.append(
                "agentlab or your own checks changed since the last run, so every file was "
                "graded again."
            )
        return notices

    def changes(self, book: Gradebook) -> list[Change]:
        return [
            Change(learner.name, f"lab {lab}", str(old), str(entry.score))
            for learner in book.learners
            for lab, entry in learner.marks.items()
            if (old := self.scores.get((learner.name, lab), entry.score)) != entry.score
        ]

    def absences(self, book: Gradebook) -> list[str]:
        now = {(learner.name, lab) for learner in book.learners for lab in learner.marks}
        if not (gone := sorted(self.scores.keys() - now)):
            return []
        some = ", ".join(f"{name}'s lab {lab}" for name, lab in gone[:3])
        return [
            f"This run lacks {count(len(gone), 'mark')} that the last run had "
            f"({some}{', ...' if gone[3:] else ''}). Nothing was deleted. For reports on the whole "
            "class, name the earlier download too."
        ]
