"""Hand out the sample contracts and the default policy."""

from collections.abc import Iterator
from pathlib import Path

from agentlab.apps.review.policy import DEFAULT_POLICY
from agentlab.support.writing import write_whole

SAMPLES = Path(__file__).with_name("samples")


def copy_examples(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Yield each file, and whether it was written. One that is already there is left alone."""
    for source in [*sorted(SAMPLES.glob("*.txt")), DEFAULT_POLICY]:
        target = folder / source.name
        if is_new := not target.exists():
            write_whole(target, source.read_bytes())
        yield target, is_new
