"""Bundles of a tiny course, from an index on loopback. uv, pip and the installer are real."""

import ensurepip
import functools
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import pytest
from uv import find_uv_bin

from agentlab.core import AgentlabError
from agentlab.workshop.bundle import course_wheel, downloading, install, resolving, writing

ROOT = Path(__file__).parents[2]
HERE = install.this_platform()
NEEDS = [
    "plain",
    "compiled",
    "winonly; sys_platform == 'win32'",
    "maconly; sys_platform == 'darwin'",
    "backport; python_version < '3.12'",
    "optional; extra == 'all'",
]
TAGS = ["win_amd64", "macosx_11_0_arm64", "manylinux_2_28_x86_64", "manylinux_2_28_aarch64"]
PIP = next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"), None)
SAY_HOW_CALLED = "import os, sys, plain; print(*sys.argv[1:], os.environ.get('AGENTLAB_MINILM'))"


def wheel(name, version="1.0", tag="py3-none-any", needs=(), files=None):
    info, packed = f"{name}-{version}.dist-info", io.BytesIO()
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nProvides-Extra: all\n"
    files = {
        **(files or {f"{name}.py": ""}),
        f"{info}/METADATA": about + "".join(f"Requires-Dist: {need}\n" for need in needs),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with ZipFile(packed, "w") as archive:
        for path, content in files.items():
            archive.writestr(ZipInfo(path), content)
    return f"{name}-{version}-{tag}.whl", packed.getvalue()


@functools.cache
def pip_wheel():
    """The pip that comes with Python, packed as the index's other wheels are."""
    with ZipFile(PIP) as packed:
        files = {name: packed.read(name) for name in packed.namelist() if name.startswith("pip/")}
    script = "#!python\nfrom pip._internal.cli.main import main\nraise SystemExit(main())"
    return wheel("pip", files=files | {"pip-1.0.data/scripts/pip": script})


class Index(BaseHTTPRequestHandler):
    """`server.spoil(name, content)` may change what a download of a bundle's is sent."""

    def do_GET(self):
        files, name = self.server.files, self.path.strip("/").split("/")[-1]
        if name in files:
            body = content = files[name]
            if self.headers["User-Agent"].startswith("pip/"):
                self.server.fetched.append(name)
                body = self.server.spoil(name, content)
            self.send_response(200)
        else:
            listed = [self.describe(file) for file in files if file.startswith(f"{name}-")]
            page = {"meta": {"api-version": "1.1"}, "name": name, "files": listed}
            body = content = json.dumps(page).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def describe(self, name):
        return {
            "filename": name,
            "url": f"/files/{name}",
            "hashes": {"sha256": hashlib.sha256(self.server.files[name]).hexdigest()},
            "size": len(self.server.files[name]),
            "upload-time": f"{2999 if '-3.0-' in name else 2020}-01-01T00:00:00Z",
        }

    def log_message(self, *_):
        pass


@pytest.fixture
def index(monkeypatch, tmp_path):
    if PIP is None:
        pytest.skip("this Python has no wheel of pip for the index to serve")

    def tiny_course(scratch):
        files = {"agentlab/__init__.py": "", "agentlab/__main__.py": SAY_HOW_CALLED}
        name, content = wheel("agentlab", needs=server.needs, files=files)
        (scratch / name).write_bytes(content)
        return scratch / name

    with ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        server.files = dict(
            [wheel(name) for name in ("plain", "winonly", "maconly", "backport", "optional", "uv")]
            + [wheel("compiled", tag=f"cp311-abi3-{tag}") for tag in TAGS]
            + [("plain-2.0.tar.gz", b"only a source"), wheel("plain", "3.0")]  # 3.0 is too new
        )
        server.files.update([pip_wheel()])
        server.needs, server.fetched, server.spoil = NEEDS, [], lambda name, content: content
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}/simple")
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv-cache"))
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("UV_TOOL_DIR", str(tmp_path / "uv-tools"))
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
        monkeypatch.setattr(writing, "make_course_wheel", tiny_course)
        monkeypatch.setattr(writing, "course_files", lambda: {"00_welcome.ipynb": b"{}"})
        yield server
        server.shutdown()


@pytest.fixture
def stick(tmp_path):
    return tmp_path / "USB stick, no. 2 é"


def bundle(folder, platform=HERE, python="", model=False):
    writing.write_bundle(folder, [platform], [python] if python else [], model)
    return json.loads((folder / "bundle.json").read_text())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run(*command, **settings):
    env = {**os.environ, "PYTHONUTF8": "1", **settings}
    return subprocess.run(
        [sys.executable, *command], capture_output=True, encoding="utf-8", env=env
    )


