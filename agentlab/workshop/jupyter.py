"""JupyterLab, set up for the course for one run. The user's own settings are never written."""

import logging
import os
import secrets
import signal
import sysconfig
from pathlib import Path

from jupyter_server.serverapp import ServerApp
from jupyterlab.labapp import LabApp
from traitlets import default

from agentlab.core import AgentlabError
from agentlab.session.contents import CONTENTS
from agentlab.session.progress import MARKER
from agentlab.support.quiet import quiet_frameworks

PAGE = f"/lab/tree/{CONTENTS}"


class _Server(ServerApp):
    @default("terminado_settings")
    def plain_shell(self) -> dict[str, list[str]]:
        """Jupyter would otherwise choose a login shell at times, which may reset PATH."""
        return {} if os.name == "nt" else {"shell_command": [os.environ.get("SHELL") or "sh"]}

    def init_signal(self) -> None:
        """Stop, kernels and all, on the first Ctrl-C or when the terminal closes."""
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: self.stop(from_signal=True))


def serve(workspace: Path, port: int, open_browser: bool) -> None:
    """Run JupyterLab on the contents page until it is stopped."""
    quiet_frameworks()
    # So that `agentlab` is found in its terminals, even if this environment is not activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    os.chdir(workspace)  # its terminals open here, so their commands find this workspace
    token = secrets.token_hex(24)
    # As arguments, these outrank the user's configuration files.
    options = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": port,
        "ServerApp.port_retries": 50,
        "ServerApp.root_dir": workspace,
        "ServerApp.base_url": "/",
        "ServerApp.default_url": PAGE,
        "ServerApp.open_browser": open_browser,
        "ServerApp.allow_root": True,
        "ServerApp.log_level": logging.ERROR,
        "ServerApp.kernel_spec_manager_class": "agentlab.workshop.kernel.OwnKernelOnly",
        "KernelSpecManager.ensure_native_kernel": True,
        "KernelSpecManager.allowed_kernelspecs": "python3",
        "MappingKernelManager.default_kernel_name": "python3",
        "MappingKernelManager.transport_encryption": "auto",
        "IdentityProvider.token": token,
        "LabApp.log_level": logging.ERROR,
        "LabApp.default_url": PAGE,
        "LabApp.open_browser": open_browser,
        "LabApp.app_settings_dir": Path(__file__).with_name("jupyter_settings"),
        "LabApp.extra_labextensions_path": Path(__file__).with_name("jupyter_extensions"),
        "LabApp.workspaces_dir": workspace / MARKER / "tabs",
        "LabApp.extension_manager": "readonly",
        "LabApp.news_url": "None",
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    }
    LabApp.serverapp_class = _Server
    try:
        server = LabApp.initialize_server(  # type: ignore[no-untyped-call]
            [f"--{name}={value}" for name, value in options.items()],
            tornado_settings={"page_config_data": {"buildAvailable": False, "buildCheck": False}},
        )
    except (OSError, SystemExit) as error:
        cause = error if isinstance(error, OSError) else "see above"
        raise AgentlabError(
            f"JupyterLab did not start ({cause}). Try another --port, or run: agentlab doctor"
        ) from None
    if port not in (0, server.port):
        print(f"Port {port} is in use, so JupyterLab is on {server.port}.")
    print(f"JupyterLab is at {server.connection_url.rstrip('/')}{PAGE}?token={token}")
    print("Press Ctrl-C here to stop it.", flush=True)
    server.start()
