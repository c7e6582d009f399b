"""Install the course from this folder, with no network: python install.py [FOLDER]"""

# This file is copied into each bundle, and runs there on the standard library alone. It keeps to
# the syntax of Python 3.6, so that it can tell an old Python what is wrong.

import argparse
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path
from typing import Any

FORMAT: int = 1  # If you see this line in an error, you have Python 2. Run: python3 install.py
MANIFEST = "bundle.json"
OWN_LABS = "own-labs.zip"
MODEL_VARIABLE = "AGENTLAB_MINILM"
MARK = ".agentlab-install"  # in a folder that this script made
GROWTH = 10  # at its peak an install holds the wheels, an unpacked copy and the environment
ANOTHER_COPY = "Copy the whole folder again, or ask for another stick."
START = '''\
"""Open your labs: python start.py"""

import os
import signal
import subprocess
import sys

here = os.path.dirname(os.path.abspath(__file__))
command = [os.path.join(here, {python!r}), "-m", "agentlab", "start", *sys.argv[1:]]
os.chdir(os.path.join(here, "workspace"))
if os.name != "nt":
    os.execv(command[0], command)
signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for JupyterLab
sys.exit(subprocess.call(command))
'''


class InstallRefused(Exception):
    """Its message names the cause and the fix."""


def this_python() -> str:
    return f"{sys.version_info[0]}.{sys.version_info[1]}"


def this_platform() -> str:
    """What this Python was built for, which under emulation is not what the machine is."""
    system, machine = platform.system().lower(), platform.machine().lower()
    if sys.maxsize < 2**32:
        return f"32-bit {system}"
    if system == "windows":
        return "windows-arm" if "arm" in sysconfig.get_platform() else "windows"
    if system == "darwin":
        return "macos" if machine == "arm64" else "macos-intel"
    return system + {"x86_64": "", "aarch64": "-arm"}.get(machine, f"-{machine}")


def system_version() -> "str | None":
    """Of macOS or glibc. None where it does not matter, or cannot be told."""
    if platform.system() == "Linux":
        library, version = platform.libc_ver()
        return version if library == "glibc" else "0"
    version = platform.mac_ver()[0]
    return None if version in ("", "10.16") else version  # 10.16 stands for any later macOS


def read_manifest(bundle: Path) -> Any:
    try:
        manifest = json.loads((bundle / MANIFEST).read_text(encoding="utf-8"))
        usable = manifest["format"] == FORMAT and manifest["files"]
    except (OSError, ValueError, LookupError, TypeError):
        usable = False
    if not usable:
        raise InstallRefused(f"{bundle / MANIFEST} is missing or damaged. {ANOTHER_COPY}")
    if "targets" not in manifest:
        raise InstallRefused(
            "This bundle was never finished. Ask your instructor to run `agentlab bundle` again."
        )
    return manifest


def choose_target(targets: "list[Any]") -> Any:
    here, python, version = this_platform(), this_python(), system_version()
    fitting = {target["python"]: target for target in targets if target["platform"] == here}
    if not fitting:
        titles = "; ".join(sorted({target["title"] for target in targets}))
        advice = {
            "32-bit windows": "Install the 64-bit (x64) build of Python.",
            "windows-arm": "Install the x64 build of Python, which Windows on ARM can run.",
            "macos-intel": "On Apple silicon, install Python's arm64 or universal2 build. "
            "On an Intel Mac, ask your instructor for a shared server.",
        }.get(here, f"Ask your instructor for a bundle made with --platform {here}.")
        raise InstallRefused(f"This Python is for {here}. The bundle is for: {titles}. {advice}")
    target = next(iter(fitting.values()))
    if version and _numbers(version) < _numbers(target["oldest"]):
        raise InstallRefused(
            f"The bundle needs {target['title']}, and this system does not meet that requirement. "
            "Update it, or ask your instructor for a shared server."
        )
    if platform.python_implementation() != "CPython":
        python += f" ({platform.python_implementation()})"
    elif sysconfig.get_config_var("Py_GIL_DISABLED"):
        python += " (free-threaded)"
    if python not in fitting:
        commands = [
            f"py -{v}" if here == "windows" else f"python{v}" for v in reversed(list(fitting))
        ]
        command = next((c for c in commands if shutil.which(c.split()[0])), commands[0])
        raise InstallRefused(
            f"This is Python {python}. The bundle needs Python {' or '.join(fitting)}. "
            f"Install that if you do not have it, and run: {command} install.py"
        )
    return fitting[python]


def _numbers(version: str) -> "list[int]":
    return [int(part) for part in [*version.split("."), "0"] if part.isdigit()][:2]


def claim(home: Path, needed: int) -> None:
    if home.exists() and not (home / MARK).is_file() and (home.is_file() or any(home.iterdir())):
        raise InstallRefused(
            f"{home} contains other files, so it was not changed. Name a new folder: python "
            "install.py FOLDER"
        )
    if Path(sys.prefix).resolve() == home / "env":
        raise InstallRefused(
            "This Python belongs to the installation that would be replaced. "
            "Open a new terminal, outside JupyterLab, and run this again."
        )
    home.mkdir(parents=True, exist_ok=True)
    (home / MARK).write_text(str(FORMAT))
    free = shutil.disk_usage(home).free
    if free < needed:
        raise InstallRefused(
            f"Installing needs {needed / 1e9:.1f} GB, and {home} has {free / 1e9:.1f} GB free. "
            "Free some space, or name a folder on another disk: python install.py FOLDER"
        )


