"""The Agents SDK uploads no trace, even on a machine that has an OpenAI key."""

import os
import subprocess
import sys

import pytest

pytest.importorskip("agents")

# A process of its own, since the SDK's tracing is global. The uploader's address is never
# contacted: its `export` only records what it was handed.
SCRIPT = """
import asyncio, os
from agents import Agent, Runner, flush_traces, set_trace_processors, set_tracing_disabled
from agents.tracing.processors import BackendSpanExporter, default_processor
from agentlab.course.shared.clients import agents_model
from agentlab.course.lab19.parts.ferry import ROLES
from agentlab.course.lab19.parts.tracing import SpanLog
from agentlab.mock import Mock

uploads = []
BackendSpanExporter.export = lambda self, items: uploads.extend(items)
mock = Mock(ROLES)
agent = Agent("Front", model=agents_model(mock.endpoint("mock-ferry-desk")))
assert "OPENAI_API_KEY" not in os.environ

def run():
    asyncio.run(Runner.run(agent, "Hello."))
    flush_traces()
    default_processor().force_flush()

run()
assert len(mock.calls) == 1 and not uploads, "tracing is on by default"

log = SpanLog()
set_trace_processors([log])
set_tracing_disabled(False)
run()
assert "agent Front" in log.outline() and "generation" in log.outline()
assert not uploads, "local spans were uploaded"

set_trace_processors([default_processor()])
run()
assert uploads, "this test would not notice an upload"
"""


def test_traces_stay_on_this_machine():
    stray = {"OPENAI_API_KEY": "not-a-real-key", "OPENAI_AGENTS_DISABLE_TRACING": "0"}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=os.environ | stray, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
