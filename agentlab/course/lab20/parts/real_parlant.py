"""Run a customer's guidelines on real Parlant, which lives only as long as one call of this."""

import json
import socket
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agentlab import servers
from agentlab.core import AgentlabError, Endpoint
from agentlab.course.lab20.parts.playbook import Customer

PROGRAM = Path(__file__).with_name("parlant_program.py")
SECONDS = 300


def on_parlant(customer: Customer, lines: Sequence[str], at: Endpoint) -> list[dict[str, Any]]:
    """Open a conversation with each line. Give its `line`, `matched` conditions and `reply`."""
    site = servers.installed("parlant")
    if site is None:
        raise AgentlabError("Parlant is not installed. In a terminal, run: agentlab setup parlant")
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        ports = {"port": a.getsockname()[1], "tool_port": b.getsockname()[1]}
    job = ports | {
        "model": at.model,
        "base_url": at.base_url,
        "brief": customer.brief(),
        "guidelines": [[g.condition, g.action] for g in customer.guidelines],
        "lines": list(lines),
    }
    with tempfile.TemporaryDirectory(prefix="agentlab-parlant-") as scratch:
        job_file = Path(scratch) / "job.json"
        job_file.write_text(json.dumps(job), encoding="utf-8")
        settings = {"PARLANT_HOME": scratch, "PARLANT_DATA_COLLECTION": "false"}
        # -P keeps the program's neighbours from shadowing Parlant's imports.
        site.run([site.program("python"), "-P", PROGRAM, job_file], settings, timeout=SECONDS)
        turns: list[dict[str, Any]] = json.loads(job_file.with_name("turns.json").read_bytes())
    return turns
