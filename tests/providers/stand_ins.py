"""Servers that behave as hosted providers are reported to, with the mock behind them.

Each is a function from a path and a body to a status and a reply. `behind(path, body)` asks the
mock. The behaviour comes from the providers' documentation and from errors that users quote.
"""

import itertools
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agentlab.core import ModelError
from agentlab.mock import Mock
from agentlab.mock.http import api
from agentlab.mock.offer import Offer

CHAT, RESPONSES = "/chat/completions", "/responses"
THINKING = 500  # tokens


def refused(message, param=None, status=400, **more):
    return status, {"error": {"message": message, "param": param, **more}}


def edited(answer, edit):
    """Apply `edit` to each message or delta. A streamed reply is a list of chunks."""
    status, reply = answer
    if status == 200:
        for part in reply if isinstance(reply, list) else [reply]:
            for choice in part["choices"]:
                edit(choice.get("message") or choice["delta"], choice)
    return status, reply


def earlier_calls(body):
    return [message for message in body["messages"] if message.get("tool_calls")]


def only_chat(provider):
    def serve(path, body, behind):
        return provider(body, behind) if path == CHAT else refused("Not found", status=404)

    return serve


@only_chat
def plain(body, behind):
    return behind(CHAT, body)


@only_chat
def anthropic(body, behind):
    form = body.get("response_format") or {}
    schema = json.dumps(form)
    for option in {"temperature", "top_p"} & set(body):
        return refused(f"`{option}` is deprecated for this model.")
    if form and form["type"] != "json_schema":
        return refused("response_format.type: Input should be 'json_schema'")
    if form and not form["json_schema"].get("strict"):
        return refused("response_format.json_schema.strict: Field required")
    if schema.count('"properties"') > schema.count('"additionalProperties": false'):
        return refused("response_format.json_schema.schema: 'additionalProperties' must be false")
    if '"minimum"' in schema:
        return refused("response_format.json_schema.schema: property 'minimum' is not supported")
    return behind(CHAT, body)


def _reasoning_options(body):
    if "max_tokens" in body:
        said = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return refused(said, "max_tokens", code="unsupported_parameter")
    if body.get("temperature", 1) != 1:
        said = "Unsupported value: 'temperature' supports only the default (1) with this model."
        return refused(said, "temperature", code="unsupported_value")
    if "stop" in body:
        said = "Unsupported parameter: 'stop' is not supported with this model."
        return refused(said, "stop", code="unsupported_parameter")
    return None


@only_chat
def openai_without_responses(body, behind):
    """Such as a company's gateway, which passes on Chat Completions alone."""
    if body.get("tools") and body.get("reasoning_effort") != "none":
        return refused(
            "Function tools with reasoning_effort are not supported in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
            "reasoning_effort",
        )
    return _reasoning_options(body) or behind(CHAT, body)


def openai(path, body, behind):
    if path == CHAT:
        return openai_without_responses(path, body, behind)
    ids = {item.get("id") for item in body["input"]}
    for before, item in itertools.pairwise(body["input"]):
        is_first_call = item.get("type") == "function_call" != before.get("type")
        if is_first_call and f"rs_{item['call_id']}" not in ids:
            return refused("A function_call came without its 'reasoning' item.", "input")
    status, reply = _reasoning_options(body) or behind(RESPONSES, body)
    if status == 200:
        output = (reply[-1]["response"] if isinstance(reply, list) else reply)["output"]
        for call in [item for item in output if item["type"] == "function_call"][:1]:
            output.insert(0, {"type": "reasoning", "id": f"rs_{call['call_id']}", "summary": []})
    return status, reply


def _signature(call):
    return {"google": {"thought_signature": f"signed {call['function']['name']}"}}


@only_chat
def gemini(body, behind):
    def sign(message, choice):
        for call in message.get("tool_calls") or ():
            call.pop("index", None)
            if call.get("id"):
                call["extra_content"] = _signature(call)
        if choice["finish_reason"] == "tool_calls":
            choice["finish_reason"] = "stop"

    first_calls = [message["tool_calls"][0] for message in earlier_calls(body)]
    if unknown := sorted({"seed", "store", "frequency_penalty"} & set(body)):
        status, reply = refused(f'Invalid JSON payload received. Unknown name "{unknown[0]}".')
    elif any(call.get("extra_content") != _signature(call) for call in first_calls):
        status, reply = refused("Function call is missing a thought_signature.")
    else:
        status, reply = edited(behind(CHAT, body), sign)
    if status != 200:
        return status, [reply]
    (reply[-1] if isinstance(reply, list) else reply)["usage"]["total_tokens"] += THINKING
    return status, reply


@only_chat
def openrouter(body, behind):
    status, reply = behind(CHAT, body)
    if status == 200:
        return status, reply
    raw = {"raw": reply["error"]["message"]}
    return 200, {"error": {"code": status, "message": "Provider returned error", "metadata": raw}}


@only_chat
def mistral(body, behind):
    extra = [["body", key] for key in ("max_completion_tokens", "seed", "stream_options")]
    extra = [place for place in extra if place[1] in body]
    extra += [
        ["body", "messages", n, "name"] for n, m in enumerate(body["messages"]) if "name" in m
    ]
    if extra:
        detail = [{"loc": place, "msg": "Extra inputs are not permitted"} for place in extra]
        return 422, {"object": "error", "message": {"detail": detail}}
    return behind(CHAT, body)


@only_chat
def deepseek(body, behind):
    """It thinks first, and its thinking counts against the limit."""

    def think(message, choice):
        if message.get("role"):
            message["reasoning_content"] = "Let me think."

    if (body.get("response_format") or {}).get("type") == "json_schema":
        return refused("This response_format type is unavailable now")
    if body.get("tool_choice", "auto") not in ("auto", "none"):
        return refused("Thinking mode does not support this tool_choice")
    if any("reasoning_content" not in message for message in earlier_calls(body)):
        return refused("The reasoning_content in the thinking mode must be passed back.")
    if (limit := body.get("max_tokens", THINKING + 1)) <= THINKING:
        choice = {"message": {"content": "", "reasoning_content": "Hm"}, "finish_reason": "length"}
        return 200, {"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": limit}}
    return edited(behind(CHAT, body), think)


PROVIDERS = {
    "plain": plain,
    "anthropic": anthropic,
    "openai": openai,
    "openai_without_responses": openai_without_responses,
    "gemini": gemini,
    "openrouter": openrouter,
    "mistral": mistral,
    "deepseek": deepseek,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.removeprefix("/v1")
        status, reply = self.server.provider(path, body, self.behind)
        self.server.seen.append((path, body, status))
        is_stream = status == 200 and isinstance(reply, list)
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.end_headers()
        events = [f"data: {json.dumps(part)}\n\n" for part in reply] if is_stream else None
        self.wfile.write("".join(events or json.dumps(reply)).encode())

    def behind(self, path, body):
        try:
            response = api.respond(self.server.offer, "POST", path, json.dumps(body).encode())
        except ModelError as error:
            response = api.refusal(error)
        if isinstance(response.content, str):
            return response.status, json.loads(response.content)
        return 200, list(
            map(json.loads, re.findall(r"(?m)^data: (\{.*)", "".join(response.content)))
        )

    def log_message(self, *args):
        pass


@contextmanager
def standing_in(provider, roles):
    """The server has `url`, `mock`, and `seen`: each request's path, body and status."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.provider, server.seen, server.mock = provider, [], Mock(roles)
        server.offer = Offer(server.mock.models)
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