def test_each_machine_gets_what_its_own_markers_ask_for(index, stick):
    targets = bundle(stick, "Windows, macos", "3.11,3.13")["targets"]
    found = {
        (target["platform"], target["python"]): {
            Path(n).name.split("-")[0] for n in target["wheels"]
        }
        - {"agentlab", "uv", "plain", "compiled", "optional"}
        for target in targets
    }
    assert found == {
        ("windows", "3.11"): {"winonly", "backport"},
        ("windows", "3.13"): {"winonly"},
        ("macos", "3.11"): {"maconly", "backport"},
        ("macos", "3.13"): {"maconly"},
    }
    assert {
        "wheels/compiled-1.0-cp311-abi3-win_amd64.whl",
        "wheels/optional-1.0-py3-none-any.whl",
        "wheels/plain-1.0-py3-none-any.whl",  # 2.0 has no wheel
    } < set(targets[0]["wheels"])
    assert len(index.fetched) == len(set(index.fetched)) == 8
    assert not [path for path, content in contents(stick).items() if b"127.0.0.1" in content]


def test_the_date_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    assert project["tool"]["uv"]["exclude-newer"] == resolving.EXCLUDE_NEWER


def test_a_library_with_no_wheel_is_named_and_the_bundle_is_kept(index, stick):
    bundle(stick)
    before = contents(stick)
    index.needs, index.files["sourceonly-1.0.tar.gz"] = ["sourceonly"], b"a source"
    with pytest.raises(AgentlabError, match=r"(?s)Cannot choose the wheels.*sourceonly"):
        bundle(stick)
    assert contents(stick) == before


def test_a_rerun_fetches_only_what_had_not_arrived(index, stick, tmp_path, monkeypatch):
    name = "plain-1.0-py3-none-any.whl"
    monkeypatch.setattr(downloading, "AT_ONCE", 2)
    index.needs = ["compiled", "optional", "plain"]
    index.spoil = lambda file, content: content[:100] if file == name else content
    with pytest.raises(AgentlabError, match=r"(?s)Cannot fetch the wheels.*plain"):
        bundle(stick)
    assert "never finished" in run(stick / "install.py", tmp_path / "home").stderr
    index.spoil, index.fetched = lambda file, content: content, []
    bundle(stick)
    assert index.fetched == [name, "uv-1.0-py3-none-any.whl"]
    assert (stick / "wheels" / name).read_bytes() == index.files[name]
    assert not list(stick.rglob("*.part"))


def test_a_wheel_that_arrives_damaged_is_not_kept(index, stick):
    index.spoil = lambda file, content: content[::-1] if file.startswith("plain") else content
    with pytest.raises(AgentlabError, match="DO NOT MATCH THE HASHES"):
        bundle(stick)
    assert not list(stick.glob("wheels/plain*"))


def test_a_rerun_adds_mends_and_removes_only_what_it_wrote(index, stick):
    bundle(stick, "windows", "3.12")
    (stick / "wheels/plain-1.0-py3-none-any.whl").write_bytes(b"damaged")
    (stick / "labs/my notes.txt").write_text("mine")
    index.needs, index.fetched = ["plain", "compiled"], []
    assert bundle(stick, "macos")["platforms"] == ["windows", "macos"]
    assert {name.split("-")[0] for name in index.fetched} == {"plain", "compiled"}
    assert not list(stick.glob("wheels/winonly*"))
    assert (stick / "labs/my notes.txt").is_file()


@pytest.mark.parametrize("name", ["thesis.txt", "bundle.json"])
def test_another_folder_is_left_alone(index, stick, name):
    stick.mkdir()
    (stick / name).write_text('{"format": 1}')
    for folder in (stick, stick / name):
        with pytest.raises(AgentlabError, match="is not a bundle"):
            bundle(folder)
    assert contents(stick) == {stick / name: b'{"format": 1}'}


