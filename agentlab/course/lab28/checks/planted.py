"""An embedder whose similarities a check chooses, so that a failure can state them."""

import math
from collections.abc import Sequence
from typing import Any

from agentlab.checking import Case


class PlantedEmbedder:
    """Each text is a direction in a plane. Similarity is the cosine of the angle between two."""

    name = "planted"

    def __init__(self, case: Case) -> None:
        self._case, self._angles = case, dict[str, float]()

    def plant(self, angle: float) -> str:
        text = f"question {len(self._angles) + 1}"
        self._angles[text] = angle
        return text

    def embed(self, texts: Sequence[str]) -> Any:
        import numpy as np

        if isinstance(texts, str):
            self._case.fail("`embed` takes a list of texts. For one, write `embed([text])[0]`.")
        for text in texts:
            if not isinstance(text, str) or text not in self._angles:
                self._case.fail("Embed each question unchanged.", "a question", repr(text))
        angles = [self._angles[text] for text in texts]
        return np.array([(math.cos(angle), math.sin(angle)) for angle in angles]).reshape(-1, 2)
