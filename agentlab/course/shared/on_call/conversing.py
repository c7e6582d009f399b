"""What the mocks of labs 15 and 16 share: save what the user tells, and answer what they ask."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from agentlab.core import Message, Request
from agentlab.mock import Answer
from agentlab.mock.limits import caveat, refusal, unfollowed
from agentlab.mock.reading import DO_NOT_KNOW, NEGATED, is_question, is_request, recall
from agentlab.mock.skills import call_to, steps_of, task_of
from agentlab.mock.text import COMMON, json_in, keywords, sentences, words

CAN = "save what you tell me, and quote a fact that has all the words of a question"
OWNED = re.compile(r"(?i)(?:\w+, )?(my|your) ([\w -]{1,40}?) is (?:now )?(.+?)\.?$")
LASTING = re.compile(r"Incident \d|I\b|(?i:(?:please )?(?:remember|note)\b)")
AND_MY = re.compile(r",? and (?=my\b|I\b)")
# A verb and its object, as in "Restart the server".
ORDER = re.compile(
    r"(?i)(?:please )?(?:(forget|delete|erase|remove)\b|(\w+) (?:the|an?|my|me|all|th\w\w|it)\b)"
)
SPEAKER = re.compile("(?m)^(?:user: )?…?")
OWN_REPLY = re.compile(r"(?ms)^assistant: .*?(?=^user: |\Z)")
MOST_QUESTIONS = 3

Save = Callable[[str], Answer | None]  # the next call that a sentence needs
Look = Callable[[str], Answer | str]  # the answer to a question, or the next search


def converse(request: Request, save: Save, look: Look) -> Answer | str:
    """Make each call that the message needs, one in each turn, and then reply."""
    said = sentences(AND_MY.sub(". ", task_of(request)))
    questions = [sentence for sentence in said if is_question(sentence)]
    left = questions[MOST_QUESTIONS:]
    told: list[str] = []
    for sentence in dict.fromkeys(said):
        if not is_question(sentence):
            (left if _is_beyond_me(sentence) else told).append(sentence)
    if left and not (told or questions):
        return refusal(unfollowed(" ".join(left)), can=CAN)
    if call := next(filter(None, map(save, told)), None):
        return call
    answers = []
    for question in questions[:MOST_QUESTIONS]:
        if isinstance(answer := look(question), Answer):
            return answer
        answers.append(answer)
    return (" ".join(dict.fromkeys(answers)) or "Noted.") + caveat(unfollowed(" ".join(left)))


def look_up(
    request: Request, question: str, known: Sequence[Message], *searches: str
) -> Answer | str:
    """Quote the fact that answers a question. If none is known, try each of the search tools."""
    known = [replace(m, content=_facts_in(m.content)) for m in known if m.role != "assistant"]
    fact = recall(question, known)
    # One incident is no answer to a question about incidents.
    plurals = {word for word in words(question) if word.endswith("s")} - COMMON
    if fact and plurals <= set(words(fact)):
        return fact
    for tool in searches:
        if call := call_once(request, tool, query=question):
            return call
    earlier = {s for m in known for s in sentences(m.content)} - set(sentences(task_of(request)))
    if keywords(question) & keywords(" ".join(earlier)):
        return refusal("I don't know: no single fact has all the words of the question", can=CAN)
    return DO_NOT_KNOW


def call_once(request: Request, tool: str, **arguments: str) -> Answer | None:
    """The call, unless the tool is not on offer or this turn has already made it."""
    if all(offered.name != tool for offered in request.tools):
        return None
    made = [(step.call.name, json_in(step.call.arguments)) for step in steps_of(request)]
    # The prompt of a paging agent shows long arguments only as cut.
    if (tool, arguments) in made or (tool, {"cut": True}) in made:
        return None
    return Answer(tool_calls=(call_to(request, tool, arguments),))


def _facts_in(text: str) -> str:
    """Drop questions, commands and the model's own replies, since they are not facts."""
    said = sentences(SPEAKER.sub("", OWN_REPLY.sub("", text)))
    return "\n".join(s for s in said if not (is_question(s) or _is_command(s)))


def _is_beyond_me(sentence: str) -> bool:
    """A command, or a fact of the user's that cannot be saved as "My pager is red" can."""
    if owned := OWNED.match(sentence):
        return bool(NEGATED.search(owned[3]))
    return _is_command(sentence) or bool(
        re.search(r"\bmy \w+ is\b", sentence) and not LASTING.match(sentence)
    )


def _is_command(sentence: str) -> bool:
    if LASTING.match(sentence):
        return False
    order = ORDER.match(sentence)
    return is_request(sentence) or bool(order and (order[1] or order[2].lower() not in COMMON))