@pytest.mark.parametrize(
    ("option", "said"), [("--platform=macos-intel", "LanceDB"), ("--python=3.9", "3.11, 3.12")]
)
def test_the_command_refuses_a_machine_that_it_cannot_serve(agentlab, tmp_path, option, said):
    done = agentlab("bundle", option, env={"UV_OFFLINE": "1"})
    assert (done.returncode, said in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_learner_installs_the_course_the_model_and_own_labs(index, stick, tmp_path, monkeypatch):
    uv, home = Path(find_uv_bin()), tmp_path / "Zoë's course"
    index.files.update([wheel("uv", files={f"uv-1.0.data/scripts/{uv.name}": uv.read_bytes()})])
    shared = ["labs/50_why.ipynb", "own_checks/__init__.py"]
    private = ["own_answers/lab50.py", "marks.csv", "own_checks/.env"]
    for name in [*shared, *private, "tokenizer.json", "onnx/model.onnx"]:
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / name).write_text(name)
    with monkeypatch.context() as once:
        once.setenv("AGENTLAB_LABS", str(tmp_path / "mine"))
        once.setenv("AGENTLAB_MINILM", str(tmp_path / "mine"))
        bundle(stick, model=True)
    bundle(stick)  # keeps both
    index.files.clear()
    (home / "workspace").mkdir(parents=True)
    (home / install.MARK).touch()
    (home / "workspace/work.ipynb").write_text("from an earlier install")

    done = run(stick / "install.py", home, UV_LINK_MODE="symlink", UV_REQUIRE_HASHES="1")
    assert done.returncode == 0, done.stderr
    assert f"start workspace --no-launch --labs {home / 'own-labs'}" in done.stdout
    assert done.stdout.endswith(f' "{home / "start.py"}"\n')
    shutil.rmtree(stick)
    assert run(home / "start.py", "--port=0").stdout == f"start --port=0 {home / 'env/minilm'}\n"
    assert (home / "env/minilm/model.onnx").read_text() == "onnx/model.onnx"
    assert set(contents(home / "own-labs")) == {home / "own-labs" / name for name in shared}
    assert (home / "workspace/work.ipynb").read_text() == "from an earlier install"
    library = next(home.rglob("optional.py"))
    assert (library.is_symlink(), library.stat().st_nlink) == (False, 1)
    assert list(library.parent.glob("__pycache__/optional.*"))


def test_the_installer_refuses_a_damaged_copy_and_anothers_folder(index, stick, tmp_path):
    bundle(stick)
    assert "not changed" in run(stick / "install.py", tmp_path).stderr
    (stick / "wheels/plain-1.0-py3-none-any.whl").write_bytes(b"half")
    (stick / "wheels/optional-1.0-py3-none-any.whl").unlink()
    done = run(stick / "install.py", tmp_path / "home")
    assert done.returncode == 2
    assert (
        "damaged or incomplete: wheels/optional-1.0-py3-none-any.whl, wheels/plain" in done.stderr
    )
    assert [path.name for path in (tmp_path / "home").iterdir()] == [install.MARK]
    (stick / "bundle.json").write_text('{"format": 1, "fi')
    assert (
        "bundle.json is missing or damaged" in run(stick / "install.py", tmp_path / "home").stderr
    )


@pytest.mark.parametrize(
    ("platform", "python", "version", "said"),
    [
        ("macos", "3.9", "14.1", "This is Python 3.9.*run: python3.12 install.py"),
        ("macos", "3.12", "12.7", "needs macOS 13"),
        ("macos-intel", "3.12", "14.1", "arm64 or universal2"),
        ("32-bit windows", "3.12", None, "Install the 64-bit"),
        ("linux", "3.12", "2.36", "is for: macOS 13.*--platform linux"),
    ],
)
def test_the_wrong_python_or_machine_is_explained(monkeypatch, platform, python, version, said):
    monkeypatch.setattr(install, "this_platform", lambda: platform)
    monkeypatch.setattr(install, "this_python", lambda: python)
    monkeypatch.setattr(install, "system_version", lambda: version)
    target = {"platform": "macos", "title": "macOS 13", "oldest": "13.0", "python": "3.12"}
    with pytest.raises(install.InstallRefused, match=said):
        install.choose_target([target])


def test_an_installed_copy_is_packed_again_without_its_origin(tmp_path):
    info, site = "agentlab-1.0.dist-info", tmp_path / "site"
    wanted = {"agentlab/__init__.py": "code", "agentlab/bundled/labs/a.ipynb": "{}"}
    added = {"agentlab/__pycache__/a.pyc": "", f"{info}/direct_url.json": "", "bin/agentlab": ""}
    ZipFile(io.BytesIO(wheel("agentlab", files=wanted | added)[1])).extractall(site)
    with ZipFile(course_wheel.repack(metadata.Distribution.at(site / info), tmp_path)) as packed:
        about = {f"{info}/{name}" for name in ("METADATA", "WHEEL", "RECORD")}
        assert set(packed.namelist()) == {*wanted, *about}
        assert packed.read("agentlab/__init__.py") == b"code"
        assert len(packed.read(f"{info}/RECORD").splitlines()) == len(packed.namelist())
