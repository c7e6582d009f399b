"""The mock that pages its memory. It knows what is in its prompt, and nothing else."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial

from agentlab.core import Request, ToolSpec
from agentlab.course.shared.on_call.conversing import LASTING, OWNED, call_once, converse, look_up
from agentlab.mock import Answer, Role
from agentlab.mock.assistant import ASKS_SUMMARY
from agentlab.mock.directives import DIRECTIVE, obeys_directives, recognise
from agentlab.mock.limits import CAVEAT, REAL_MODEL, caveat, refusal, unfollowed
from agentlab.mock.reading import DO_NOT_KNOW, is_question, summarise
from agentlab.mock.role import play
from agentlab.mock.sharing import calls_added_tools
from agentlab.mock.skills import steps_of, task_of
from agentlab.mock.text import keywords, sentences

WANTS_FACTS = re.compile(
    r"(?i)\b(?:facts?|factual|names?|decisions?|details?|specifics|important|"
    r"(?:key|essential|crucial) (?:information|points))\b"
)
# Each of these reverses the meaning: "omit facts" refuses them, and "do not omit facts" wants them.
REVERSES = re.compile(
    r"\b(?:no|not|never|without|avoid|leav\w+ out|left out|lose|losing|los[st]|"
    r"(?:omit|drop|ignor|exclud|skip|remov|forg[eo]t|discard|miss|sacrific)\w*)\b|n['’]t\b"
)
CLAUSE_START = re.compile(
    r"[.;:!?\n(]|\b(?:but|except|just|only|than|exceed\w*)\b|(?<!not )(?<!n't )(?<!never )"
    r"(?<!without )\b(?:keep|preserv|retain|includ|focus|list|mention|captur|cover|maintain)\w*"
)
ASKS_RECAP = re.compile(r"(?i)\b(?:condense|compress|shorten|recap)\b")
SUMMARISING = (
    "write keep preserve include mention retain all any every only key short concise text message "
    "conversation history old earlier previous following so far number"
)
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
LONG_PROMPT = 4_000


def paging_agent(request: Request) -> Answer | str:
    """Summarise, answer or save, searching first if it has the tools."""
    instruction = _instruction(request)
    asks_summary = ASKS_SUMMARY.search(instruction) or ASKS_RECAP.search(instruction)
    if asks_summary and "<human>" not in instruction:
        summary = play(_summary, request)
        told = instruction if request.messages[0].role == "system" else ""
        left = unfollowed(told, ASKS_SUMMARY, ASKS_RECAP, WANTS_FACTS, DIRECTIVE, SUMMARISING)
        return replace(summary, text=summary.text + caveat(left))
    answer = converse(request, partial(_save, request), partial(_answer, request))
    steps = steps_of(request)
    if answer == "Noted." and steps and steps[-1].failed:
        return f"I could not save that. {steps[-1].result}"
    return answer


def is_memory_tool(tool: ToolSpec) -> bool:
    return "memory" in tool.name or tool.name == "conversation_search"


def _instruction(request: Request) -> str:
    first = request.messages[0]
    return first.content if first.role == "system" else first.content.partition("\n")[0]


def word_limit(request: Request) -> int | None:
    """The length that a summary may have, as in "at most 80 words" or "an 80-word recap"."""
    sized = re.search(r"\b(\d{1,4})-word\b", _instruction(request))
    return recognise(request).word_limit or (int(sized[1]) if sized else None)


def _wants_facts(instruction: str) -> bool:
    for clause in CLAUSE_START.split(DIRECTIVE.sub(".", instruction.lower())):
        if found := WANTS_FACTS.search(clause):
            before = clause[: found.start()].rpartition(",")[2]
            # In "so that no fact is lost", the second reversal comes afterwards.
            scope = clause if re.search(r"\bno\b", before) else before
            if len(REVERSES.findall(scope)) % 2 == 0:
                return True
    return False


@obeys_directives
def _summary(request: Request) -> str:
    """The commonest sentences; or, if it is asked for facts, the ones that stand out."""
    # The model's own refusals are not worth remembering.
    lines = task_of(request).splitlines()
    text = "\n".join(line for line in lines if not (REAL_MODEL in line or CAVEAT.strip() in line))
    if not _wants_facts(_instruction(request)):
        return summarise(text, 2)
    topics = {
        part: {word for word in keywords(part) if word.isalpha()}
        for part in sentences(text)
        if not is_question(part) and "({" not in part and part != DO_NOT_KNOW
    }
    uses = Counter(word for topic in topics.values() for word in topic)
    rare = [part for part, topic in topics.items() if sum(uses[w] <= 2 for w in topic) >= 3]
    kept: list[str] = []
    budget = word_limit(request) or 1_000
    for part in reversed(rare):  # when they cannot all stay, the newest do
        if len(part.split()) <= budget:
            kept.insert(0, part)
            budget -= len(part.split())
    return " ".join(kept) or "Nothing of note."


def _answer(request: Request, question: str) -> Answer | str:
    if not (key := re.search(UUID, question)):
        searches = ("archival_memory_search", "conversation_search")
        return look_up(request, question, request.messages, *searches)
    if left := unfollowed(question.replace(key[0], "", 1), "last final value reached key"):
        return refusal(left, can="find the last value that is reached from one key")
    return _follow(request, key[0])


def _follow(request: Request, key: str) -> Answer | str:
    """Follow `key -> value` as far as the prompt shows, then search for the last value."""
    pairs = dict(re.findall(f"({UUID}) -> ({UUID})", request.text))
    value = key
    while value in pairs:
        value = pairs.pop(value)
    search = call_once(request, "archival_memory_search", query=value)
    return search or (DO_NOT_KNOW if value == key else value)


def _save(request: Request, sentence: str) -> Answer | None:
    about = OWNED.match(sentence)
    if not about or about[1].lower() != "my":
        is_lasting = LASTING.match(sentence)
        return (
            call_once(request, "archival_memory_insert", content=sentence) if is_lasting else None
        )
    opening = f"The user's {about[2]} is "
    fact = f"{opening}{about[3]}."
    human = request.messages[0].content.partition("<human>")[2].partition("</human>")[0]
    old = next((line for line in human.splitlines() if line.startswith(opening)), None)
    if old == fact:
        return None
    if old is None:
        step = call_once(request, "core_memory_append", label="human", content=fact)
    else:
        step = call_once(request, "core_memory_replace", label="human", old=old, new=fact)
    if any(s.failed and "archival_memory" in s.result for s in steps_of(request)):
        return step or call_once(request, "archival_memory_insert", content=fact)
    return step


def loses_the_middle(role: Role) -> Role:
    """A fault: in a long prompt, the model overlooks the middle half of the messages."""

    def inattentive(request: Request) -> Answer:
        if request.tokens > LONG_PROMPT and (quarter := len(request.messages) // 4):
            ends = (*request.messages[:quarter], *request.messages[-quarter:])
            request = replace(request, messages=ends)
        return play(role, request)

    return inattentive


ROLES: dict[str, Role] = {"mock-paging-agent": calls_added_tools(paging_agent, is_memory_tool)}
