"""The lost property office: its (invented) claims and items, its graphs' states, its prompts."""

import random
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

from agentlab.core import Model
from agentlab.course.shared.ticket_service import Crash

Send = Callable[..., None]  # send(what, to, key=...)


class ParcelState(TypedDict):
    claim_id: str
    claim: str
    address: str
    item: str
    approved: bool


class LetterState(TypedDict):
    claim_id: str
    claim: str
    address: str
    draft: str
    letter: str
    approved: bool


class ShelfState(TypedDict):
    item: str
    reply: str
    shelf: str
    by: str


CLAIMS = {
    "C-1": {"claim_id": "C-1", "claim": "I lost a silver watch.", "address": "4 Mill Lane"},
    "C-2": {"claim_id": "C-2", "claim": "I lost a red wool scarf.", "address": "19 Quay Street"},
}
FOUND = ("steel watch", "red silk scarf", "black umbrella", "green rucksack")
SHELVES = ("bags", "clothing", "electronics", "valuables", "other")

# Items, each with the shelf that the office's clerk would choose. No model sees the shelf.
_EVERYDAY = {
    "bags": ("green rucksack", "small suitcase", "leather satchel", "canvas bag"),
    "clothing": ("wool scarf", "rain coat", "left glove", "hat and scarf"),
    "electronics": ("cracked phone", "grey laptop", "white headphones", "phone and charger"),
    "valuables": ("brown wallet", "silver watch", "gold ring", "wallet and passport"),
    "other": ("black umbrella", "library book", "steel flask"),
}
_ODD = {
    "bags": ("laptop bag", "bag for a laptop", "holdall", "hat box"),
    "clothing": ("coat with a phone pocket", "kilt"),
    "electronics": ("e-reader", "watch charger"),
    "valuables": ("pearl earring",),
    "other": ("ring binder", "glove puppet", "coat hanger", "trombone", "phone book"),
}


def arrivals(count: int, odd: float = 0.3, seed: int = 0) -> list[tuple[str, str]]:
    """(item, the clerk's shelf) for each item handed in. A share `odd` of them are unusual."""
    rng = random.Random(seed)
    everyday, unusual = (
        [(item, shelf) for shelf, items in group.items() for item in items]
        for group in (_EVERYDAY, _ODD)
    )
    return [rng.choice(unusual if rng.random() < odd else everyday) for _ in range(count)]


def match_claim(model: Model, claim: str, found: tuple[str, ...] = FOUND) -> str:
    """The found item that the model takes to be the lost one."""
    listed = "\n".join(f"- {item}" for item in found)
    job = "Which found item fits the claim best? Reply with that item's words alone."
    return model.ask(f"Claim: {claim}\nFound:\n{listed}", system=job).strip()


def draft_letter(model: Model, claim: str) -> str:
    job = (
        "Write a two-line reply from a lost property office: we may have the item, and keep "
        "things for 28 days. Put a [blank in brackets] for our opening hours."
    )
    return model.ask(f"Claim: {claim}", system=job)


def letter_problems(letter: str) -> list[str]:
    """The office's rules that a letter breaks."""
    problems = [f"Fill in {blank}." for blank in re.findall(r"\[[^][]*\]", letter)]
    if "28 days" not in letter:
        problems.append("Say that we keep things for 28 days.")
    return problems


def sort_item(model: Model, item: str, rule: str = "") -> str:
    """The model's reply, as text. `rule` is added to the prompt: "Put bags in other", say."""
    job = (
        f"Choose a shelf for the item, from: {', '.join(SHELVES)}. {rule}\n"
        'Reply in JSON alone: {"shelf": ..., "confidence": a number from 0 to 1}'
    )
    return model.ask(f"Item: {item}", system=job)


def record_of(states: Iterable[Mapping[str, Any]]) -> list[bool | None]:
    """For each shelved item, whether a person agreed with the model, or None if nobody looked."""
    return [
        f'"{state["shelf"]}"' in state["reply"] if state["by"] == "person" else None
        for state in states
        if "shelf" in state
    ]


class Outbox:
    """Simulated mail, in memory. With `crashes`, the caller dies just after its first `send`."""

    def __init__(self, crashes: bool = False) -> None:
        self.sent: list[tuple[str, str]] = []
        self._keys: list[str] = []
        self._crashes = crashes

    def send(self, what: str, to: str, key: str | None = None) -> None:
        """Send something, which cannot be undone. A key that was seen before sends nothing."""
        if key in self._keys:
            return
        self.sent.append((what, to))
        if key is not None:
            self._keys.append(key)
        if self._crashes and len(self.sent) == 1:
            raise Crash
