"""Write a file whole or not at all."""

import os
import secrets
import shutil
from pathlib import Path

from agentlab.support.errors import AgentlabError


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace the file in one step. If that fails, what was there before is untouched."""
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise AgentlabError(
            f"Cannot write {path}: {error.strerror}. The file was not changed. "
            "Free some space or choose another place, then try again."
        ) from None
