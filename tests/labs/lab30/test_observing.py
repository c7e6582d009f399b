import gzip
import os
import subprocess
import sys

import httpx
import pytest

from agentlab.apps.observing import (
    SpanRecord,
    outline,
    receiver,
    receiving,
    to_trace,
    traceparent,
    tracing,
)
from agentlab.core import AgentlabError

CHILD = """
import sys
from agentlab.apps.observing import tracing
with tracing("child", sys.argv[1]) as traced, traced.span("execute_tool find", parent=sys.argv[2]):
    pass
"""
JUDGED = """
import json
from agentlab.apps.observing import deepeval_model
from agentlab.core import Model, Reply, Usage, assistant

class Eight(Model):
    def generate(self, request):
        assert "score" in request.response_schema["properties"]
        return Reply(assistant(json.dumps({"score": 8, "reason": "Close."})), Usage(1))

judge = deepeval_model(Eight("eight"))
from deepeval.metrics import GEval
from deepeval.test_case import LLMTestCase, SingleTurnParams

for async_mode in (False, True):
    metric = GEval("polite", [SingleTurnParams.ACTUAL_OUTPUT], evaluation_steps=["Is it polite?"],
                   model=judge, async_mode=async_mode)
    print(metric.measure(LLMTestCase(input="Hi", actual_output="Hello"), _show_indicator=False))
"""


@pytest.fixture(autouse=True)
def no_langfuse_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("LANGFUSE_")]:
        monkeypatch.delenv(name)


def test_two_processes_share_one_trace():
    tokens = {"gen_ai.usage.input_tokens": 7, "gen_ai.usage.output_tokens": 2, "tags": ["a"]}
    with receiving() as local, tracing("parent", local.url) as traced:
        with traced.span("invoke_agent desk"):
            subprocess.run([sys.executable, "-c", CHILD, local.url, traceparent()], check=True)
            with pytest.raises(KeyError), traced.span("chat m", tokens):
                raise KeyError("gone")
            with traced.langfuse.start_as_current_observation(name="native"):
                traced.tracer.start_span("not about a model").end()
        assert traceparent() == ""
    assert len({span.trace_id for span in local.spans}) == 1
    assert outline(local.spans).splitlines() == [
        "invoke_agent desk",
        "    execute_tool find",
        "    chat m  (7 tokens in, 2 out)  ERROR KeyError: 'gone'",
        "    native",
    ]
    trace = to_trace(local.spans)
    assert [step.kind for step in trace] == ["node", "tool", "error", "node"]
    assert (trace[1].sender, trace.usage.tokens) == ("child", 9)
    assert "tags: ['a']" in trace[2].content


def test_langfuse_settings_choose_the_server_and_the_receiver_gets_a_copy(monkeypatch):
    with receiving() as local, receiving() as server:
        monkeypatch.setenv("LANGFUSE_BASE_URL", server.url)
        monkeypatch.setenv("LANGFUSE_PUBLIC_KEY", "pk-test")
        with pytest.raises(AgentlabError, match="LANGFUSE_SECRET_KEY"), tracing("a", local.url):
            pass
        monkeypatch.setenv("LANGFUSE_SECRET_KEY", "sk-test")
        for name in ("first", "second", "private"):
            with tracing("a", local.url, local_only=name == "private") as traced, traced.span(name):
                pass
    assert [span.name for span in server.spans] == ["first", "second"]
    assert [span.name for span in local.spans] == ["first", "second", "private"]


def test_a_bad_body_is_refused_with_the_reason(monkeypatch):
    monkeypatch.setattr(receiver, "MAX_BYTES", 1000)
    bodies = [
        (b"{}", "", "not a list of spans"),
        (b"plain", "gzip", "header"),
        (bytes(2000), "", "limit"),
        (gzip.compress(bytes(2000)), "gzip", "limit"),
    ]
    with receiving() as local, httpx.Client(base_url=local.url, trust_env=False) as client:
        for body, encoding, reason in bodies:
            headers = {"Content-Encoding": encoding}
            reply = client.post(receiver.TRACES_PATH, content=body, headers=headers)
            assert (reply.status_code, reason in reply.text) == (400, True)
    assert local.spans == []


def test_a_span_whose_parent_was_lost_is_shown_and_one_sent_twice_counts_once():
    orphan = SpanRecord("orphan", "t", "1", parent_id="killed")
    assert outline([SpanRecord("child", "t", "2", "1"), orphan, orphan]) == "orphan\n    child"


def test_deepeval_scores_with_our_model_and_writes_nothing(tmp_path):
    home = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    command = [sys.executable, "-c", JUDGED]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | home, capture_output=True, text=True
    )
    assert (done.stdout.split(), done.stderr) == (["0.8", "0.8"], "")
    assert list(tmp_path.iterdir()) == []
