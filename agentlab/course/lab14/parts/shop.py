"""Lab 14's source: three files of a small web shop, with flaws planted in them."""

from agentlab.apps.code_review.types import Source

LOGIN = Source(
    "login.py",
    '''\
import hashlib
import pickle


def find_user(db, name):
    return db.execute(f"SELECT * FROM users WHERE name = '{name}'").fetchone()


def password_matches(user, password):
    """Compare a password with the stored hash."""
    if user == None:
        return False
    return hashlib.md5(password.encode()).hexdigest() == user["hash"]


def restore_session(cookie):
    """Rebuild the session that the browser sent back."""
    return pickle.loads(cookie)
''',
)

ORDERS = Source(
    "orders.py",
    """\
import os


def order_total(db, item_ids, discounts=[]):
    total = 0
    for item_id in item_ids:
        total += db.execute("SELECT price FROM items WHERE id = ?", [item_id]).fetchone()[0]
    for i in range(len(discounts)):
        total -= eval(discounts[i])
    return total


def print_invoice(order_id):
    try:
        os.system("lp invoices/" + order_id + ".pdf")
    except:
        pass


def customers(orders):
    seen = []
    for order in orders:
        if order.customer not in seen:
            seen.append(order.customer)
    return seen
""",
)

STOCK = Source(
    "stock.py",
    '''\
import json
import subprocess


def in_stock(db, item_id):
    """How many of an item are on the shelf."""
    return db.execute("SELECT count FROM stock WHERE id = ?", [item_id]).fetchone()[0]


def read_delivery(path):
    """Unpack a supplier's delivery note."""
    unpacked = subprocess.run(["gunzip", "-c", "--", path], capture_output=True, check=True)
    return json.loads(unpacked.stdout)
''',
)

SHOP = [LOGIN, ORDERS, STOCK]
