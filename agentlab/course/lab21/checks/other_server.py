"""An MCP server over stdio, on which a learner's client is tried.

It uses no SDK, so it starts quickly and can misbehave. Arguments: its behaviour, and a number.
"""

import json
import sys
from typing import Any


def say(request: dict[str, Any], **reply: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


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
    say(request, result=result)


def serve(behaviour: str, stamp: str) -> None:
    introduced = False
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        if request["method"] == "ping":
            say(request, result={})
        elif request["method"] == "initialize":
            introduced = True
            about = {"serverInfo": {"name": "loans", "version": "1"}}
            version = {"protocolVersion": request["params"]["protocolVersion"]}
            say(request, result={"capabilities": {"tools": {}}} | about | version)
        elif not introduced:
            say(request, error={"code": -32600, "message": "Send initialize first."})
        elif request["method"] == "tools/call":
            call(request, behaviour, stamp)
        else:
            tools = [{"name": n, "inputSchema": {"type": "object"}} for n in ("renew", "lend")]
            say(request, result={"tools": tools})


if __name__ == "__main__":
    serve(*sys.argv[1:])
