"""What a kernel starts with: a folder of its own, and variables that owe nothing to the user's."""

import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from agentlab.checking.exercise import Lab
from agentlab.core import AgentlabError

PACKAGE = Path(__file__).parents[2]
NEEDED_TO_START = ("LD_LIBRARY_PATH", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT")
INSTALLERS = ("pip", "pip3", "uv", "conda", "mamba", "micromamba")
ROOM_NEEDED = 256 * 1024  # bytes, for a kernel's own folders and files
NOTHING_INSTALLED = "Nothing is installed or removed while a notebook is graded."


def address_of(lab: Lab) -> str:
    """Where another process can import the lab from, as "module:name"."""
    homes = [c.test.__module__ for exercise in lab.exercises for c in exercise.criteria]
    for module in dict.fromkeys([*homes, *sys.modules.copy()]):
        for name, value in list(getattr(sys.modules.get(module), "__dict__", {}).items()):
            if value is lab and module != "__main__":
                return f"{module}:{name}"
    raise AgentlabError(f"A kernel cannot import lab {lab.id}. Define it at the top of a module.")


def code_folders(labs: Iterable[Lab]) -> dict[Path, Path]:
    """The folders that hold this package and the labs, each with the root it is imported from."""
    folders = {PACKAGE: PACKAGE.parent}
    for lab in labs:
        module = address_of(lab).partition(":")[0]
        file = Path(sys.modules[module].__file__ or "").absolute()
        if not file.is_relative_to(PACKAGE):
            folders[file.parent] = file.parents[module.count(".") + (file.stem == "__init__")]
    return folders


def library_folders() -> list[Path]:
    """The folders of installed packages. A checkout or the current folder is not one."""
    folders = [Path(entry) for entry in sys.path if entry]
    return [folder for folder in folders if any(folder.glob("*.dist-info"))]


class NoRoom(AgentlabError):
    def __init__(self, cause: str | None) -> None:
        super().__init__(
            f"The grader cannot write in its temporary folder ({cause}). The notebook did not "
            "cause this. Free some space, or set TMPDIR to another folder, then grade again."
        )


def require_room() -> None:
    """A full temporary folder makes kernels fail in ways that look like the notebook's fault."""
    try:
        with tempfile.TemporaryFile() as probe:
            probe.write(bytes(ROOM_NEEDED))
    except OSError as error:
        raise NoRoom(error.strerror) from None


def furnish(folder: Path) -> None:
    """Make a kernel's folders, and installers that succeed at doing nothing."""
    for name in ("work", "home", "tmp", "installers"):
        (folder / name).mkdir(parents=True)
    for name in INSTALLERS:
        if sys.platform == "win32":
            script, text = f"{name}.bat", f"@echo {NOTHING_INSTALLED}\n"
        else:
            script, text = name, f"#!/bin/sh\necho {NOTHING_INSTALLED}\n"
        (folder / "installers" / script).write_text(text, encoding="utf-8")
        (folder / "installers" / script).chmod(0o700)
    module = f"def main(*_): print({NOTHING_INSTALLED!r})\nif __name__ == '__main__': main()\n"
    for name in ("pip", "uv"):  # for %pip, %uv and `python -m pip`
        (folder / "installers" / f"{name}.py").write_text(module, encoding="utf-8")


def variables(folder: Path, roots: Iterable[Path]) -> dict[str, str]:
    """The whole environment of a kernel whose furnished folder is `folder`."""
    prefixes = (sys.prefix, sys.base_prefix)
    extra = [p for p in (*roots, *library_folders()) if not any(map(p.is_relative_to, prefixes))]
    programs = [folder / "installers", Path(sys.executable).parent, *os.get_exec_path({})]
    if sys.platform == "win32":
        programs += [Path(os.environ["SYSTEMROOT"], "System32"), Path(sys.prefix, "Library/bin")]
    return {
        **{name: os.environ[name] for name in NEEDED_TO_START if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(folder / "home")),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder / "tmp")),
        **dict.fromkeys(("USER", "USERNAME"), "learner"),
        "PATH": os.pathsep.join(map(str, programs)),
        "PYTHONPATH": os.pathsep.join(map(str, dict.fromkeys([folder / "installers", *extra]))),
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # the order of a set must not change a mark between runs
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        # A process that has started a pool of threads cannot be forked safely.
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
        # For a real installer that is called by its full path.
        **dict.fromkeys(("PIP_DRY_RUN", "PIP_NO_INDEX", "UV_OFFLINE", "CONDA_DRY_RUN"), "1"),
    }
