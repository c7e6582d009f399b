"""The real-model client, against a provider that each test runs on loopback."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import openai
import pytest

from agentlab.core import AgentlabError, ModelError
from agentlab.mock.serving import endpoint
from agentlab.providers import OpenAIModel, real_model

KEY = "sk-made-up-for-this-test"
HELLO = {
    "choices": [{"message": {"role": "assistant", "content": "Hello"}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 1000, "completion_tokens": 4000},
}


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.headers, body))
        status, reply = self.server.answer(body)
        data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Retry-After", "1.5")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


@pytest.fixture
def provider(monkeypatch):
    with ThreadingTCPServer(("127.0.0.1", 0), Provider) as server:
        server.seen, server.answer = [], lambda body: (200, HELLO)
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {"MODEL": "big", "BASE_URL": f"{server.url}/v1", "API_KEY": KEY}.items():
            monkeypatch.setenv(f"AGENTLAB_{name}", value)
        yield server
        server.shutdown()


@pytest.fixture
def silent_url():
    """A port of our own that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def failure(model):
    with pytest.raises(ModelError) as caught:
        model.ask("Hi")
    return caught.value


def test_a_call_is_sent_with_the_key_and_priced(provider):
    model = real_model()
    assert model.ask("Hi") == "Hello"
    ((headers, body),) = provider.seen
    assert (headers["Authorization"], body["model"]) == (f"Bearer {KEY}", "big")
    assert model.meter.total.dollars == pytest.approx(0.0425) == OpenAIModel.spent


@pytest.mark.parametrize(
    ("status", "code", "fix", "is_transient"),
    [
        (401, "invalid_api_key", "Check AGENTLAB_API_KEY", False),
        (429, "insufficient_quota", "no credit", False),
        (402, 402, "no credit", False),
        (404, "model_not_found", "Check AGENTLAB_MODEL", False),
        (429, None, "Wait", True),
        (500, None, "Try again later", True),
    ],
)
def test_a_refusal_names_the_fix_and_never_the_key(provider, status, code, fix, is_transient):
    provider.answer = lambda body: (status, {"error": {"message": f"No, {KEY}", "code": code}})
    error = failure(real_model())
    assert fix in str(error) and KEY not in str(error)
    assert (error.status, error.is_transient, error.retry_after) == (status, is_transient, 1.5)
    assert (len(provider.seen), OpenAIModel.spent) == (1, 0)


@pytest.mark.parametrize("reply", ["<html>Sign in</html>", {}, {"choices": []}, [1]])
def test_a_reply_that_is_not_openais(provider, reply):
    provider.answer = lambda body: (200, reply)
    assert "AGENTLAB_BASE_URL" in str(failure(real_model()))


def test_no_answer_and_no_server(provider, silent_url):
    assert "AGENTLAB_TIMEOUT" in str(failure(OpenAIModel("big", silent_url, timeout=0.05)))
    assert OpenAIModel.spent > 0  # it may have been billed
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        assert failure(OpenAIModel("big", url, timeout=5)).code in ("connection", "timeout")


def test_the_cap_holds_across_models_and_threads(provider, monkeypatch):
    monkeypatch.setenv("AGENTLAB_MAX_DOLLARS", "0.1")
    models = [real_model(), real_model()]
    with ThreadPoolExecutor(8) as pool:
        errors = [f.exception() for f in [pool.submit(m.ask, "Hi") for m in models * 4]]
    assert len(provider.seen) == errors.count(None) == 2
    assert all("AGENTLAB_MAX_DOLLARS" in str(error) for error in errors if error)


def test_a_framework_is_under_the_cap_and_never_holds_the_key(provider, monkeypatch):
    monkeypatch.setenv("AGENTLAB_MAX_DOLLARS", "0.05")
    at = endpoint(real_model())
    assert KEY not in f"{at.api_key}{at.base_url}"
    create = openai.OpenAI(base_url=at.base_url, api_key=at.api_key).chat.completions.create
    request = {"model": at.model, "messages": [{"role": "user", "content": "Hi"}]}
    assert create(**request).choices[0].message.content == "Hello"
    with pytest.raises(openai.BadRequestError, match="spending cap"):
        create(**request)
    assert [headers["Authorization"] for headers, _ in provider.seen] == [f"Bearer {KEY}"]


def test_stray_openai_settings_are_sent_nowhere(provider, monkeypatch, silent_url):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "stray")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: stray")
    monkeypatch.setenv("OPENAI_BASE_URL", silent_url)
    monkeypatch.delenv("AGENTLAB_API_KEY")
    real_model().ask("Hi")
    assert "stray" not in "".join(map(str, provider.seen[0]))
    monkeypatch.delenv("AGENTLAB_BASE_URL")
    with pytest.raises(AgentlabError, match="AGENTLAB_API_KEY is not"):
        real_model()
    monkeypatch.delenv("AGENTLAB_MODEL")
    assert real_model() is None


def test_a_local_model_is_not_called_through_a_proxy(provider, monkeypatch, silent_url):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, silent_url)
    assert real_model().ask("Hi") == "Hello"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AGENTLAB_MAX_DOLLARS", "$5"),
        ("AGENTLAB_MAX_DOLLARS", "nan"),
        ("AGENTLAB_INPUT_PRICE", "-1"),
        ("AGENTLAB_BASE_URL", "no-scheme/v1"),
        ("AGENTLAB_API_KEY", "“curly”"),
    ],
)
def test_a_bad_setting_is_named(provider, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(AgentlabError, match=name):
        real_model()
