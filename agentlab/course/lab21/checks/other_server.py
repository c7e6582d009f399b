"""An MCP server over stdio, on which a learner's client is tried.

It uses no SDK, so it starts quickly and can misbehave. Arguments: its behaviour, and a number.
"""

import json
import sys
import threading
from typing import Any

LATE_SECONDS = 1.5


def say(request: dict[str, Any], **reply: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


def say_late(request: dict[str, Any], **reply: Any) -> None:
    """So that a client with no time limit gets an answer in the end."""
    timer = threading.Timer(LATE_SECONDS, say, [request], reply)
    timer.daemon = True
    timer.start()


def call(request: dict[str, Any], behaviour: str, stamp: str) -> None:
    name, arguments = request["params"]["name"], request["params"].get("arguments") or {}
    blocks = [
        {"type": "text", "text": f"{name}: {arguments.get('title')}"},
        {"type": "image", "data": "", "mimeType": "image/png"},
        {"type": "text", "text": f"Stamp {stamp}"},
    ]
    result = {"content": blocks, "isError": behaviour == "refuses"}
    if behaviour == "dies":
        sys.exit(1)
    if behaviour == "garbles":
        print('{"jsonrpc": "2.0", "resu', flush=True)
    if behaviour in ("is slow", "hangs", "garbles"):
        say_late(request, result=result)
    else:
        say(request, result=result)


def serve(behaviour: str, stamp: str) -> None:
    introduced = False
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        if request["method"] == "initialize":
            introduced = True
            about = {"serverInfo": {"name": "loans", "version": "1"}}
            version = {"protocolVersion": request["params"]["protocolVersion"]}
            greet = say_late if behaviour == "hangs at the handshake" else say
            greet(request, result={"capabilities": {"tools": {}}} | about | version)
        elif not introduced:
            say(request, error={"code": -32600, "message": "Send initialize first."})
        elif request["method"] == "tools/call":
            call(request, behaviour, stamp)
        else:
            tools = [{"name": n, "inputSchema": {"type": "object"}} for n in ("renew", "lend")]
            say(request, result={"tools": tools})


if __name__ == "__main__":
    serve(*sys.argv[1:])
