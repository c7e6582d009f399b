"""`agentlab setup` on a toy server: real folders, processes and ports, and nothing to download."""

import shutil
import socket
import stat
import sys
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest
import typer
from typer.testing import CliRunner

from agentlab import servers
from agentlab.cli import setup as setup_command
from agentlab.core import AgentlabError
from agentlab.servers import accounts, catalog, installing
from agentlab.servers.probing import answers
from agentlab.servers.recipe import Server, Service, Step
from agentlab.servers.site import Site
from agentlab.support.local_server import servers_folder

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="about POSIX accounts")


def python(code):
    return [sys.executable, "-S", "-c", code]


def serve(site):
    listen = ["--bind", "127.0.0.1", "--directory", site.data, str(site.port("web"))]
    return [sys.executable, "-S", "-m", "http.server", *listen]


UNPACK = Step("Unpack", lambda site: site.prefix.mkdir())
FILL = Step("Fill", lambda site: (site.data / "kept.txt").touch())
WEB = Service("web", 0, serve, lambda site: site.answers("web", "/kept.txt"))
TOY = Server("toy", "A toy", "The Toy Licence", 12, 34, (UNPACK, FILL), (WEB,))


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTLAB_SERVERS", str(tmp_path / "my servers"))
    return tmp_path / "my servers"


@pytest.fixture
def setup(home, monkeypatch):
    """setup("stop", steps=...) runs the command on the toy, and returns all that it said."""
    app = typer.Typer()
    app.command()(setup_command.command)

    def run(*args, answer="", **changes):
        monkeypatch.setattr(catalog, "SERVERS", [replace(TOY, **changes)])
        result = CliRunner().invoke(app, ["toy", *args], input=answer)
        assert isinstance(result.exception, AgentlabError | SystemExit | None), result.exception
        return result.output + str(result.exception or "")

    yield run
    run("stop")


def test_a_server_is_installed_started_restarted_stopped_and_removed(setup, home):
    assert "not installed" in setup("status")
    assert not home.exists()
    assert "is running at http://127.0.0.1:" in setup("--yes")
    first = servers.find("Toy")
    assert answers(f"{first.url}/kept.txt", "")
    assert "Unpack" not in setup()
    assert servers.find("toy") == first
    setup("restart")
    second = servers.find("toy")
    assert second.pid != first.pid
    assert "installed and stopped" in setup("STOP")
    assert not answers(second.url, "")
    assert servers.find("toy") is None
    assert servers.installed("toy").data.is_dir()
    assert "Nothing was changed" in setup("remove", answer="n\n")
    assert servers.installed("toy")
    assert "not installed" in setup("remove", answer="y\n")
    assert not (home / "toy").exists()


def test_it_says_the_size_and_licence_and_waits_for_a_yes(setup, home):
    said = setup("install")
    assert all(fact in said for fact in ("12 MB", "34 MB", "The Toy Licence", "--yes"))
    assert not (home / "toy").exists()
    assert "installed and stopped" in setup("install", answer="Y\n")


def interrupt(site):
    raise KeyboardInterrupt


def fail_with(text):
    return lambda site: site.fetch(python(f"raise SystemExit({text!r})"))


def fill_the_disk(site):
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (interrupt, "Interrupted. Run the same command again"),
        (fail_with("Download error (6) Could not resolve hostname"), "Check your connection"),
        (fail_with("Failed to fetch: No space left on device"), "The disk is full"),
        (fill_the_disk, "writable folder with space"),
        (fail_with("something odd"), "failure.log"),
    ],
)
def test_a_failed_install_says_what_to_do_and_goes_on_from_there(setup, fault, advice):
    assert advice in setup("--yes", steps=(UNPACK, Step("Fill", fault)))
    assert "partly installed" in setup("status")
    assert servers.installed("toy") is None
    again = setup("install", "--yes")
    assert "[2/2] Fill" in again
    assert "Unpack" not in again
    assert not servers.installed("toy").downloads.exists()


def test_deleted_programs_are_fetched_again_and_the_data_is_kept(setup):
    setup("install", "--yes")
    site = servers.installed("toy")
    (site.data / "mine").touch()
    site.prefix.rmdir()
    assert "Unpack" in setup("install", "--yes")
    assert (site.data / "mine").exists()


def test_too_little_disk_is_refused_before_anything_is_fetched(setup, home, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=5 * 10**6))
    said = setup("--yes")
    assert "needs 34 MB" in said
    assert "5 MB are free" in said
    assert not (home / "toy").exists()


