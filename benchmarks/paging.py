"""Does paging stay flat over 10,000 turns, and what does it buy on nested keys?

    python -m benchmarks.paging

The model is the mock, so tokens and answers are simulated. The store is a real file.
"""

import tempfile
import time
from pathlib import Path

import psutil

from agentlab.course.lab15.parts.nested_keys import puzzle, solved_by_paging, solved_in_prompt
from agentlab.course.shared.on_call.roles import ROLES
from agentlab.course.shared.on_call.story import ALERT, DATABASE_TIMEOUT, routine
from agentlab.memory import MemoryStore, PagingAgent
from agentlab.mock import Mock, Profile

LIMIT, SMALL_LIMIT, PUZZLES = 8_192, 2_048, 20


def turn(number: int) -> str:
    """In every fifty turns: an archived fact, a core edit, and a question that needs a search."""
    special = {
        10: f"Incident {number}: the fault in rack {number} was fixed by a restart.",
        20: f"My desk is now number {number}.",
        30: f"When did deploy {number} of login roll back?",
    }
    return special.get(number % 50) or routine(1, number)[0]


def long_conversation(path: Path) -> None:
    print("turns   CPU vs first   largest prompt   resident MB")
    with MemoryStore(path) as store:
        store.archive(DATABASE_TIMEOUT)
        agent, first = PagingAgent(Mock(ROLES).model("mock-paging-agent"), store, SMALL_LIMIT), 0.0
        for thousand in range(10):
            started, largest = time.process_time(), 0
            for number in range(1000 * thousand, 1000 * (thousand + 1)):
                mock = Mock(ROLES)  # a mock keeps every call that it gets, so take a new one
                agent.model = mock.model("mock-paging-agent", profile=Profile(SMALL_LIMIT))
                agent.send(turn(number))
                largest = max(largest, *(call.request.tokens for call in mock.calls))
            spent = time.process_time() - started
            first = first or spent
            resident = psutil.Process().memory_info().rss / 1e6
            print(f"{number + 1:6,} {spent / first:12.2f}x {largest:16,} {resident:13.0f}")
        print("Then:", agent.send(ALERT))


def nested_keys() -> None:
    print(f"\nSolved of {PUZZLES}\ndepth   all in prompt   cut to {SMALL_LIMIT:,}   paging")
    methods = [
        (solved_in_prompt, LIMIT),
        (solved_in_prompt, SMALL_LIMIT),
        (solved_by_paging, SMALL_LIMIT),
    ]
    for depth in range(5):
        solved = []
        for method, limit in methods:
            model = Mock(ROLES).model("mock-paging-agent", profile=Profile(limit))
            solved.append(sum(method(model, puzzle(depth, n), limit) for n in range(PUZZLES)))
        print("{:5} {:15} {:14} {:8}".format(depth, *solved))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        long_conversation(Path(folder, "memory.db"))
    nested_keys()
