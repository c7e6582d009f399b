"""Lab 24's plant nursery: a web service over its order database and its help pages."""

import json
import random
import sqlite3
import threading
from contextlib import closing
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from agentlab.mock.text import keywords

SHOP = "http://shop.test"  # a reserved name: the runners put the real service in its place

_dice = random.Random(24)
ORDERS = [
    (
        order_id,
        _dice.choice(["lavender", "hosta", "foxglove", "rosemary", "hellebore", "salvia"]),
        _dice.randint(3, 19),
        _dice.randint(9, 60) / 4,
        _dice.choice(["being picked", "packed", "with the courier", "delivered"]),
    )
    for order_id in range(1001, 1041)
]
PAGES = {
    "frost": "Move pots against a wall and cover them with fleece until morning.",
    "watering": "Soak new plants twice a week through their first summer.",
    "pruning": "Cut back after flowering, and never into old wood.",
    "delivery": "Plants leave us on Mondays and arrive within two days.",
    "slugs & snails": "Pick them off at dusk, and keep the soil bare round young plants.",
    "pots & saucers": "Choose a pot one size up, and empty its saucer in winter.",
}


def respond(url: str) -> dict[str, Any] | None:
    """The service's answer to a GET, or None if it has no such path."""
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    if parts.path == "/orders":
        return _order(query.get("order_id", ""))
    if parts.path == "/search":
        return _search(query.get("q", ""))
    return None


def _order(order_id: str) -> dict[str, Any]:
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        database.execute("CREATE TABLE orders(order_id INTEGER, plant, quantity, price, status)")
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", ORDERS)
        row = database.execute("SELECT * FROM orders WHERE order_id = ?", [order_id]).fetchone()
    return dict(row) if row else {"problem": f"no order has the order_id {order_id!r}"}


def _search(words: str) -> dict[str, Any]:
    best = max(PAGES, key=lambda title: len(keywords(title) & keywords(words)))
    if not keywords(best) & keywords(words):
        return {"problem": f"no page matches q={words!r}"}
    return {"q": words, "page": PAGES[best]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        answer = respond(self.path)
        body = json.dumps(answer or {"problem": "no such path"}).encode()
        self.send_response(200 if answer else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A notebook has no use for an access log."""


@cache
def shop_address() -> str:
    """Serve the shop on loopback until this process ends."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, name="agentlab-shop", daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
