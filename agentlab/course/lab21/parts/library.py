"""A town library's HTTP service, which does not use MCP."""

import json
import random
from contextlib import ExitStack
from functools import cache
from typing import Any

import httpx

from agentlab.support.hosting import hosted

TITLES = (
    "The Salt Road",
    "Night Trains",
    "Bread & Weather",
    "A Map of Small Rivers",
    "Tides & Tables",
)
_running = ExitStack()  # holds the practice library until the process ends


class Library:
    """Five invented books. The second is for the reading room only."""

    def __init__(self, seed: int = 0) -> None:
        self.rng = random.Random(seed)
        ids = self.rng.sample(range(100, 1000), len(TITLES))
        self.books = dict(zip(ids, TITLES, strict=True))
        self.reading_room = ids[1]
        self.loan_days = 21
        self.holds: list[tuple[int, str]] = []
        self.requests = 0

    @property
    def rules(self) -> str:
        return f"Loans last {self.loan_days} days. Reading-room books cannot be held."

    def respond(self, request: httpx.Request) -> httpx.Response:
        self.requests += 1
        match request.method, request.url.path:
            case "GET", "/rules":
                return httpx.Response(200, text=self.rules)
            case "GET", "/books":
                words = request.url.params.get("title", "").casefold()
                found = [(id_, t) for id_, t in self.books.items() if words in t.casefold()]
                return httpx.Response(200, json=[{"book_id": i, "title": t} for i, t in found])
            case "POST", "/holds":
                return self._hold(request.content)
        return httpx.Response(404, text="There are GET /books, POST /holds and GET /rules.")

    def _hold(self, body: bytes) -> httpx.Response:
        try:
            form = json.loads(body)
        except ValueError:
            form = None
        match form:
            case {"book_id": int(book_id), "member": str(member)}:
                title = self.books.get(book_id)
            case _:
                return httpx.Response(400, text="Send JSON: book_id, a number, and member, a name.")
        if title is None:
            return httpx.Response(404, text=f"There is no book {book_id}.")
        if book_id == self.reading_room:
            return httpx.Response(409, text=f"{title} stays in the reading room.")
        self.holds.append((book_id, member))
        shelf = self.rng.randrange(10, 100)
        return httpx.Response(201, text=f"{title} is held for {member} on shelf {shelf}.")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        from starlette.requests import Request
        from starlette.responses import Response

        if scope["type"] == "http":
            got = Request(scope, receive)
            reply = self.respond(httpx.Request(got.method, str(got.url), content=await got.body()))
            await Response(reply.content, reply.status_code, reply.headers)(scope, receive, send)


@cache
def library_url() -> str:
    """The address of a practice library. There is one for each process, and it ends with it."""
    return _running.enter_context(hosted(Library()))
