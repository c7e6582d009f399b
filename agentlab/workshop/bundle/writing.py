"""Fill a bundle's folder. It holds plain files only, so that FAT and exFAT can carry it."""

import io
import itertools
import json
import os
import tempfile
from importlib import resources
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from agentlab.checking.blame import OWN_CHECKS
from agentlab.core import AgentlabError
from agentlab.course import own
from agentlab.session.workspace import course_files
from agentlab.support.writing import write_whole
from agentlab.workshop.bundle import install
from agentlab.workshop.bundle.course_wheel import make_course_wheel
from agentlab.workshop.bundle.downloading import download, sha256_of
from agentlab.workshop.bundle.platforms import PLATFORMS, PYTHONS, choose
from agentlab.workshop.bundle.resolving import resolve

KIND = "agentlab bundle"
# Not the whole folder: besides own_answers, it may well hold keys, or a class's marks.
OWN_PARTS = ("labs", "solutions", OWN_CHECKS)
README = """\
agentlab: a hands-on course on building AI agent systems

To install it, with no network, open a terminal in this folder and run:

    python install.py

Write python3 on macOS and Linux, or py on Windows, if there is no `python`.
When it finishes, it prints the command that starts the course.

You need Python {pythons}, on:
{platforms}

The notebooks in labs are for reading. The installer makes you copies to work in.
Each wheel includes its own licence.
"""
MODEL_CREDIT = (
    "The model is Sentence Transformers' all-MiniLM-L6-v2, under the Apache 2.0 licence.\n"
)


def write_bundle(folder: Path, platforms: list[str], pythons: list[str], model: bool) -> None:
    """Make a bundle, or add to the one in `folder`: what it already offers, it still will."""
    try:
        before = _read_manifest(folder)
        platforms = [*before.get("platforms", []), *platforms] or [install.this_platform()]
        pythons = [*before.get("pythons", []), *pythons] or [install.this_python()]
        chosen = choose("--platform", platforms, PLATFORMS), choose("--python", pythons, PYTHONS)
        with tempfile.TemporaryDirectory() as scratch:
            _fill(folder, before, *chosen, model, Path(scratch))
    except OSError as error:
        raise AgentlabError(
            f"Cannot write the bundle in {folder}: {error}. Check that it is writable and has "
            "space, and run the same command again."
        ) from None


def _fill(
    folder: Path,
    before: dict[str, Any],
    platforms: list[str],
    pythons: list[str],
    model: bool,
    scratch: Path,
) -> None:
    # All that can be refused comes first, so that a refusal leaves a finished bundle finished.
    files = {f"labs/{name}": content for name, content in course_files().items()}
    files |= _earlier_extras(folder, before) | _own_labs() | (_model() if model else {})
    course = make_course_wheel(scratch)
    needs = {}
    for platform, python in itertools.product(platforms, pythons):
        print(f"Choosing wheels for {platform}, Python {python}.", flush=True)
        needs[platform, python] = resolve(course, platform, python)
    wheels = {wheel.name: wheel for some in needs.values() for wheel in some}
    files[f"wheels/{course.name}"] = course.read_bytes()
    files["install.py"] = (resources.files(__package__) / "install.py").read_bytes()
    files["README.txt"] = _readme(platforms, pythons, any(n.startswith("model/") for n in files))

    names = sorted([*files, *(f"wheels/{name}" for name in wheels)])
    manifest = {"kind": KIND, "format": install.FORMAT, "platforms": platforms, "pythons": pythons}
    _write_manifest(folder, {**manifest, "files": before.get("files", {}) | dict.fromkeys(names)})
    for name, content in files.items():
        write_whole(folder / name, content)
    for (platform, python), some in needs.items():
        print(f"Fetching wheels for {platform}, Python {python}.", flush=True)
        download(some, python, folder / "wheels")
    for path in [*folder.glob("wheels/*"), *folder.glob("labs/*")]:
        name = path.relative_to(folder).as_posix()
        if name not in names and name.removesuffix(".part") in before.get("files", {}):
            path.unlink()  # an earlier run wrote it, and nothing needs it now
    targets = [
        {
            "platform": platform,
            "title": PLATFORMS[platform].title,
            "oldest": PLATFORMS[platform].oldest,
            "python": python,
            "wheels": [f"wheels/{wheel.name}" for wheel in some] + [f"wheels/{course.name}"],
        }
        for (platform, python), some in needs.items()
    ]
    hashes = {name: sha256_of(folder / name) for name in names}
    _write_manifest(folder, {**manifest, "files": hashes, "targets": targets})
    size = sum((folder / name).stat().st_size for name in names)
    print(f"{folder} is ready ({size / 1e6:,.0f} MB). Copy the whole folder to each stick.")
    print(f"It is for {', '.join(platforms)}, with Python {' or '.join(pythons)}.")
    print("A learner runs, in that folder: python install.py")


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return {}
    try:
        manifest: dict[str, Any] = json.loads((folder / install.MANIFEST).read_bytes())
        if manifest["kind"] == KIND:
            if manifest["format"] > install.FORMAT:
                raise AgentlabError(f"{folder} was made by a newer agentlab. Name a new folder.")
            return manifest
    except (OSError, ValueError, LookupError, TypeError):
        pass
    raise AgentlabError(
        f"{folder} exists and is not a bundle, so it was not changed. Name a new or empty folder."
    )


def _write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    """One with no targets marks the folder as a bundle that is not finished."""
    write_whole(folder / install.MANIFEST, json.dumps(manifest, indent=1).encode())


def _readme(platforms: list[str], pythons: list[str], model: bool) -> bytes:
    titles = "\n".join(f"  - {PLATFORMS[name].title}" for name in platforms)
    text = README.format(pythons=" or ".join(pythons), platforms=titles)
    return (text + (MODEL_CREDIT if model else "")).encode()


def _earlier_extras(folder: Path, before: dict[str, Any]) -> dict[str, bytes]:
    """The model and own labs of an earlier run. Damaged ones must not be given a new hash."""
    kept = {}
    for path in [folder / install.OWN_LABS, *folder.glob("model/*")]:
        name = path.relative_to(folder).as_posix()
        if name in before.get("files", {}) and path.is_file():
            if before["files"][name] in (None, sha256_of(path)):
                kept[name] = path.read_bytes()
            else:
                raise AgentlabError(
                    f"{path} is damaged. Delete it, and bundle again with --model or --labs."
                )
    return kept


def _own_labs() -> dict[str, bytes]:
    """As a zip, since an instructor's file names need not be ones that a stick can hold."""
    if not (root := own.folder()):
        return {}
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for path in sorted(path for part in OWN_PARTS for path in (root / part).rglob("*")):
            inside = path.relative_to(root)
            if path.is_file() and not any(p.startswith((".", "__pycache__")) for p in inside.parts):
                archive.writestr(ZipInfo(inside.as_posix()), path.read_bytes(), ZIP_DEFLATED)
    print(f"Taking {', '.join(OWN_PARTS)} from {root}, and nothing else.")
    return {install.OWN_LABS: packed.getvalue()}


def _model() -> dict[str, bytes]:
    from agentlab.memory.embeddings import FILES, _download, _find

    local = os.environ.get(install.MODEL_VARIABLE)
    try:
        paths = [Path(_find(Path(local), name) if local else _download(name)) for name in FILES]
    except ImportError as error:
        raise AgentlabError(
            f"--model needs {error.name}. In your copy of the course, run: "
            "python -m uv sync --extra embeddings"
        ) from None
    return {f"model/{path.name}": path.read_bytes() for path in paths}
