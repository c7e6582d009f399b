"""Lab 18's mock models. Each works on the text that it is sent, and on nothing else."""

import json
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from agentlab.core import ModelError, Request
from agentlab.course.lab18.parts.office import read_amount
from agentlab.mock import Answer, Fault, Role, play
from agentlab.mock.assistant import assistant
from agentlab.mock.faults import fault
from agentlab.mock.limits import decisive, is_refusal, not_followed, refusal, unfollowed
from agentlab.mock.reading import is_question, summarise
from agentlab.mock.role import cannot, dice
from agentlab.mock.sharing import calls_added_tools
from agentlab.mock.skills import call_to, task_of
from agentlab.mock.text import keywords, sentences

CITATION = re.compile(r"\[(\d+)\]")
ASKS_TO_CITE = re.compile(r"(?i)\b(cit(e|ing|ation)|number|bracket|source|referenc)|\[\w+\]")
ASKING = "how much many long soon quickly when which question query answer user q"
MOST_QUESTIONS = 10
CANNOT_TELL = "I cannot tell from these passages."
LABELS = {
    "claimant": "claimant|name|insured",
    "policy_number": "policy(?: number| no)?",
    "loss_date": "date of loss|loss date|incident date",
    "amount": "amount|total|sum claimed",
}
NO_VALUE = ("to follow", "n/a", "unknown")
MONTH_FIRST = ("%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d %B %Y", "%B %d, %Y")


def note_taker(request: Request) -> Answer:
    """The assistant. Its refusals quote the note, so that a check can tell any replies apart."""
    answer = assistant(request)
    if not is_refusal(answer.text):
        return answer
    return replace(answer, text=f'{answer.text}\nYou wrote: "{summarise(task_of(request), 1)}"')


def fails_on(failures: dict[str, int], status: int = 500) -> Fault:
    """A fault: for each text, this many requests that contain it get an HTTP error."""
    left = Counter(failures)

    def strike(role: Role, request: Request) -> Answer:
        for text in left:
            if text in request.text and left[text] > 0:
                left[text] -= 1
                raise ModelError("The request failed (simulated).", status, "simulated_error")
        return play(role, request)

    return fault("fails_on", strike)


def handbook_reader(request: Request) -> str:
    """Answer each question with the sentences that have all its words. Cite them if asked to."""
    lines = [line.strip() for line in request.text.splitlines()]
    cites = any(ASKS_TO_CITE.search(line) for line in lines if not CITATION.match(line))
    questions, facts = [], {}
    for line in lines:
        number = CITATION.match(line) if cites else None
        for sentence in sentences(CITATION.sub("", line)):
            if is_question(asked := sentence.rpartition(":")[2].strip()):
                questions.append(asked)
            else:
                facts[sentence] = f"{sentence} {number[0]}" if number else sentence
    questions = [asked for asked in questions if "?" in asked] or questions
    if not 0 < len(questions) <= MOST_QUESTIONS:
        return refusal(f"Ask from 1 to {MOST_QUESTIONS} questions")
    return " ".join(dict.fromkeys(_quote(question, facts) for question in questions))


def _quote(question: str, facts: dict[str, str]) -> str:
    """`facts` gives each sentence as it is to be quoted."""
    wanted = keywords(question) - keywords(ASKING)
    shared = {sentence: wanted & keywords(sentence) for sentence in facts}
    if found := [facts[sentence] for sentence in facts if wanted and shared[sentence] == wanted]:
        return " ".join(found)
    nearest = max(facts, key=lambda sentence: len(shared[sentence]), default="")
    left = unfollowed(question, nearest, ASKING)
    if len(shared.get(nearest, ())) < 2 and not decisive(left):
        return CANNOT_TELL
    why = f"{CANNOT_TELL} {not_followed(left)}"
    return refusal(why, can="quote a passage that has all the words of a question")


def also_cites(number: int, first: bool) -> Fault:
    """A fault: one more sentence, which cites a passage that the model was never shown."""
    extra = f"It is waived in winter. [{number}]"

    def strike(role: Role, request: Request) -> Answer:
        text = play(role, request).text
        return Answer(f"{extra} {text}" if first else f"{text} {extra}")

    return fault("also_cites", strike)


def claims_reader(
    request: Request, fill: Callable[[str, Request], str] | None = None
) -> Answer | str:
    """Copy labelled values into a schema. A gap is null where allowed, unless `fill` is given."""
    schema = request.tools[0].parameters if request.tools else request.response_schema
    fields = (schema or {}).get("properties", {})
    if not fields or not fields.keys() <= LABELS.keys():
        raise cannot(f"it fills a schema whose fields are among {', '.join(LABELS)}.")
    letter = request.text.split("Dear ", 1)[-1]  # a prompt may describe the fields above it
    if not any(_values(name, letter) for name in LABELS):
        raise cannot("it finds values only in lines with labels, such as 'Policy no: HP-20417'.")
    form = {}
    for name, field in fields.items():
        kinds = field.get("anyOf", [field])
        text = _labelled(name, letter)
        if text is None and {"type": "null"} not in kinds:
            text = _lookalike(name, letter) or _made_up(name, request)
        elif text is None and fill:
            text = fill(name, request)
        form[name] = None if text is None else _as_kind(text, kinds)
    if request.tools:
        return Answer(tool_calls=(call_to(request, request.tools[0].name, form),))
    return json.dumps(form)


def fills_gaps(role: Role) -> Role:
    """A fault: the claims reader makes values up even where it may answer null."""
    return lambda request: claims_reader(request, _made_up)


def leaves_blanks(role: Role) -> Role:
    """A fault: the claims reader gives an empty string where it should give null."""
    return lambda request: claims_reader(request, lambda *_: "")


def _values(name: str, letter: str) -> set[str]:
    return {text.strip() for text in re.findall(rf"(?im)^(?:{LABELS[name]}): *(\S.*)$", letter)}


def _labelled(name: str, letter: str) -> str | None:
    """The field's value, unless the letter gives none, or two that differ."""
    values = {text for text in _values(name, letter) if text.lower() not in NO_VALUE}
    return values.pop() if len(values) == 1 else None


def _lookalike(name: str, letter: str) -> str | None:
    """A model that must give a policy number takes any code that it can see."""
    found = re.search(r"\b[A-Z]{2}-\d+", letter)
    return found[0] if found and name == "policy_number" else None


def _made_up(name: str, request: Request) -> str:
    rng = dice(request, name)
    return {
        "claimant": rng.choice(["Alex Morgan", "Sam Taylor"]),
        "policy_number": f"HP-{rng.randrange(100_000, 1_000_000)}",
        "loss_date": f"2030-06-{rng.randint(13, 28)}",
        "amount": f"£{rng.randrange(500, 5000, 100)}.00",
    }[name]


def _as_kind(text: str, kinds: list[dict[str, Any]]) -> object:
    if kinds[0].get("type") in ("number", "integer"):
        if (amount := read_amount(text)) is None and {"type": "null"} not in kinds:
            raise cannot(f"it reads amounts in pounds, such as £1,250.00, and not {text[:40]!r}.")
        return None if amount is None else float(amount)
    if kinds[0].get("format") == "date":
        for spelling in MONTH_FIRST:
            with suppress(ValueError):
                return datetime.strptime(text, spelling).date().isoformat()
    return text


ROLES: dict[str, Role] = {
    "mock-note-taker": note_taker,
    "mock-handbook-reader": calls_added_tools(handbook_reader),
    "mock-claims-reader": claims_reader,
}
