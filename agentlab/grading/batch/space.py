"""Stop when the temporary folder is full, since that would look like a fault in every notebook."""

import shutil
import tempfile

from agentlab.core import AgentlabError

LEAST_FREE_BYTES = 4 * 1024**2


class NoRoom(AgentlabError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"Cannot use the temporary folder {tempfile.gettempdir()}: {cause}. The learners' "
            "files did not cause this, and no mark was changed. Free some space there, or set "
            "TMPDIR to another folder, then run the same command again."
        )


def require_room() -> None:
    if shutil.disk_usage(tempfile.gettempdir()).free < LEAST_FREE_BYTES:
        raise NoRoom("its disk is full")
