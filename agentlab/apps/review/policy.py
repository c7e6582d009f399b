"""A policy is a TOML file that says, area by area, what we require of a contract."""

import re
import tomllib
from pathlib import Path

from agentlab.builds.types import Policy
from agentlab.core import AgentlabError
from agentlab.support.files import read_text

DEFAULT_POLICY = Path(__file__).with_name("policy.toml")
FORMAT = 1
MAX_BYTES = 100_000
MAX_AREAS = 100
EXAMPLE = '"Insurance" = "Cover must be at least $1,000,000."'


def load_policy(path: Path | str | None = None) -> Policy:
    """Read a policy file, or the default one. A mistake is reported with its line."""
    if path is None:  # the course's own file has no mistakes, and no encoding to detect
        return dict(tomllib.loads(DEFAULT_POLICY.read_text(encoding="utf-8"))["areas"])
    path = Path(path)
    # Without the last newline, TOML gives no line for a mistake in the last one.
    text = read_text(path, MAX_BYTES).replace("\N{NO-BREAK SPACE}", " ") + "\n"

    def mistake(problem: str, key: str | None = None) -> AgentlabError:
        lines = enumerate(text.split("\n"), start=1)
        setting = re.compile(
            rf"""\s*(\[+\s*(areas\.)?)?["']?{re.escape(key or "")}["']?\s*[=.\]]"""
        )
        where = next(
            (f", line {n}" for n, line in lines if key is not None and setting.match(line)), ""
        )
        return AgentlabError(f"{path}{where}: {problem}")

    try:
        settings = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise mistake(
            f"not valid TOML: {error}. Name each area once, in straight quotes, as in {EXAMPLE}"
        ) from None
    areas: dict[str, object] = {}
    for key, value in settings.items():
        if key.lower() == "areas" and isinstance(value, dict):
            areas |= value
        elif key.lower() != "format":
            raise mistake(f"{key!r} is out of place. Put every area under one [areas] line.", key)
        elif value != FORMAT:
            raise mistake(
                f"cannot read format {value!r}. Write format = {FORMAT}, or upgrade.", key
            )
    if not 1 <= len(areas) <= MAX_AREAS:
        raise mistake(
            f"it has {len(areas)} areas. Under [areas], write 1 to {MAX_AREAS} lines like {EXAMPLE}"
        )
    policy: Policy = {}
    for key, requirement in areas.items():
        area = " ".join(key.split())
        if not area or not isinstance(requirement, str) or not requirement.strip():
            raise mistake(f"{key!r} needs a name and a sentence in quotes, as in {EXAMPLE}", key)
        if area.casefold() in map(str.casefold, policy):
            raise mistake(f"{area!r} is named twice. Combine the two requirements into one.", key)
        policy[area] = " ".join(requirement.split())
    return policy
