"""A small embedding that needs no model. It sees shared words, and knows nothing of meaning."""

import functools
import hashlib
import math
import re
import struct

from agentlab.support.words import normalized

FILLER = frozenset(
    re.findall(
        r"\w+",
        """the a an this that these those it its i me my we us our you your he him his she her they
        them their is am are was were be been has have had do does did will would can could should
        and or but so if as than then of to in on at by for from with about into what when where
        which who why how there here any some also just very s t m d ll re ve""",
    )
)
ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s)$")


def content_words(text: str) -> list[str]:
    """The words that carry meaning, in lower case and in order."""
    found = re.findall(r"[^\W_]+", normalized("NFC", text).lower())
    return [word for word in found if word not in FILLER]


def embed_words(text: str, dimensions: int) -> list[float]:
    """A vector of length 1, the same on every machine: the sum of a fixed direction a word."""
    vector = [0.0] * dimensions
    for stem in {ENDING.sub("", word) for word in content_words(text)}:
        for number in _direction(stem):
            vector[(number >> 1) % dimensions] += 1.0 if number & 1 else -1.0
    if not (length := math.hypot(*vector)):
        return [1.0, *vector[1:]]  # text with no words still needs a direction
    return [value / length for value in vector]


@functools.lru_cache(maxsize=4096)
def _direction(stem: str) -> tuple[int, ...]:
    """Sixteen places, so that two words that collide in one still look unrelated."""
    return struct.unpack("<16I", hashlib.blake2b(stem.encode()).digest())
