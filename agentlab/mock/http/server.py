"""The loopback server: a thread for each connection, so that slow calls overlap.

It is the standard library's because it starts inside every kernel: it imports quickly, and has no
event loop to clash with a notebook's or to mend after a fork.
"""

import os
import re
import socketserver
from collections.abc import Callable, Generator
from contextlib import closing
from http.client import responses
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import unquote

from agentlab.core import AgentlabError, ModelError
from agentlab.mock.http.api import Response, refusal, respond
from agentlab.mock.offer import Offer

MAX_BODY_BYTES = 4_000_000
DRAIN_BYTES = 64_000_000

# Given what comes before /v1 in a path, the models that are served there.
Directory = Callable[[str], Offer]


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512
    allow_reuse_address = os.name != "nt"  # on Windows it would share a port that is in use

    def __init__(self, directory: Directory, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.directory = directory
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up is no news, and a traceback would land in someone's notebook."""


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or each reply would wait 40 ms for an acknowledgement
    timeout = 60  # an idle connection gives its thread back

    def do_POST(self) -> None:
        try:
            data = self._read()
        except ModelError as error:
            self.close_connection = True
            self._send(refusal(error))
            self.rfile.read(DRAIN_BYTES)  # a client that is cut off while sending sees no reply
        else:
            self._send(self._answer(data))

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self, data: bytes) -> Response:
        path = unquote(self.path.partition("?")[0])
        prefix, found, rest = re.sub("/+", "/", path).rstrip("/").partition("/v1/")
        try:
            if not found:
                message = f"There is nothing at {path}. Use /v1/chat/completions or /v1/models."
                raise ModelError(message, 404, "unknown_url")
            return respond(self.server.directory(prefix), self.command, f"/{rest}", data)
        except ModelError as error:
            return refusal(error, f"/{rest}")
        except AgentlabError as error:  # such as a tape that cannot be written: a retry is no use
            return refusal(ModelError(str(error)), f"/{rest}")
        except Exception as error:
            message = f"The model failed: {type(error).__name__}: {error}"
            return refusal(
                ModelError(message, 500, "server_error"), f"/{rest}", in_virtual_time=True
            )

    def _read(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self.rfile.read(_size(self.headers.get("Content-Length", "0"), 10, 0))
        data = bytearray()
        while size := _size(self.rfile.readline(100).decode("latin-1"), 16, len(data)):
            data += self.rfile.read(size)
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(data)

    def _send(self, response: Response) -> None:
        headers = response.headers | ({"Connection": "close"} if self.close_connection else {})
        if isinstance(response.content, str):
            data = response.content.encode()
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(data))}
            self.wfile.write(_head(response.status, headers) + data)  # one packet, not two
        else:
            headers |= {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}
            self.wfile.write(_head(response.status, headers))
            self._send_events(response.content)

    def _send_events(self, events: Generator[str, None, None]) -> None:
        with closing(events):  # if the client hangs up, the call to the model ends too
            for event in events:
                data = event.encode()
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


def _head(status: int, headers: dict[str, str]) -> bytes:
    lines = [f"HTTP/1.1 {status} {responses.get(status, '')}", *map(": ".join, headers.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def _size(text: str, base: int, already_read: int) -> int:
    try:
        if (size := int(text.partition(";")[0], base)) < 0:
            raise ValueError
    except ValueError:
        raise ModelError("The body's length is not a number. Check Content-Length.") from None
    if already_read + size > MAX_BODY_BYTES:
        message = f"The body is over the limit of {MAX_BODY_BYTES:,} bytes. Send less."
        raise ModelError(message, 413, "request_too_large")
    return size
