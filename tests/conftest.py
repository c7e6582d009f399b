import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from agentlab.support.quiet import quiet_frameworks
from agentlab.support.schemas import load_jsonschema

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A developer's own model settings must not reach the tests.
for name in [name for name in os.environ if name.startswith("AGENTLAB_")]:
    del os.environ[name]
quiet_frameworks()
load_jsonschema()


@pytest.fixture(scope="session")
def shared_data():
    """Public data kept beside the checkout. Tests that need it skip without it."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no ../shared/data beside the checkout")
    return folder


@pytest.fixture
def agentlab(tmp_path):
    """Run the real command in an empty folder: agentlab("list", "--json", env={...})."""

    def run(*args, env=None, cwd=tmp_path, timeout=300):
        return subprocess.run(
            [sys.executable, "-m", "agentlab", *map(str, args)],
            cwd=cwd,
            env={**os.environ, "PYTHONUTF8": "1", **(env or {})},
            capture_output=True,
            encoding="utf-8",
            stdin=subprocess.DEVNULL,
            timeout=timeout,
        )

    return run
