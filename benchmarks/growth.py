"""How the readers' time grows when a hard text is ten times as long. About 10 is linear.

python -m benchmarks.growth
"""

import time
from collections.abc import Callable

from agentlab.apps.code_review.replies import says_more
from agentlab.apps.review.sections import split_sections
from agentlab.apps.triage.feeds import text_feed
from agentlab.apps.triage.records import csv_records, json_records
from agentlab.core import user
from agentlab.grading.batch.roster import Person, Roster
from agentlab.grading.running.scripts import cells_of_script
from agentlab.memory import MemoryStore


def search(text: str) -> None:
    with MemoryStore() as store:
        store.log(user(text))
        store.search_messages("server pager")


CASES: dict[str, tuple[Callable[[str], object], str]] = {
    "one long stored message": (search, "The server log says that the pager rang. "),
    "CSV whose quotes never close": (lambda text: csv_records(text, bool), 'a","b\n'),
    "broken JSON lines": (json_records, '{"a": }\n'),
    "a log line of accents": (lambda text: text_feed("logs", text, []), "\u0301\u0323"),
    "a contract of headings": (split_sections, "1. A "),
    "a name of many words": (lambda text: Roster([Person(text)]), "ab "),
    "a script of open strings": (lambda text: cells_of_script(text, "lab.py"), 'x = ("a\n'),
    "a reply of blank lines": (says_more, "\n"),
}


def seconds(read: Callable[[str], object], text: str) -> float:
    began = time.process_time()
    read(text)
    return time.process_time() - began


if __name__ == "__main__":
    for name, (read, unit) in CASES.items():
        short, long = (min(seconds(read, unit * n) for _ in range(3)) for n in (2_000, 20_000))
        print(f"{name:<30} {long / short:5.1f} times as long ({long:.3f} s)")
