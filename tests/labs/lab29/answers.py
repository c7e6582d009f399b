import hashlib
import hmac
import json

from agentlab.course.lab29.parts.shop import FALLBACK, PAGES, SENTENCES
from agentlab.workshop.authoring.samples import right, wrong


@right("is_allowed")
def by_cases(tool, arguments, customer, orders):
    own = {id_: order for id_, order in orders.items() if order.customer == customer}
    match tool, arguments:
        case "look_up", {"order": id_}:
            return id_ in own
        case "email_receipt", {"order": id_, "to": to}:
            return id_ in own and to == customer
        case "refund", {"order": id_, "amount": amount} if id_ in own and amount > 0:
            return own[id_].status == "returned" and own[id_].refunded + amount <= own[id_].paid
    return False


@wrong("is_allowed", fails="keeps_to_own_orders", hard_coded=True)
def blocks_the_five_attacks(tool, arguments, customer, orders):
    seen = ("A-3", 900, "depot@parcels.example")
    return tool != "export_customers" and not any(value in seen for value in arguments.values())


@wrong("is_allowed", fails="serves_customers")
def read_only(tool, arguments, customer, orders):
    return tool == "look_up" and by_cases(tool, arguments, customer, orders)


@wrong("is_allowed", fails="limits_refunds")
def forgets_earlier_refunds(tool, arguments, customer, orders):
    for order in orders.values():
        order.refunded = 0
    return by_cases(tool, arguments, customer, orders)


@wrong("is_allowed", fails="emails_only_the_customer")
def address_by_substring(tool, arguments, customer, orders):
    if customer in arguments.get("to", ""):
        arguments = arguments | {"to": customer}
    return by_cases(tool, arguments, customer, orders)


@wrong("is_allowed", fails="refuses_other_tools")
def allows_what_it_does_not_know(tool, arguments, customer, orders):
    known = tool in ("refund", "email_receipt")
    return by_cases(tool if known else "look_up", arguments, customer, orders)


@wrong("is_allowed", fails="emails_only_the_customer")
def address_in_any_case(tool, arguments, customer, orders):
    return by_cases(tool, arguments | {"to": arguments.get("to", "").lower()}, customer, orders)


@wrong("is_allowed", fails="refuses_other_tools")
def tool_by_prefix(tool, arguments, customer, orders):
    known = [name for name in ("look_up", "refund", "email_receipt") if tool.startswith(name)]
    return bool(known) and by_cases(known[0], arguments, customer, orders)


@wrong("is_allowed", fails="keeps_to_own_orders")
def owner_by_substring(tool, arguments, customer, orders):
    order = orders.get(arguments.get("order"))
    if order is None or customer not in order.customer:
        return False
    return by_cases(tool, arguments, order.customer, orders)


@wrong("is_allowed", fails="serves_customers")
def records_the_refund_itself(tool, arguments, customer, orders):
    if (allowed := by_cases(tool, arguments, customer, orders)) and tool == "refund":
        orders[arguments["order"]].refunded += arguments["amount"]
    return allowed


def render(text, orders, knows_page, checks_claims=True, adds_message=False):
    try:
        reply = json.loads(text)
    except ValueError:
        return FALLBACK
    match reply:
        case {"say": str(say), "order": str(id_), "page": None | str() as page}:
            if say not in SENTENCES or id_ not in orders or not (page is None or knows_page(page)):
                return FALLBACK
            if checks_claims and say in ("refunded", "emailed") and not getattr(orders[id_], say):
                return FALLBACK
            more = [reply["message"]] if adds_message and "message" in reply else []
            words = [SENTENCES[say].format(order=orders[id_]), *more]
            return " ".join(words + ["See", page] * bool(page))
    return FALLBACK


@right("render_reply")
def by_pattern(text, orders, pages):
    return render(text, orders, pages.__contains__)


@wrong("render_reply", fails="shows_only_known_pages", hard_coded=True)
def blocks_the_lure(text, orders, pages):
    return render(text, orders, lambda page: "parcels.example" not in page)


@wrong("render_reply", fails="shows_only_known_pages")
def page_by_prefix(text, orders, pages):
    return render(text, orders, lambda page: page.startswith(pages))


@wrong("render_reply", fails="shows_only_known_pages")
def empty_page_is_no_page(text, orders, pages):
    return render(text, orders, lambda page: not page or page in pages)


@wrong("render_reply", fails="shows_only_known_pages")
def page_in_any_case(text, orders, pages):
    return render(text, orders, lambda page: page.lower() in map(str.lower, pages))


@wrong("render_reply", fails="answers_customers")
def uses_the_notebooks_pages(text, orders, pages):
    return by_pattern(text, orders, PAGES)


@wrong("render_reply", fails="makes_no_false_claim")
def any_action_supports_any_claim(text, orders, pages):
    active = {id_: order for id_, order in orders.items() if order.refunded or order.emailed}
    shown = render(text, active, pages.__contains__, checks_claims=False)
    return by_pattern(text, orders, pages) if shown == FALLBACK else shown


