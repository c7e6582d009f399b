"""Where `agentlab setup` keeps its servers, and how to reach the model among them."""

import json
import os
import sys
from pathlib import Path

from agentlab.support.errors import AgentlabError

LOCAL_MODEL = "local-model"  # the server's name, and the value of AGENTLAB_MODEL that selects it
START_IT = f"Start it with `agentlab setup {LOCAL_MODEL}`, or unset AGENTLAB_MODEL."


def servers_folder() -> Path:
    if chosen := os.environ.get("AGENTLAB_SERVERS", "").strip():
        return Path(chosen).expanduser().resolve()
    import platformdirs.unix

    if sys.platform == "win32":
        base = platformdirs.user_data_path()
    elif os.geteuid() == 0:  # root's home is closed to the account that a database runs as
        base = Path("/var/lib")
    else:  # on macOS too: conda's programs trip over the space in "Application Support"
        base = platformdirs.unix.Unix().user_data_path
    return base.resolve() / "agentlab" / "servers"


def local_address() -> tuple[str, str]:
    """The base URL and key of the local model: someone else's if one is named, or else ours."""
    if url := os.getenv("AGENTLAB_LOCAL_MODEL_URL", "").strip():
        key = os.getenv("AGENTLAB_LOCAL_MODEL_KEY", "").strip()
        return url.rstrip("/").removesuffix("/v1") + "/v1", key
    try:
        state = json.loads((servers_folder() / LOCAL_MODEL / "state.json").read_bytes())
        if state["processes"]:
            return f"http://127.0.0.1:{state['ports'][LOCAL_MODEL]}/v1", state["key"]
    except (OSError, ValueError, LookupError, TypeError):
        pass  # `agentlab setup` says what is wrong with it
    raise AgentlabError(f"The local model is not running. {START_IT}")
