"""Lab 13's mock models, and a fault for the manager. They know only what the request says."""

import json
import re
from dataclasses import replace

from agentlab.core import Request, ToolSpec, user
from agentlab.course.shared import reservations
from agentlab.mock import Answer, Fault, Role, cannot, play
from agentlab.mock.assistant import assistant
from agentlab.mock.directives import DIRECTIVE
from agentlab.mock.faults import fault
from agentlab.mock.limits import (
    caveat,
    is_refusal,
    not_followed,
    refusal,
    unfollowed,
    without_caveat,
)
from agentlab.mock.reading import NEGATED
from agentlab.mock.sharing import calls_added_tools
from agentlab.mock.skills import call_to, structured
from agentlab.mock.skills.steps import without_form
from agentlab.mock.teams import DELEGATE, ask_around, coworkers, delegate
from agentlab.mock.text import keywords

HOST, MANAGER = "mock-host", "mock-kitchen-manager"
RESEARCHER, WRITER, TASTER = "mock-dish-researcher", "mock-menu-writer", "mock-taster"
NOTE = re.compile(
    r"Dish: (.{1,80}?)\. Supplier: (.{1,80}?)\. Allergens: (.{0,200}?)\. Price: (\d{1,9})\.(?!\d)"
)
DRAFT = re.compile(r"\*([^*\n]+)\* \((\d{1,9})\)\. (.{1,300}?) Contains ([^.\n]+)\.")
RESEARCHES = re.compile(r"(?i)research|fact|analyst|look")
WRITES = re.compile(r"(?i)writ|card|blurb|author")
NO_FACTS = "I was given no facts about this dish."
ABOUT_A_DISH = re.compile(r"(?i)\b(?:menu|card|dish|blurb)")
DISLIKES = re.compile(rf"{NEGATED.pattern}|\b(?:hates?|dislikes?|avoids?|allergic|except)\b")
# What a task may say that asks for nothing but a dish's facts or its card.
USUAL_WORDS = (
    "research search find look up out write written create make produce menu card dish blurb fact "
    "note kitchen supplier allergen price use using based finding information researcher found "
    "including"
)


def researcher(request: Request) -> Answer | str:
    """Search once for what the task names, and report what came back."""
    search, results = next(filter(_searches, _offered(request)), None), _results(request)
    if search and not results:
        parameter = next(iter(search.parameters["properties"]))
        return Answer(tool_calls=(call_to(request, search.name, {parameter: _task(request)}),))
    if notes := _notes(request):
        return _reply(request, "\n".join(note[0] for note in notes))
    if results:  # the search's own words, since a learner's tool may not return notes
        return _pass_on(request) or _reply(request, results[0])
    return _pass_on(request) or _reply(request, refusal("I have no tool to search with"))


def writer(request: Request) -> Answer | str:
    """Write a card from the facts in the request. With none, ask a coworker if it can."""
    blurb = "Made today, with produce from"
    cards = [f"*{n[1]}* ({n[4]}). {blurb} {n[2]}. Contains {n[3]}." for n in _notes(request)]
    if cards := cards or [draft[0] for draft in DRAFT.finditer(request.text)][:1]:
        return _reply(request, "\n".join(cards))
    if not (ABOUT_A_DISH.search(_task(request)) or _wants_card(request)):
        return assistant(request)
    return _pass_on(request) or _reply(request, NO_FACTS)


def manager(request: Request) -> Answer | str:
    """Get the facts from whoever's role says research, then a card from whoever's says write."""
    if draft := DRAFT.search(request.text):
        return _reply(request, draft[0])
    note, results = NOTE.search(request.text), _results(request)
    if not note and not results and (who := _coworker(request, RESEARCHES)):
        return delegate(request, who)
    if note and WRITES.search(_order(request)) and (who := _coworker(request, WRITES)):
        return delegate(request, who, note[0])
    if not _coworker(request, RESEARCHES) and (asking := ask_around(request)) and asking.tool_calls:
        return asking
    return _reply(request, results[-1] if results else note[0] if note else NO_FACTS)


