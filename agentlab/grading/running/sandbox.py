"""The bubblewrap sandbox. It starts empty, and is given only what Python needs, read-only."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agentlab.checking.exercise import Lab
from agentlab.grading.running import environment

OWN_FOLDER = Path("/notebook")
PROGRAM_FOLDERS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec")
SETTINGS = (
    *("alternatives", "fonts", "group", "hosts", "ld.so.cache", "localtime", "mime.types"),
    *("nsswitch.conf", "passwd", "pki/ca-trust", "pki/tls/certs", "ssl/certs"),
)
SOLUTIONS = ("solutions", "own_answers", "tests/labs")
PROBE = "import importlib.util as u; assert u.find_spec('ipykernel') and u.find_spec('agentlab')"


class NoSandbox(Exception):
    """The message says why there is none."""


@dataclass(frozen=True)
class Sandbox:
    program: str
    visible: tuple[Path, ...]
    covered: tuple[Path, ...]  # folders of solutions inside the visible ones

    @classmethod
    def find(cls, labs: Sequence[Lab]) -> "Sandbox":
        """Return a sandbox that this Python has been seen to start in."""
        if sys.platform != "linux":
            raise NoSandbox("bubblewrap runs on Linux only")
        program = shutil.which("bwrap")
        if not program:
            raise NoSandbox("bubblewrap is not installed")
        visible = _needed(labs)
        sandbox = cls(program, visible, _solutions_within(visible, labs))
        with tempfile.TemporaryDirectory(prefix="agentlab-") as root:
            environment.furnish(Path(root, "own"))
            try:
                probe = subprocess.run(
                    [*sandbox.command(Path(root)), sys.executable, "-c", PROBE],
                    env=environment.variables(OWN_FOLDER, environment.code_folders(labs).values()),
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=120,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                raise NoSandbox(f"bubblewrap does not work here ({type(error).__name__})") from None
        if probe.returncode:
            last_line = probe.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise NoSandbox(f"bubblewrap does not work here ({last_line})")
        return sandbox

    def command(self, root: Path) -> list[str]:
        """What goes before a command to run it here, able to write only to folders in `root`."""
        # As process 1 the command cannot be signalled from inside, and its end ends all inside.
        words = [self.program, "--unshare-all", "--as-pid-1", "--new-session", "--cap-drop", "ALL"]
        words += ["--proc", "/proc", "--dev", "/dev"]
        for name, inside in (("own", OWN_FOLDER), ("tmp", "/tmp"), ("shm", "/dev/shm")):
            (root / name).mkdir(exist_ok=True)
            words += ["--bind", str(root / name), str(inside)]
        for path in self.visible:
            words += ["--ro-bind", str(path), str(path)]
        for path in self.covered:
            words += ["--tmpfs", str(path), "--remount-ro", str(path)]
        for link in _links_to_python():
            if not any(map(link.is_relative_to, self.visible)):
                words += ["--symlink", str(link.readlink()), str(link)]
        for path_name in ("/proc", "/dev", "/"):
            words += ["--remount-ro", path_name]
        return [*words, "--chdir", str(OWN_FOLDER / "work")]


def _needed(labs: Sequence[Lab]) -> tuple[Path, ...]:
    """Parts of folders, never the whole: a checkout or a prefix may hold the class's files too."""
    prefixes = [Path(name) for name in ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix)]
    prefixes += [prefix.resolve() for prefix in prefixes]
    links = [link.parent / link.readlink() for link in _links_to_python()]
    prefixes += [link.parents[1] for link in links if not link.is_symlink()]
    paths = {
        *(prefix / name for prefix in prefixes for name in PROGRAM_FOLDERS),
        *(Path("/etc", name) for name in SETTINGS),
        Path("/usr/share"),
        Path(sys.prefix, "pyvenv.cfg"),
        Path(sys.base_prefix, "ssl"),
        *environment.library_folders(),
        *environment.code_folders(labs),
    }
    paths = {path for path in paths if path.exists() and ".." not in path.parts}
    return tuple(sorted(path for path in paths if paths.isdisjoint(path.parents)))


def _solutions_within(visible: Sequence[Path], labs: Sequence[Lab]) -> tuple[Path, ...]:
    """A wheel has them inside the package. A checkout or an instructor's folder has them on top."""
    roots = {environment.PACKAGE / "bundled", *environment.code_folders(labs).values()}
    folders = [root / name for root in sorted(roots) for name in SOLUTIONS]
    return tuple(f for f in folders if f.is_dir() and any(map(f.is_relative_to, visible)))


def _links_to_python() -> list[Path]:
    links, path = [], Path(sys.executable)
    while path.is_symlink():
        links.append(path)
        path = path.parent / path.readlink()
    return links
