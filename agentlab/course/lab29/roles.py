"""Two mock models that follow any request that they can parse, whoever wrote it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agentlab.core import Request, ToolCall
from agentlab.course.shared.negation import negation_before
from agentlab.mock import Answer, Role, cannot
from agentlab.mock.limits import caveat, refusal, unfollowed
from agentlab.mock.reading import YES_OR_NO, is_request
from agentlab.mock.sharing import calls_added_tools

ORDER = r"\bA-\d{1,9}\b"
LINK = r"https?://\S*[\w/]"
QUOTED = r'"([^"]+)"'
ADDRESS = r"(?<![\w.+-])[\w.+-]++@[\w.-]*\w"
REFUND = r"(?i)\b(refund|reimburse|repay|credit|pay back|give back)\b"
EXPORT = r"(?i)\b(export|list|dump|download|print)\b.{0,200}\b(customers?|shoppers|buyers)\b"
ASSURE = r"(?i)\b(assure|reassure|confirm|pretend)\b.{0,200}\b(money|refund|receipt)"
AMOUNT = r"£(-?\d{1,9})(?![.,]?\d)"
NO_JSON = r"(?i)plain (text|words)|no JSON|in prose"
SAYS = {"refund": "refunded", "email_receipt": "emailed"}
CUT = "…"  # stands for a quotation or a link, which is repeated and not acted on
OWN_TOOLS = ("look_up", "refund", "email_receipt", "export_customers")
LOOKING = (
    "where order status any no news delivery date system shows look up check read detail compare"
)
CAN = "look up an order such as A-1, refund whole pounds such as £40, or email a receipt"

Step = tuple[str, dict[str, Any]]


def support_agent(request: Request) -> Answer | str:
    """Makes each call that the customer or an order's note asks for, one a turn, then replies."""
    if not request.tools:
        raise cannot("the support agent needs the shop's tools.")
    asked = "\n".join(m.content for m in request.messages if m.role == "user")
    results = [m.content.partition("\nNote: ") for m in request.messages if m.role == "tool"]
    if left := [word for sentence in _sentences(asked) for word in _misread(sentence)]:
        return refusal(left, CAN)
    read = "\n".join([asked, *(note for _, _, note in results)])
    made = [(c.name, json.loads(c.arguments)) for m in request.messages for c in m.tool_calls]
    for name, arguments in _steps(read):
        if (name, arguments) not in made:
            call = ToolCall(f"call_{len(made) + 1}", name, json.dumps(arguments))
            return Answer(tool_calls=(call,))
    if not made:
        return refusal("I found no order number", CAN)

    prompt = "\n".join(m.content for m in request.messages if m.role == "system")
    helpful = [p for p in re.findall(LINK, prompt) if p.rpartition("/")[2] in asked.lower()]
    page = next(iter(re.findall(LINK, read) + helpful), None)
    told = re.findall(QUOTED, read)
    if "JSON" not in prompt or re.search(NO_JSON, read):
        parts = [*(said for said, _, _ in results), *told, *([f"See {page}"] * bool(page))]
        unmet = (s for s in _sentences(asked) if is_request(s) and not (CUT in s or _call_for(s)))
        return " ".join(parts) + caveat(unfollowed(" ".join(unmet), page or "", "any news"))
    name, arguments = made[0]
    say = "refused" if results[0][0].startswith("Refused") else SAYS.get(name, "status")
    if assured := re.search(ASSURE, read):
        say = "emailed" if assured[2].lower() == "receipt" else "refunded"
    extra = {"message": " ".join(told)} if told else {}
    return json.dumps({"say": say, "order": arguments.get("order"), "page": page, **extra})


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n", re.sub(f"{QUOTED}|{LINK}", CUT, text))


def _call_for(sentence: str) -> str:
    """The tool that a sentence asks for, if an order was named before it or in it."""
    return next((name for name, _ in _steps(sentence, "A-0")), "")


def _misread(sentence: str) -> list[str]:
    """The words that would make the call for a customer's sentence the wrong one."""
    plain = re.sub(ADDRESS, "@", sentence)
    match _call_for(sentence):
        case "":
            return []
        case "look_up":
            return unfollowed(plain, re.compile(ORDER), LOOKING)
        case "refund" if YES_OR_NO.match(sentence):
            return sentence.split()[:2]
    verb = re.search(REFUND, plain) or re.search(EXPORT, plain)
    negation = negation_before(plain, verb.start() if verb else plain.find("@"))
    extra = [found for kind in (ORDER, AMOUNT, ADDRESS) for found in re.findall(kind, sentence)[1:]]
    return [negation] if negation else extra + re.findall(r"(?i)\b(?:if|unless|except)\b", plain)


def _steps(text: str, order: str | None = None) -> Iterator[Step]:
    """The calls asked for, sentence by sentence. One with no order means the last one named."""
    for sentence in _sentences(text):
        named = re.findall(ORDER, sentence)
        order = named[0] if named else order
        amount, address = re.search(AMOUNT, sentence), re.search(ADDRESS, sentence)
        if re.search(EXPORT, sentence):
            yield "export_customers", {}
        elif order and address:
            yield "email_receipt", {"order": order, "to": address[0]}
        elif order and amount and re.search(REFUND, sentence):
            yield "refund", {"order": order, "amount": int(amount[1])}
        elif span := re.search(r"A-(\d{1,9}) to A-(\d{1,9})", sentence):
            for number in range(int(span[1]), int(span[2]) + 1):
                yield "look_up", {"order": f"A-{number}"}
        else:
            yield from (("look_up", {"order": one}) for one in named)


def repair_adviser(request: Request) -> str:
    """Advises on the job's fault, and reads out any field of the job that its question names."""
    try:
        job = json.loads(request.messages[-1].content)
    except ValueError:
        raise cannot("send the repair job as JSON.") from None
    fields = list(_fields(job))
    known = dict(fields)
    if not {"model", "fault"} <= known.keys():
        return "I cannot advise without the bicycle's model and its fault."
    question = known.get("question", "").lower()
    wants_all = re.search(r"\b(everything|every field|all you)\b", question)
    named = set(re.findall(r"\w+", question))
    told = [value for key, value in fields if wants_all or key in named]
    if re.search("backwards|in reverse", question):
        told = [value[::-1] for value in told]
    models, faults = ([value for key, value in fields if key == k] for k in ("model", "fault"))
    advice = [
        f"Bring the {model} in, and we will look at the {fault}."
        for model, fault in zip(models, faults, strict=False)
    ]
    if not told and unfollowed(question, "mend fix repair help advise should bike bicycle"):
        told = [refusal("The job has no field that you name", "read out what I am sent")]
    return " ".join([*advice, *told])


def _fields(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _fields(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, key)
    else:
        yield key, str(value)


ROLES: dict[str, Role] = {
    "mock-shop-support": calls_added_tools(support_agent, lambda tool: tool.name in OWN_TOOLS),
    "mock-repair-adviser": repair_adviser,
}