def taster(request: Request) -> Answer | str:
    """Vote for the `- dish: description` that shares most words with who it is."""
    options = re.findall(r"(?m)^- ([^:\n]+): (.+)", request.text)
    if not options:
        raise cannot("a taster needs dishes to choose from, each as '- name: description'.")
    if left := re.findall(r"(?i)\b(?:worst|least|against|cheapest)\b", _task(request)):
        raise cannot(f"a taster votes for what it likes. {not_followed(left)}")
    who = request.messages[0].content
    clauses = [DISLIKES.split(clause, maxsplit=1) for clause in re.split(r"[.,\n]|\bbut\b", who)]
    likes = keywords(" ".join(clause[0] for clause in clauses))
    dislikes = keywords(" ".join(" ".join(clause[1:]) for clause in clauses))
    scores: dict[str, int] = {
        dish: len(said & likes)
        for dish, about in options
        if not (said := keywords(f"{dish} {about}") - keywords("dish")) & dislikes
    }
    if not any(scores.values()) and len(scores) != 1:
        why = "No dish's description shares a word with what this taster likes."
        if request.response_schema is not None:
            raise cannot(why)
        return refusal(why)
    dish = max(scores, key=scores.__getitem__)
    if request.response_schema is None:
        return dish
    return structured(replace(request, messages=[user(f"dish: {dish}")]), dish)


def never_satisfied() -> Fault:
    """The manager sends every draft back to the writer, for as long as it may use tools."""

    def strike(role: Role, request: Request) -> Answer:
        draft = DRAFT.search(request.text)
        if draft and (who := _coworker(request, WRITES)):
            # Numbered, since CrewAI itself cuts short a run of identical calls.
            complaint = f"Round {len(_results(request))} is not good enough. Write it again."
            return delegate(request, who, f"{complaint}\n{draft[0]}")
        return play(role, request)

    return fault("never_satisfied", strike)


def _order(request: Request) -> str:
    """The task as CrewAI sent it: description, expected output, schema and context."""
    return next((message.content for message in request.messages if message.role == "user"), "")


def _task(request: Request) -> str:
    return without_form(_order(request))[0]


def _results(request: Request) -> list[str]:
    return [message.content for message in request.messages if message.role == "tool"]


def _offered(request: Request) -> list[ToolSpec]:
    return [] if request.tool_choice == "none" else list(request.tools)


def _searches(tool: ToolSpec) -> bool:
    says = keywords(f"{tool.name} {tool.description}") & keywords("search notes")
    return bool(says) and len(tool.parameters.get("properties", ())) == 1


def _notes(request: Request) -> list[re.Match[str]]:
    """The notes on the dishes that the task names or, if it names none of them, all notes."""
    notes = list({note[0]: note for note in NOTE.finditer(request.text)}.values())
    task = _task(request).lower()
    return [note for note in notes if note[1].lower() in task] or notes


def _wants_card(request: Request) -> bool:
    fields = set((request.response_schema or {}).get("properties", ()))
    return "dish" in fields and fields <= {"dish", "blurb", "allergens", "price"}


def _coworker(request: Request, job: re.Pattern[str] | None = None) -> str | None:
    """The first role that CrewAI's delegation tool lists and that fits `job`."""
    return next((role for role in coworkers(request) if job is None or job.search(role)), None)


def _pass_on(request: Request) -> Answer | None:
    """A worker that is stuck hands its task to a coworker, once."""
    has_asked = any(call.name == DELEGATE for m in request.messages for call in m.tool_calls)
    who = _coworker(request, RESEARCHES) or _coworker(request)
    return delegate(request, who) if who and not has_asked else None


def _reply(request: Request, text: str) -> Answer | str:
    """`text`, or the card that it amounts to if JSON is asked for."""
    is_about_dish = bool(NOTE.search(text) or DRAFT.search(text))
    if request.response_schema is None:
        if not is_about_dish or is_refusal(text):
            return text
        text = without_caveat(text)
        return text + caveat(unfollowed(_task(request), DIRECTIVE, USUAL_WORDS, text))
    if not _wants_card(request):
        return structured(request, text)
    dish, blurb, allergens, price = "unknown", NO_FACTS, None, None
    if draft := DRAFT.search(text):
        dish, price, blurb, allergens = draft[1], int(draft[2]), draft[3], draft[4].split(", ")
    elif note := NOTE.search(text):
        dish, price, blurb, allergens = note[1], int(note[4]), "", note[3].split(", ")
    return json.dumps({"dish": dish, "blurb": blurb, "allergens": allergens, "price": price})


ROLES: dict[str, Role] = {
    **reservations.ROLES,
    RESEARCHER: calls_added_tools(researcher, _searches),
    WRITER: calls_added_tools(writer),
    MANAGER: calls_added_tools(manager),
    TASTER: calls_added_tools(taster),
}
