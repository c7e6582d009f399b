"""MemGPT's nested key-value task: a value may itself be a key, and the last one is wanted."""

import itertools
import random
import uuid
from dataclasses import dataclass

from agentlab.core import Model, count_tokens
from agentlab.memory import MemoryStore, PagingAgent

PAIRS = 140


@dataclass(frozen=True)
class Puzzle:
    lines: list[str]
    question: str
    answer: str


def puzzle(depth: int, seed: int) -> Puzzle:
    """140 pairs in a random order. The answer is `depth + 1` look-ups from the question's key."""
    rng = random.Random(f"{depth} {seed}")

    def new_id() -> str:
        return str(uuid.UUID(int=rng.getrandbits(128), version=4))

    chain = [new_id() for _ in range(depth + 2)]
    pairs = [*itertools.pairwise(chain), *((new_id(), new_id()) for _ in range(PAIRS - depth - 1))]
    rng.shuffle(pairs)
    question = f"A value may itself be a key. What is the last value reached from {chain[0]}?"
    return Puzzle([f"{key} -> {value}" for key, value in pairs], question, chain[-1])


def solved_in_prompt(model: Model, task: Puzzle, limit: int) -> bool:
    """Send as many of the pairs as fit."""
    fitting = (limit - count_tokens(task.question)) // count_tokens(f"{task.lines[0]}\n")
    return task.answer in model.ask("\n".join([*task.lines[:fitting], task.question]))


def solved_by_paging(model: Model, task: Puzzle, limit: int) -> bool:
    """Archive the pairs, and let the agent search."""
    with MemoryStore() as store:
        for line in task.lines:
            store.archive(line)
        return task.answer in PagingAgent(model, store, limit).send(task.question)
