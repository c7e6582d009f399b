"""The office's three mock models. They only match words, so misleading words fool them."""

import json
import re

from agentlab.core import Request
from agentlab.mock import Role, cannot
from agentlab.mock.limits import caveat, decisive, not_followed, refusal, unfollowed

KNOWN_WORDS = {
    "bags": "rucksack suitcase satchel bag",
    "clothing": "scarf coat glove hat",
    "electronics": "phone laptop headphones charger",
    "valuables": "wallet watch ring passport",
    "other": "umbrella book flask",
}
SHELF_OF = {word: shelf for shelf, words in KNOWN_WORDS.items() for word in words.split()}
LOST = re.compile(r"(?i)I(?: have|['’]ve)? lost (?:an?|my|the|some) ([\w'’ -]+)\.?")
CIRCUMSTANCE = re.compile(r" (?:on|in|at|near|when|while|last|yesterday|today)\b")
MOVE = re.compile(rf"Put ({'|'.join(KNOWN_WORDS)}) in (\w+)")
# The words of the office's own prompts. Any other word there is an instruction that is new.
WRITING = (
    "write two line reply lost property office may item keep things 28 days put blank brackets "
    "opening hours"
)
SORTING = f"choose shelf item reply JSON alone confidence number 0 1 brief {' '.join(KNOWN_WORDS)}"


def matcher(request: Request) -> str:
    """Of the listed items of the claim's kind, names the one that shares the most words with it."""
    line = _line("Claim", request)
    claim = set(_words(line))
    listed: list[str] = re.findall(r"(?m)^- (.+)$", request.text)
    if not listed:
        raise cannot("list the found items, each on a line that starts with '- '.")
    found = [item for item in listed if claim.intersection(_words(item)[-1:])]
    if len({_words(item)[-1] for item in found}) != 1:
        raise cannot("a claim must name exactly one kind of item that is on the list.")
    if left := decisive(unfollowed(line, *found, "last ago before after")):
        raise cannot(not_followed(left))
    return max(found, key=lambda item: len(claim.intersection(_words(item))))


def writer(request: Request) -> str:
    if not (lost := LOST.fullmatch(_line("Claim", request).strip())):
        return refusal("I could not follow the claim", can='answer one such as "I lost a scarf."')
    thing = CIRCUMSTANCE.split(lost[1])[0]
    letter = f"We may have your {thing}. We keep things for 28 days.\nCall in between [hours]."
    return letter + caveat(unfollowed(_prompt(request), WRITING))


def sorter(request: Request) -> str:
    """Uses the first word that it knows. Its confidence says only how well its words agree."""
    if left := unfollowed(_prompt(request), MOVE, SORTING):
        raise cannot(f"{not_followed(left)} It knows rules such as 'Put bags in other'.")
    votes = [SHELF_OF[word] for word in _words(_line("Item", request)) if word in SHELF_OF]
    if not votes:
        shelf, confidence = "other", 0.5
    elif len(set(votes)) > 1:
        shelf, confidence = votes[0], 0.8
    else:
        shelf, confidence = votes[0], 0.99 if len(votes) > 1 else 0.95
    moved = dict(MOVE.findall(_prompt(request)))
    return json.dumps({"shelf": moved.get(shelf, shelf), "confidence": confidence})


def _prompt(request: Request) -> str:
    return "\n".join(message.content for message in request.messages if message.role == "system")


def _line(label: str, request: Request) -> str:
    if found := re.search(rf"(?m)^{label}: (.+)$", request.text):
        return found[1]
    raise cannot(f"the prompt needs a line that starts with '{label}: '.")


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+", text.lower())


ROLES: dict[str, Role] = {
    "mock-property-matcher": matcher,
    "mock-property-writer": writer,
    "mock-property-sorter": sorter,
}
