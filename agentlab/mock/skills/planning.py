"""Which calls a task asks for, and which of its words those calls leave out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agentlab.core import ToolSpec
from agentlab.mock.directives import DIRECTIVE
from agentlab.mock.limits import NEGATIONS, decisive, unfollowed
from agentlab.mock.reading import COMMANDS, is_request
from agentlab.mock.skills.choosing import (
    ACTIONS,
    action_of,
    fitting_tool,
    is_handoff,
    parameters_of,
    spelled_out,
    topics,
    vocabulary,
)
from agentlab.mock.skills.filling import Filled, fill
from agentlab.mock.skills.mentions import Mention, mentions_in, spellings
from agentlab.mock.text import keywords, words

CLAUSE_END = re.compile(
    r"(?i)(?<=[.?!;])(?<!\b[A-Z]\.)\s+|\n|,? (?:and then|then|and also)\b"
    rf"|,? and (?=(?:wh\w+|how|the|is|do|can|{COMMANDS})\b)"
)
# Ways of asking that add nothing, since a tool's result is quoted whole.
ASKING = (
    "how many much where when who which now right today currently current latest find look up "
    "out check fetch retrieve report research use using call tool help work calculate compute "
    "answer reply result question information some any under go saying"
)
WHETHER = re.compile(r"(?i)\b(?:me|check|know|see|out) (?:if|whether)\b")
JOINS = re.compile(r", |,? and (?:in |for )?")
AUTHORS = keywords("author artist person name user query day date time deadline")
BACKWARDS = re.compile(r"\d (from|into) \d")  # "subtract 3 from 10" gives its values in reverse
MOST_CLAUSES, LONGEST_TASK = 30, 20_000

Call = tuple[ToolSpec, Filled]


@dataclass(frozen=True)
class Plan:
    calls: tuple[Call, ...]
    left: tuple[str, ...]  # the task's words that no call accounts for
    is_safe: bool  # False if those words could make a call the wrong one


def plan(task: str, tools: Sequence[ToolSpec], background: Sequence[str] = ()) -> Plan:
    """The calls in the task's order. Values come from the task, and then from `background`."""
    parts, others = _parts(task[:LONGEST_TASK], tools)
    calls: list[Call] = []
    left: list[str] = []
    is_safe = True
    for tool, text in parts:
        if is_handoff(tool):  # the next agent is sent the whole conversation
            return Plan(((tool, fill(tool.parameters, task)),), (), is_safe=True)
        own = _calls(tool, text, tools, [task, *background] if len(parts) > 1 else background)
        missed = left_out(text, own)
        is_safe = is_safe and not (missed and _could_mislead(missed, text, tool))
        calls += [call for call in own if call not in calls]
        left += missed
    left += unfollowed(" ".join([*others, task[LONGEST_TASK:]]), DIRECTIVE, ASKING)
    # An action cannot be taken back, and a sum has no partly right answer.
    is_exact = any(action_of(tool) or "calculat" in vocabulary(tool) for tool, _ in calls)
    return Plan(tuple(calls), tuple(dict.fromkeys(left)), is_safe and not (left and is_exact))


def clauses(task: str) -> list[str]:
    found = CLAUSE_END.split(task, maxsplit=MOST_CLAUSES)
    return [clause.strip() for clause in found if clause.strip()]


def left_out(text: str, calls: Sequence[Call]) -> list[str]:
    """The words of a text that are neither about these tools nor among the calls' values."""
    values = [value for _, filled in calls for value in _values(filled.value)]
    unused = [str(value).lower() for value in values]
    reversed_order = BACKWARDS.findall(text) if not any(isinstance(v, str) for v in values) else []
    reversed_order += [phrase for tool, _ in calls for phrase in _wrong_way(text, tool)]
    text = spelled_out(text)
    for mention in mentions_in(text):
        if said := spellings(mention) & set(unused):
            unused.remove(min(said))
            end = mention.start + len(mention.text)
            text = f"{text[: mention.start]}{' ' * len(mention.text)}{text[end:]}"
    known = [spelled_out(value) for value in values if isinstance(value, str)]
    known += ["% by" for value in known if "divide" in value or "multiply" in value]
    known += [" ".join(NEGATIONS) for value in values if value is False]
    about = [word for tool, _ in calls for word in words(_all_about(tool)) if word.isalpha()]
    meant = topics(" ".join(about + known)) - ACTIONS
    meant = meant.union(*(action_of(tool) for tool, _ in calls))
    known += [word for word in about if word not in NEGATIONS]
    left = unfollowed(text, DIRECTIVE, WHETHER, ASKING, " ".join(known))
    return [word for word in left if not topics(word) & meant] + reversed_order


def _parts(task: str, tools: Sequence[ToolSpec]) -> tuple[list[tuple[ToolSpec, str]], list[str]]:
    """Each tool with the text that is about it, and the requests that no tool fits."""
    parts: list[tuple[ToolSpec, str]] = []
    others, lead_in = [], ""
    for clause in clauses(task):
        tool = fitting_tool(clause, tools)
        if tool and not (parts and _adds_to(parts[-1], tool, clause)):
            parts.append((tool, f"{lead_in}{clause}"))
            lead_in = ""
        elif not tool and is_request(clause):
            others.append(clause)
        elif parts:
            parts[-1] = (parts[-1][0], f"{parts[-1][1]}\n{clause}")
        else:
            lead_in += f"{clause}\n"
    if len(parts) == 1 and not others:
        return [(parts[0][0], task)], []
    return parts, others if parts else [task]


