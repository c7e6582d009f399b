"""The feedback pages and the class page: single files with no script and nothing to fetch."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

import jinja2

from agentlab.grading.batch import wording
from agentlab.grading.batch.exports import plain
from agentlab.grading.batch.gradebook import Entry, Learner
from agentlab.grading.batch.output import FEEDBACK
from agentlab.grading.batch.store import Store
from agentlab.grading.running import Result
from agentlab.support.pages import templates_of

WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def page_names(learners: Sequence[Learner]) -> dict[Learner, str]:
    """A path for each learner's page that is safe, and distinct, on any disk."""
    names, used = {}, set()
    letters = re.UNICODE if sys.getfilesystemencoding() == "utf-8" else re.ASCII
    for learner in learners:
        words = re.findall(r"\w+", learner.name.casefold(), letters)
        stem = name = "-".join(words)[:50] or "learner"
        number = 1
        while name in used or WINDOWS_DEVICES.fullmatch(name):
            number += 1
            name = f"{stem}-{number}"
        used.add(name)
        names[learner] = f"{FEEDBACK}/{name}.html"
    return names


def files_for_learner(
    entries: Iterable[Entry], counted: Collection[Entry], store: Store
) -> Iterator[tuple[str, Result, bool]]:
    """Each file's name, its result as a learner may see it, and whether it counts."""
    for entry in sorted(entries, key=lambda entry: (entry.lab or "", entry not in counted)):
        yield entry.found.name, store.load(entry.key).for_learner(), entry in counted


@cache
def template(package: str, name: str) -> jinja2.Template:
    """One of `package`'s templates, which can extend this package's as "batch/NAME"."""
    environment, ours = templates_of(package), jinja2.PackageLoader(__package__)
    loaders = [jinja2.PackageLoader(package), ours, jinja2.PrefixLoader({"batch": ours})]
    environment.loader = jinja2.ChoiceLoader(loaders)
    environment.globals.update(
        words=wording.STATUS_WORDS,
        evidence=wording.evidence,
        each_mistake_once=wording.each_mistake_once,
        count=wording.count,
        plain=plain,
    )
    return environment.get_template(name)