def copy_and_verify(bundle: Path, hashes: "dict[str, str]", scratch: Path) -> None:
    """Read the stick once. What is installed is then the very copy that was checked."""
    damaged = []
    for name, expected in hashes.items():
        try:
            content = (bundle / name).read_bytes()
        except OSError:
            damaged.append(name)
            continue
        if hashlib.sha256(content).hexdigest() != expected:
            damaged.append(name)
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_bytes(content)
    if damaged:
        more = f" and {len(damaged) - 3} more" if damaged[3:] else ""
        raise InstallRefused(
            f"This copy is damaged or incomplete: {', '.join(damaged[:3])}{more}. {ANOTHER_COPY}"
        )


def run(*command: "str | Path", cwd: Path) -> str:
    """None of the learner's own settings for uv, Python or the course can lead it astray."""
    ignored = ("UV_", "PYTHON", "AGENTLAB_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ignored)}
    env["PYTHONUTF8"] = "1"
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace")[-2000:]
        raise InstallRefused(f"Installing failed. Show your instructor this:\n{said}")
    return done.stdout.decode(errors="replace").strip()


def make_environment(folder: Path, wheels: "list[str]", scratch: Path, quick: bool) -> Path:
    """With the bundle's own uv: it is faster than pip, which Debian's Python does not have."""
    uv = scratch / ("uv.exe" if os.name == "nt" else "uv")
    with zipfile.ZipFile(scratch / next(w for w in wheels if w.startswith("wheels/uv-"))) as wheel:
        uv.write_bytes(wheel.read(next(n for n in wheel.namelist() if n.endswith(f"/{uv.name}"))))
    uv.chmod(0o755)
    venv.create(folder, clear=True, symlinks=os.name != "nt")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    (scratch / "wheels.txt").write_text("".join(f"./{name}\n" for name in wheels), encoding="utf-8")
    run(
        *(uv, "pip", "install", "--python", python, "--requirements", "wheels.txt"),
        *("--no-config", "--offline", "--no-index", "--no-deps", "--cache-dir", "cache"),
        "--link-mode=copy",  # NLTK, which LlamaIndex uses, refuses data files that are hard links
        *([] if quick else ["--compile-bytecode"]),
        cwd=scratch,
    )
    return python


def place_model(home: Path, python: Path, scratch: Path) -> None:
    """A .pth file names it to every program of the environment, however that is started."""
    model = home / "env" / "minilm"
    (scratch / "model").rename(model)
    site = run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))", cwd=scratch)
    line = f"import os; os.environ.setdefault({MODEL_VARIABLE!r}, {str(model)!a})\n"
    Path(site, "agentlab-model.pth").write_text(line, encoding="ascii")


def install(bundle: Path, home: Path, quick: bool) -> None:
    manifest = read_manifest(bundle)
    wheels = choose_target(manifest["targets"])["wheels"]
    extras = [name for name in manifest["files"] if name.startswith(("model/", OWN_LABS))]
    if bundle in (home, *home.parents):
        raise InstallRefused(f"{home} is inside the bundle. Name a folder on your own disk.")
    claim(home, GROWTH * sum((bundle / w).stat().st_size for w in wheels if (bundle / w).is_file()))
    scratch, labs = home / ".unpacking", []
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        print("Copying and checking the files.", flush=True)
        copy_and_verify(
            bundle, {name: manifest["files"][name] for name in wheels + extras}, scratch
        )
        os.chdir(home)  # or the stick could not be ejected
        print(
            "You can pass the stick to the next person now. Installing takes a few minutes.",
            flush=True,
        )
        python = make_environment(home / "env", wheels, scratch, quick)
        if (scratch / "model").is_dir():
            place_model(home, python, scratch)
        if OWN_LABS in extras:
            labs = ["--labs", str(home / "own-labs")]
            shutil.rmtree(labs[1], ignore_errors=True)
            shutil.unpack_archive(scratch / OWN_LABS, labs[1])
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    print(run(python, "-m", "agentlab", "start", "workspace", "--no-launch", *labs, cwd=home))
    start = home / "start.py"
    start.write_text(START.format(python=str(python.relative_to(home))), encoding="utf-8")
    launcher = "python3" if os.name != "nt" else "py" if shutil.which("py") else "python"
    print(f'The course is installed. To start it, now and every time:\n\n    {launcher} "{start}"')


def main() -> None:
    parser = argparse.ArgumentParser(description="Install the course, with no network.")
    parser.add_argument("folder", nargs="?", default="~/agentlab-course", help="(%(default)s)")
    parser.add_argument(
        "--quick", action="store_true", help="skip compiling: each lab's first start is slower"
    )
    options = parser.parse_args()
    if hasattr(sys.stdout, "reconfigure"):  # a Windows pipe cannot take every character
        sys.stdout.reconfigure(errors="replace")
    try:
        home = Path(options.folder).expanduser().absolute().resolve()
        install(Path(__file__).resolve().parent, home, options.quick)
    except InstallRefused as refusal:
        parser.exit(2, f"{refusal}\n")
    except OSError as error:
        parser.exit(
            2,
            f"Cannot install: {error}. Close the course if it is running, and check that the "
            "folder is writable and has space; or name another: python install.py FOLDER\n",
        )
    except KeyboardInterrupt:
        parser.exit(130, "Stopped. Run this again to install.\n")


if __name__ == "__main__":
    main()