def _adds_to(part: tuple[ToolSpec, str], tool: ToolSpec, clause: str) -> bool:
    """Whether a clause says more about the call before it, and asks for no new one."""
    earlier, text = part
    if tool is not earlier:
        return not (topics(clause) - vocabulary(earlier)) & vocabulary(tool)
    return any(fill(tool.parameters, said).missing for said in (text, clause))


def _calls(
    tool: ToolSpec, text: str, tools: Sequence[ToolSpec], background: Sequence[str]
) -> list[Call]:
    """One call, or more for "in Oslo and Rome" and for "the weather and the time in Oslo"."""
    first = (tool, _filled(tool, text, background))
    if not (left := left_out(text, [first])):
        return [first]
    for series in _series(mentions_in(text), text):
        before, after = text[: series[0].start], text[series[-1].start + len(series[-1].text) :]
        texts = [f"{before}{mention.text}{after}" for mention in series]
        each = [(tool, _filled(tool, one, background)) for one in texts]
        if not any(f.missing for _, f in each) and len(left_out(text, each)) < len(left):
            return each
    second = fitting_tool(" ".join(left), [other for other in tools if other is not tool])
    if second and " and " in text and not re.search(r"\d", text):
        return [first, (second, _filled(second, text, background))]
    return [first]


def _series(mentions: Sequence[Mention], text: str) -> Iterator[list[Mention]]:
    """Values of one kind that are listed as "A, B and C"."""
    run: list[Mention] = []
    for mention in mentions[:MOST_CLAUSES]:
        gap = text[run[-1].start + len(run[-1].text) : mention.start] if run else ""
        run = [*run, mention] if JOINS.fullmatch(gap) and mention.kind == run[0].kind else [mention]
        if len(run) > 1 and "and" in gap:
            yield run


def _filled(tool: ToolSpec, text: str, background: Sequence[str]) -> Filled:
    """Words that nothing else explains can be the one name that is needed: "a wine for trout"."""
    alone, verb = fill(tool.parameters, text), text.lstrip().partition(" ")[0]
    is_verb = topics(verb) & vocabulary(tool) or verb.lower() in ASKING.split()
    names = (v for v in _values(alone.value) if isinstance(v, str) and v.istitle())
    if is_verb and any(name.startswith(verb) for name in names):  # its capital is not a name's
        text = text.replace(verb, verb.lower(), 1)
        alone = fill(tool.parameters, text)
    filled = fill(tool.parameters, text, background)
    given = alone.value if isinstance(alone.value, dict) else {}
    unsure = [
        name
        for name, field in parameters_of(tool).items()
        if field.get("type") == "string"
        and "enum" not in field
        and (name in alone.missing or re.fullmatch("[a-z]+", str(given.get(name, ""))))
    ]
    if len(unsure) == 1:
        rest = Filled({name: v for name, v in given.items() if name != unsure[0]}, ())
        left = left_out(text, [(tool, rest)])[:MOST_CLAUSES]
        word = "|".join(w for w in left if w.isalpha() and not decisive([w])) or "(?!)"
        lead = "|".join(["of|for|about|with|in|on|to", *words(f"{tool.name} {unsure[0]}")])
        run = rf"(?i)\b(?:{lead}) (?:the |an? )?((?:{word})(?: (?:{word})){{0,3}})(?![\w@])"
        if found := re.search(run, text):
            missing = tuple(name for name in filled.missing if name != unsure[0])
            return Filled(filled.value | {unsure[0]: found[1]}, missing)
    return filled


def _could_mislead(left: Sequence[str], text: str, tool: ToolSpec) -> bool:
    """Whether what was left out is a condition, a value, a unit, or the task's real subject."""
    values = {
        word
        for mention in mentions_in(text)
        if not re.search(r"(?:^|[,.?!\n] ?)$", text[max(0, mention.start - 2) : mention.start])
        for word in mention.text.split()  # not a sentence's first word, or "Paris, France"
    }
    units = set(re.findall(r"\d ?([^\W\d]+)", text))
    if (
        decisive(left)
        or _wrong_way(text, tool)
        or (values | units) & set(left)
        or topics(" ".join(left)) & ACTIONS
    ):
        return True
    shared = topics(text) & vocabulary(tool)
    return not shared & topics(tool.name) and len(shared) <= len(keywords(" ".join(left)))


def _wrong_way(text: str, tool: ToolSpec) -> list[str]:
    """ "to Celsius" for a tool that goes from Celsius, or "by Shelley" for one with no author."""
    if not keywords(_all_about(tool)) & AUTHORS and (by := re.search(r"\bby [A-Z]\w+", text)):
        return [by[0]]
    ways = re.findall(r"\b(\w+) to (?=(\w+))", " ".join(words(f"{tool.name} {tool.description}")))
    said = keywords(text)
    return [
        found[0]
        for found in re.finditer(r"(?i)\b(?:(to|into)|in) (\w+)\b(?! to\b| into\b)", text)
        for source, target in ways
        if keywords(found[2]) & keywords(source) and (found[1] or keywords(target) & said)
    ]


def _all_about(tool: ToolSpec) -> str:
    fields = (f"{name} {f.get('description', '')}" for name, f in parameters_of(tool).items())
    return " ".join([tool.name, tool.description, *fields])


def _values(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    elif value is not None:
        yield value