def test_without_conda_it_says_what_to_install(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.delenv("CONDA_EXE", raising=False)
    monkeypatch.delenv("MAMBA_EXE", raising=False)
    monkeypatch.setattr(accounts, "is_root", lambda: False)
    with pytest.raises(AgentlabError, match="micromamba, mamba or conda"):
        installing.check(catalog.named("letta"), Site("letta"))


def test_a_service_that_dies_shows_its_log_and_leaves_nothing_running(setup):
    broken = Service(
        "app", 0, lambda site: python("raise SystemExit('bad config')"), lambda s: False
    )
    said = setup("--yes", services=(WEB, broken))
    assert "app stopped while starting" in said
    assert "bad config" in said
    assert not Site("toy").answers("web", "/")


def test_a_port_in_use_is_left_to_its_owner_and_a_killed_server_starts_again(setup):
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = other.getsockname()[1]
        assert "is running" in setup("--yes", services=(replace(WEB, port=taken),))
        assert Site("toy").port("web") != taken
    process = psutil.Process(servers.find("toy").pid)
    process.kill()
    process.wait()
    assert "stopped" in setup("status")
    assert "is running" in setup()


def test_stop_spares_a_process_that_inherited_the_id(setup):
    setup("install", "--yes")
    with psutil.Popen(python("input()"), stdin=-1) as bystander:
        site = Site("toy")
        site.state = site.state.model_validate(
            site.state.model_dump() | {"processes": {"web": {"pid": bystander.pid, "born": 1.0}}}
        )
        site.save()
        setup("stop")
        assert bystander.poll() is None
        bystander.communicate(b"\n")


def test_two_commands_do_not_work_at_once(setup):
    with installing.claimed(TOY):
        assert "Another `agentlab setup toy` is running" in setup("--yes")


def test_a_damaged_lock_file_does_no_harm(setup, home):
    home.mkdir()
    (home / ".toy.lock").write_bytes(b"\xff not a lock" * 100)
    assert "installed and stopped" in setup("install", "--yes")


@posix_only
@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_the_folder_is_where_it_always_was(system, tmp_path, monkeypatch):
    monkeypatch.delenv("AGENTLAB_SERVERS", raising=False)
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setattr(sys, "platform", system)
    assert servers_folder() == tmp_path / ".local/share/agentlab/servers"
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert servers_folder() == tmp_path / "data/agentlab/servers"


def test_the_help_names_the_forms_of_a_model(setup):
    assert "OWNER/REPO/FILE.gguf" in setup("--help")


def test_a_folder_of_the_users_own_is_never_touched(setup, home):
    (home / "toy").mkdir(parents=True)
    (home / "toy" / "thesis.txt").touch()
    assert "did not put there" in setup("--yes")
    setup("remove", "--yes")
    assert [path.name for path in (home / "toy").iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize(("text", "said"), [("{", "is damaged"), ('{"format": 2}', "newer")])
def test_an_unreadable_state_is_reported_and_kept(setup, home, text, said):
    (home / "toy").mkdir(parents=True)
    (home / "toy" / "state.json").write_text(text)
    assert said in setup("--yes")
    assert (home / "toy" / "state.json").read_text() == text


def test_a_server_gets_none_of_the_users_keys(setup, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-stray")
    setup("install", "--yes")
    site = servers.installed("toy")
    seen = site.run(python("import os; print(*os.environ.values())"))
    assert "sk-stray" not in seen
    assert str(site.data) in seen


@posix_only
def test_only_its_owner_can_read_the_password(setup):
    setup("install", "--yes")
    assert stat.S_IMODE(Site("toy").state_file.stat().st_mode) == 0o600


@posix_only
def test_root_is_told_of_a_folder_that_the_database_cannot_reach(setup, home, monkeypatch):
    monkeypatch.setattr(accounts, "is_root", lambda: True)
    home.mkdir(mode=0o700)
    assert "no other account may enter" in setup(
        "--yes", services=(replace(WEB, refuses_root=True),)
    )


def test_an_existing_server_can_be_named(home, monkeypatch):
    monkeypatch.setenv("AGENTLAB_LETTA_URL", " http://127.0.0.1:9999/ ")
    monkeypatch.setenv("AGENTLAB_LETTA_KEY", "secret")
    assert servers.find("letta") == servers.Address("http://127.0.0.1:9999", "secret", None)
    assert "secret" not in repr(servers.find("letta"))
    monkeypatch.setenv("AGENTLAB_LETTA_URL", "localhost:8283")
    with pytest.raises(AgentlabError, match="AGENTLAB_LETTA_URL is not an address"):
        servers.find("letta")


def test_the_real_command_lists_servers_and_refuses_an_unknown_one(agentlab, home):
    assert "letta is not installed" in agentlab("setup").stdout
    unknown = agentlab("setup", "leta")
    assert unknown.returncode == 2
    assert "Choose from: letta" in unknown.stderr
