"""An ipykernel with no front end: output goes nowhere, and nothing can ask it to exit."""

import importlib
import logging
import sys
from contextlib import suppress
from typing import Any

from ipykernel.iostream import OutStream
from ipykernel.kernelapp import IPKernelApp
from traitlets.config import Config

# What starting a kernel and opening a lab would otherwise import in every kernel.
WARM = (
    *("agentlab.session.session", "IPython.core.completerlib", "IPython.core.debugger"),
    *("IPython.core.oinspect", "IPython.extensions.storemagic", "ipykernel.debugger"),
    *("importlib.resources.readers", "tornado.platform.asyncio"),
)


class Discard(OutStream):
    def write(self, string: str) -> int:
        if not isinstance(string, str):
            raise TypeError(f"write() argument must be str, not {type(string)}")
        return len(string)

    def flush(self) -> None:
        pass

    def fileno(self) -> int:
        return 1


class App(IPKernelApp):
    """Leaves out the parts that only a front end uses."""

    def parse_command_line(self, argv: list[str] | None = None) -> None:
        pass

    def init_heartbeat(self) -> None:
        pass

    def init_connection_file(self) -> None:
        pass

    def write_connection_file(self, **kwargs: Any) -> None:
        pass


def warm_up() -> None:
    sys.modules.setdefault("debugpy", None)  # type: ignore[arg-type]  # slow, and of no use here
    for module in WARM:
        with suppress(ImportError):
            importlib.import_module(module)
    if sys.modules["debugpy"] is None:
        del sys.modules["debugpy"]  # a notebook may still import it


def start_app() -> Any:
    warm_up()
    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.xmode = "Minimal"  # nobody reads the tracebacks, and they are slow
    app: Any = App.instance(
        config=config,
        log_level=logging.CRITICAL,
        outstream_class=f"{__name__}.Discard",
        capture_fd_output=False,
        **({} if sys.platform == "win32" else {"transport": "ipc", "ip": "../tmp/kernel"}),
    )
    app.initialize([])
    app.shell.ask_exit = lambda: None
    app.session.send = lambda *_, **__: None  # nobody is listening
    return app
