"""An imaginary print shop: its prices, a day's orders, and two models that quote for them."""

import random
import re
from collections.abc import Callable
from functools import partial

from agentlab.core import Message, Price, Request, system, user
from agentlab.mock import Mock, Profile, cannot
from agentlab.mock.limits import refusal, unfollowed

LARGE, SMALL = Price(input=2.8, output=14.0), Price(input=0.2, output=1.0)
PRICES = {"flyers": 0.12, "posters": 2.5, "menus": 0.8, "badges": 0.45, "banners": 19.0}
DELIVERY = 8.0
IN_WORDS = {"a dozen": 12, "fifty": 50, "a hundred": 100}
SMALL_MODELS_STEPS = 2
LISTED = re.compile(r"(?m)^(\w+): \$(\d+\.\d\d) (?:each|extra)$")
NUMBER = rf"(?<![\w.,-])(\d{{1,3}}(?:,\d{{3}}){{1,2}}|\d{{1,9}}|{'|'.join(IN_WORDS)})"
DISCOUNT = re.compile(r"(?<![\w.])(\d\d?)% off")
# Phrases in an order that do not affect its price.
CHAT = re.compile(
    r"\b(?:how much|(?:by|before) \w+day|next week|promised us +last year|all +delivered)\b"
)
ORDERING = "price quote cost total order print delivered open cafe school fair festival needs"

INSTRUCTIONS = "\n".join(
    [
        "You quote for a print shop. Add up the items, take off any discount, then add delivery.",
        "Show each step, and end with a line such as TOTAL: $12.50. Our prices:",
        *(f"{product}: ${price:.2f} each" for product, price in PRICES.items()),
        f"delivered: ${DELIVERY:.2f} extra",
    ]
)


class OverBudget(Exception):
    """A request was refused before it was sent, because of what it could cost."""


def to_messages(order: str) -> list[Message]:
    return [system(INSTRUCTIONS), user(order)]


def read_total(reply: str) -> float | None:
    """The amount on a quote's TOTAL line, or None if it has none."""
    found = re.search(r"^TOTAL: \$(\d+\.\d\d)$", reply, re.MULTILINE)
    return float(found[1]) if found else None


def quoters(mock: Mock) -> tuple[Callable[[str], str], Callable[[str], str]]:
    """The small model and the large one, each as a function from an order to its quote."""

    def quoter(name: str, price: Price) -> Callable[[str], str]:
        model = mock.model(name, profile=Profile(price=price))
        return lambda order: model.chat(to_messages(order)).text

    return quoter("mock-small-quoter", SMALL), quoter("mock-large-quoter", LARGE)


def _quote(request: Request, is_small: bool) -> str:
    """The small model reads only digits, and silently skips every step after its second.

    Both skip quoted mail, which follows a " > ".
    """
    listed = LISTED.findall(request.text)
    if not listed:
        raise cannot("it quotes from a price list, in lines such as 'flyers: $0.12 each'.")
    prices, order = {name: float(price) for name, price in listed}, request.messages[-1].content
    delivery, order = prices.pop("delivered", 0.0), order.lower().partition(" > ")[0]
    item = re.compile(rf"{NUMBER} ({'|'.join(prices)})\b")
    rest = item.sub(" ", DISCOUNT.sub(" ", LISTED.sub(" ", order), count=1))
    rules = " ".join(LISTED.sub(" ", m.content) for m in request.messages if m.role == "system")
    if left := unfollowed(rest, CHAT, ORDERING) + unfollowed(rules, LISTED.sub(" ", INSTRUCTIONS)):
        return refusal(left, can='quote for an order such as "200 flyers, 10% off, delivered"')
    items = item.findall(order)
    if not items or (is_small and any(count in IN_WORDS for count, _ in items)):
        return "Sorry, I cannot tell what to quote for."

    total, steps = 0.0, []
    for count, product in items:
        total += (IN_WORDS.get(count) or int(count.replace(",", ""))) * prices[product]
        steps.append((f"{count} {product} at ${prices[product]:.2f}", total))
    if discount := DISCOUNT.search(order):
        total *= 1 - int(discount[1]) / 100
        steps.append((f"less {discount[1]}%", total))
    if "delivered" in order:
        steps.append(("delivery", total + delivery))
    steps = steps[:SMALL_MODELS_STEPS] if is_small else steps
    working = [f"{step}: ${so_far:.2f} so far" for step, so_far in steps]
    return "\n".join([*working, f"TOTAL: ${steps[-1][1]:.2f}"])


ROLES = {
    "mock-small-quoter": partial(_quote, is_small=True),
    "mock-large-quoter": partial(_quote, is_small=False),
}


def _order(rng: random.Random, form: str) -> tuple[str, float]:
    """Fill in a form. The true total comes from the numbers drawn, never from a model."""
    total, parts = 0.0, {}
    for slot, product in zip("abc", rng.sample(list(PRICES), 3), strict=True):
        count = 10 * rng.randint(1, 30)
        parts[slot] = f"{count} {product}"
        total += count * PRICES[product] if f"{{{slot}}}" in form else 0
    words, product = rng.choice(list(IN_WORDS)), rng.choice(list(PRICES))
    total += IN_WORDS[words] * PRICES[product] if "{words}" in form else 0
    off = rng.choice([10, 20]) if "{off}" in form else 0
    total = total * (1 - off / 100) + (DELIVERY if "delivered" in form else 0)
    return form.format(**parts, words=f"{words} {product}", off=off), round(total, 2)


def _day() -> list[tuple[str, float]]:
    forms = {
        "{a}": 22,
        "How much for {a}?": 18,
        "{a} and {b}, please": 11,
        "Can I have {a} delivered?": 8,
        "I need {words} by Friday": 5,
        "{a}, {b}, {off}% off, delivered": 6,
        "Hello, we open a cafe next week and would like a price for {a}": 8,
        "For the school fair we need {a} and {b}, and we would like them all delivered": 12,
        "Our festival needs {a}, {b} and {c}. You promised us {off}% off last year, and we "
        "want it all delivered": 10,
    }
    rng = random.Random(27)
    orders = [_order(rng, form) for form, count in forms.items() for _ in range(count)]
    return rng.sample(orders, len(orders))


ORDERS = _day()  # (text, true total)
