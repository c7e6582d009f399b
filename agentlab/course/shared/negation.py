"""Find a negation that a mock role would miss by matching single words."""

import re

from agentlab.mock.reading import NEGATED

CLAUSE_END = re.compile(r"[.,;:!?\n]|\b(?:and|but|so)\b")
REACH = 40  # characters


def negation_before(text: str, position: int) -> str | None:
    """The "not", "no" or "never" that comes shortly before a position, in the same clause."""
    found = NEGATED.search(CLAUSE_END.split(text[max(0, position - REACH) : position])[-1])
    return found and ("not" if found[0].lower().endswith("t") else found[0])
