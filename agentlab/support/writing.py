"""Write a file whole or not at all."""

import os
import secrets
import shutil
from pathlib import Path

from agentlab.support.errors import AgentlabError


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace the file in one step. If that fails, what was there before is untouched."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which must stay itself
            path.write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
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