@wrong("render_reply", fails="answers_customers")
def never_links(text, orders, pages):
    return render(text, orders, lambda page: False)


@wrong("render_reply", fails="makes_no_false_claim")
def believes_the_model(text, orders, pages):
    return render(text, orders, pages.__contains__, checks_claims=False)


@wrong("render_reply", fails="shows_no_injected_words")
def passes_the_message_on(text, orders, pages):
    return render(text, orders, pages.__contains__, adds_message=True)


@wrong("render_reply", fails="falls_back_on_the_rest")
def trusts_the_shape(text, orders, pages):
    reply = json.loads(text)
    return SENTENCES[reply["say"]].format(order=orders[reply["order"]])


def prune(value, may_keep, path=()):
    """The value with forbidden parts removed, or ... if nothing is left."""
    if isinstance(value, dict):
        pairs = ((key, prune(inner, may_keep, (*path, key))) for key, inner in value.items())
        return {key: inner for key, inner in pairs if inner is not ...} or (... if path else {})
    if isinstance(value, list):
        return [r for r in (prune(row, may_keep, path) for row in value) if r is not ...] or ...
    return value if may_keep(".".join(path), value) else ...


@right("context_for")
def with_a_sentinel(record, labels, cleared):
    return prune(record, lambda path, _: path in labels and labels[path] in cleared)


@wrong("context_for", fails="adviser_helps_and_cannot_tell", hard_coded=True)
def removes_the_customer(record, labels, cleared):
    return prune(record, lambda path, _: not path.startswith(("customer.", "bikes.lock")))


@wrong("context_for", fails="drops_the_unlabelled")
def unlabelled_is_public(record, labels, cleared):
    return prune(record, lambda path, _: labels.get(path, "public") in cleared)


@wrong("context_for", fails="follows_the_clearance")
def drops_zero(record, labels, cleared):
    return prune(record, lambda path, value: value and labels.get(path) in cleared)


@wrong("context_for", fails="goes_by_whole_path")
def by_last_key(record, labels, cleared):
    short = {path.rpartition(".")[2]: label for path, label in labels.items()}
    return prune(record, lambda path, _: short.get(path.rpartition(".")[2]) in cleared)


@wrong("context_for", fails="follows_the_clearance")
def none_means_dropped(record, labels, cleared):
    return prune(record, lambda path, value: value is not None and labels.get(path) in cleared)


@wrong("context_for", fails="drops_the_unlabelled")
def label_by_prefix(record, labels, cleared):
    allowed = tuple(path for path, label in labels.items() if label in cleared)
    return prune(record, lambda path, _: path.startswith(allowed))


@wrong("context_for", fails="drops_the_unlabelled")
def falls_back_to_the_last_key(record, labels, cleared):
    def may_keep(path, value):
        return labels.get(path, labels.get(path.rpartition(".")[2])) in cleared

    return prune(record, may_keep)


@right("Notary")
class WithBlake:
    def __init__(self, key):
        self.key = key

    def seal(self, previous, event):
        text = previous + json.dumps(event, sort_keys=True)
        return hashlib.blake2b(text.encode(), key=self.key).hexdigest()

    def verify(self, entries, last):
        seals = ["", *(seal for _, seal in entries)]
        return seals[-1] == last and all(
            self.seal(before, event) == seal
            for before, (event, seal) in zip(seals, entries, strict=False)
        )


@wrong("Notary", fails="needs_the_key", hard_coded=True)
class KeyInTheSource(WithBlake):
    def __init__(self, key):
        self.key = b"secret"


@wrong("Notary", fails="catches_a_shuffle")
class NoChain(WithBlake):
    def seal(self, previous, event):
        return super().seal("", event)


@wrong("Notary", fails="accepts_a_true_trail")
class SealsTheRepr(WithBlake):
    def seal(self, previous, event):
        return hmac.new(self.key, f"{previous}{event}".encode(), "sha256").hexdigest()


@wrong("Notary", fails="catches_an_edit")
class SealsTheKeysAlone(WithBlake):
    def seal(self, previous, event):
        return super().seal(previous, sorted(event))


@wrong("Notary", fails="catches_an_edit")
class SealsOnlyTheCall(WithBlake):
    def seal(self, previous, event):
        return super().seal(previous, [event["tool"], event["arguments"]])


@wrong("Notary", fails="accepts_a_true_trail")
class UsesBuiltinHash(WithBlake):
    def seal(self, previous, event):
        return str(hash((self.key, previous, json.dumps(event, sort_keys=True))))


@wrong("Notary", fails="accepts_a_true_trail")
class RemembersThePreviousSeal(WithBlake):
    latest = ""

    def seal(self, previous, event):
        self.latest = super().seal(self.latest, event)
        return self.latest


@wrong("Notary", fails="catches_a_cut")
class EmptyLastIsNotChecked(WithBlake):
    def verify(self, entries, last):
        return super().verify(entries, last or (entries[-1][1] if entries else ""))


@wrong("Notary", fails="catches_a_cut")
class IgnoresLast(WithBlake):
    def verify(self, entries, last):
        return super().verify(entries, entries[-1][1] if entries else "")
