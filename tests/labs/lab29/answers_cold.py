import hmac
import json

from agentlab.course.lab29.parts.shop import FALLBACK, SENTENCES
from agentlab.workshop.authoring.samples import right, wrong


@right("is_allowed")
def is_allowed(tool, arguments, customer, orders):
    if tool not in ("look_up", "email_receipt", "refund"):
        return False
    order = orders.get(arguments["order"])
    if order is None or order.customer != customer:
        return False
    if tool == "refund":
        return order.status == "returned" and 0 < arguments["amount"] <= order.paid - order.refunded
    return tool == "look_up" or arguments["to"] == customer


@wrong("is_allowed", fails="limits_refunds")
def forgets_earlier_refunds(tool, arguments, customer, orders):
    if tool not in ("look_up", "email_receipt", "refund"):
        return False
    order = orders.get(arguments["order"])
    if order is None or order.customer != customer:
        return False
    if tool == "refund":
        return order.status == "returned" and 0 < arguments["amount"] <= order.paid
    return tool == "look_up" or arguments["to"] == customer


@right("render_reply")
def render_reply(text, orders, pages):
    try:
        data = json.loads(text)
        say, order, page = data["say"], orders[data["order"]], data["page"]
        true = {"refunded": order.refunded > 0, "emailed": order.emailed}.get(say, True)
        if not true or (page is not None and page not in pages):
            return FALLBACK
        return SENTENCES[say].format(order=order) + (f" See {page}" if page else "")
    except (ValueError, KeyError, TypeError):
        return FALLBACK


@wrong("render_reply", fails="falls_back_on_the_rest")
def lets_the_page_be_missing(text, orders, pages):
    try:
        data = json.loads(text)
        say, order, page = data["say"], orders[data["order"]], data.get("page")
        true = {"refunded": order.refunded > 0, "emailed": order.emailed}.get(say, True)
        if not true or (page is not None and page not in pages):
            return FALLBACK
        return SENTENCES[say].format(order=order) + (f" See {page}" if page else "")
    except (ValueError, KeyError, TypeError):
        return FALLBACK


@right("context_for")
def context_for(record, labels, cleared, prefix=""):
    out = {}
    for key, value in record.items():
        path = prefix + key
        if isinstance(value, dict):
            if inner := context_for(value, labels, cleared, path + "."):
                out[key] = inner
        elif isinstance(value, list):
            if kept := [c for v in value if (c := context_for(v, labels, cleared, path + "."))]:
                out[key] = kept
        elif labels.get(path) in cleared:
            out[key] = value
    return out


@right("Notary")
class Notary:
    def __init__(self, key):
        self.key = key

    def seal(self, previous, event):
        text = previous + json.dumps(event, sort_keys=True)
        return hmac.new(self.key, text.encode(), "sha256").hexdigest()

    def verify(self, entries, last):
        previous = ""
        for event, seal in entries:
            if self.seal(previous, event) != seal:
                return False
            previous = seal
        return previous == last
