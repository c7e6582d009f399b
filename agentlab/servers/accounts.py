"""Some programs, PostgreSQL among them, refuse to run as root. For root they run as `nobody`."""

import os
import shutil
import stat
import sys
from pathlib import Path
from typing import Any

from agentlab.core import AgentlabError


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def unprivileged() -> dict[str, Any]:
    """The arguments that make `subprocess` give up root. For anyone else there are none."""
    if sys.platform == "win32" or not is_root():
        return {}
    import pwd

    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise AgentlabError(
            "This server will not run as root, and there is no user account named `nobody` that "
            "could run it. Run this as an ordinary user."
        ) from None
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(path: Path) -> None:
    """Give a file or folder to the account that unprivileged programs run as."""
    if account := unprivileged():
        shutil.chown(path, account["user"], account["group"])


def check_reachable(folder: Path) -> None:
    """Raise if that account could not get to `folder`."""
    if not unprivileged():
        return
    for parent in folder.parents:
        if parent.exists() and not parent.stat().st_mode & stat.S_IXOTH:
            raise AgentlabError(
                f"Part of this server will not run as root, and no other account may enter "
                f"{parent}. Set AGENTLAB_SERVERS to a folder outside it, or run this as an "
                "ordinary user."
            )
