"""JupyterHub for a class on one Linux machine. See docs/shared-servers.md.

Run it as root, from an environment that holds the course and JupyterHub and that all may read.
"""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import agentlab.workshop
from agentlab.session.contents import CONTENTS
from agentlab.support.quiet import SETTINGS

c = get_config()  # noqa: F821 - JupyterHub provides it
os.umask(0o077)  # for the hub's database, and for every file that a learner makes

# Only this machine can connect. Put HTTPS in front before you change that.
c.JupyterHub.bind_url = "http://127.0.0.1:8000"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:8081"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:8001"
c.Spawner.ip = "127.0.0.1"

# Members of this group sign in with their own account's password. Nobody else can.
c.JupyterHub.authenticator_class = "pam"
c.PAMAuthenticator.allowed_groups = {os.environ.get("AGENTLAB_HUB_GROUP", "agentlab")}
# Otherwise whoever has signed in once would still be let in after leaving the group.
c.Authenticator.allow_existing_users = False

# A room signs in all at once, and each server takes a few seconds of processor time to start.
c.Spawner.start_timeout = c.Spawner.http_timeout = 300

# This runs as the learner, in their home folder: root never writes where a learner can.
# A socket's path holds 107 bytes, and Jupyter's usual folder leaves 28 of them for the home folder.
START = """
export JUPYTER_RUNTIME_DIR="$HOME/.agentlab-run"
mkdir -p agentlab-workspace && chmod 700 agentlab-workspace && cd agentlab-workspace &&
"$0" -P -m agentlab start . --no-launch && exec "$0" -P -m jupyterhub.singleuser "$@"
"""
c.Spawner.cmd = [shutil.which("sh"), "-c", START, sys.executable]
c.Spawner.default_url = f"/lab/tree/{CONTENTS}"

# Learners can read these. No key is among them.
PASSED_ON = ("AGENTLAB_LABS", "AGENTLAB_MINILM", "AGENTLAB_MODEL", "AGENTLAB_BASE_URL")
c.Spawner.environment = {
    **SETTINGS,
    **{name: os.environ[name] for name in PASSED_ON if name in os.environ},
    "PATH": os.pathsep.join([sysconfig.get_path("scripts"), "/usr/local/bin", "/usr/bin", "/bin"]),
}

WORKSHOP = Path(agentlab.workshop.__file__).parent
# What `agentlab start` gives JupyterLab. A test keeps the two alike.
OPTIONS = {
    "ServerApp.kernel_spec_manager_class": "agentlab.workshop.kernel.OwnKernelOnly",
    "KernelSpecManager.ensure_native_kernel": True,
    "KernelSpecManager.allowed_kernelspecs": "python3",
    "MappingKernelManager.default_kernel_name": "python3",
    "LabApp.app_settings_dir": WORKSHOP / "jupyter_settings",
    "LabApp.extra_labextensions_path": WORKSHOP / "jupyter_extensions",
    "LabApp.workspaces_dir": ".agentlab/tabs",
    "LabApp.extension_manager": "readonly",
    "LabApp.news_url": "None",
    "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    "ServerApp.tornado_settings": {
        "page_config_data": {"buildAvailable": False, "buildCheck": False}
    },
    # Any account could subscribe to a kernel's output on a loopback port. These sockets are
    # files in the learner's own folder.
    "KernelManager.transport": "ipc",
}
c.Spawner.args = [f"--{name}={value}" for name, value in OPTIONS.items()]
