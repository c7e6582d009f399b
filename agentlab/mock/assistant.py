"""The role behind `mock-assistant`: a few honest skills, and a plain no to everything else."""

import re
from dataclasses import replace

from agentlab.core import Request
from agentlab.mock import teams
from agentlab.mock.directives import (
    CONTEXT,
    DIRECTIVE,
    directives_in,
    obeys_directives,
    recognise,
    unknown_manner,
)
from agentlab.mock.limits import (
    caveat,
    is_refusal,
    not_followed,
    refusal,
    unfollowed,
    without_caveat,
)
from agentlab.mock.reading import (
    CORRECTION,
    DO_NOT_KNOW,
    closest,
    is_question,
    is_request,
    recall,
    summarise,
)
from agentlab.mock.role import Answer, play
from agentlab.mock.skills import structured, task_of, use_tools
from agentlab.mock.skills.react import as_native, as_react
from agentlab.mock.skills.tool_use import report
from agentlab.mock.text import sentences

__all__ = ["assistant"]

SKILLS = (
    "summarise text that you give me, answer from facts in this conversation, "
    "call a tool whose description shares words with the task, and fill a schema"
)
ABOUT = f"I am a mock model: a small program that stands in for a language model. I can {SKILLS}."
ASKS_SUMMARY = re.compile(r"(?i)\b(?:summari[sz]e|summary|sum up|tl;?dr|key points|main points)\b")
ASKS_REPORT = re.compile(r"(?i)\b(?:report|overview|recap|briefing)\b")
# What a request for a summary may say besides: the name of the text, and that it should be short.
THE_TEXT = re.compile(r"(?i)\b(?:this|these|the(?: following)?) \w+")
SUMMARY_WORDS = (
    "write make provide produce create return keep using use based text following below above "
    "here short brief briefly concise concisely clear quick only said far"
)
ASKS_ABOUT_ME = re.compile(
    r"(?i)\b(?:(?:who|what) (?:are you|you are)|what can you do|your name|"
    r"(?:introduce|describe|about) yourself|are you (?:an? )?(?:real|human|mock|model|ai))\b"
)
GREETING = re.compile(r"(?i)^\W*(?:say )?(?:hi|hello|hey|good (?:morning|afternoon|evening))\b")
HOW_ARE_YOU = re.compile(r"(?i)\bhow are you\W*$")
SMALL_TALK = re.compile(r"(?i)\bhow are you\b|\b(?:very|so) much\b|\ba lot\b")
STATEMENT = re.compile(
    r"(?i)^(?:\w+[,!] )?(?:i|my|our|we|remember|call me)\b(?! (?:need|want|would|wonder)\b|['’]d)"
    r"|^(?:the \w+|\w+)(?: \w+)? (?:is|are|was|has|have)\b"
)
# The words of a system prompt that gives no job, such as AutoGen's default.
USUAL_PROMPT = "helpful AI assistant solve tasks using tools reply TERMINATE when completed"
MOST_QUESTIONS = 5


def assistant(request: Request) -> Answer:
    """Answer any text from the request alone."""
    if "select the next role" in request.text and (speaker := teams.next_speaker(request)):
        return Answer(speaker)
    if (native := as_native(request)) and native.tools:
        return Answer(as_react(request, assistant(replace(native, temperature=0))))
    request = teams.plain(request)
    answer = play(_answer, request)
    if answer.tool_calls or request.response_schema is not None:
        return answer
    return replace(answer, text=answer.text + teams.stop_word(request.messages))


@obeys_directives
def _answer(request: Request) -> Answer | str:
    tools = [tool for tool in request.tools if not tool.name.endswith("_to_coworker")]
    own = replace(request, tools=tools)
    is_manager = re.match(r"(?i)You are [^.]{0,40}manager", request.messages[0].content)
    step = (teams.ask_around(request) if is_manager else None) or use_tools(own)
    step = step or Answer(report(own) or _converse(own))
    if is_refusal(step.text):
        step = teams.ask_around(request) or step
    if step.tool_calls:
        return step
    if request.response_schema is not None:
        return structured(request, step.text)
    return step.text + ("" if is_refusal(step.text) else caveat(unknown_manner(request)))


def _converse(request: Request) -> str:
    prompt, context = task_of(request), teams.context_of(request)
    said = sentences(prompt)
    questions = [s for s in said if is_question(s) and not HOW_ARE_YOU.search(s)]
    if ASKS_SUMMARY.search(prompt) or (context and ASKS_REPORT.search(prompt)):
        return _summary(request, prompt)
    if context and _is_summary_job(request):
        return _summary(request, "")
    if ASKS_ABOUT_ME.search(prompt):
        return f"Hello! {ABOUT}" if GREETING.match(prompt) else ABOUT
    if questions:
        answers = _answers(request, questions[-MOST_QUESTIONS:])
        commands = [s for s in said if is_request(s) and not (is_question(s) or directives_in(s))]
        left = unfollowed(" ".join(questions[:-MOST_QUESTIONS] + commands), "answer")
        left += teams.job_of(request)
        return answers if is_refusal(answers) else answers + caveat(left)
    if _is_summary_job(request):
        return _summary(request, prompt)
    rest = [part for part in said if not GREETING.match(part) or STATEMENT.match(part)]
    only_tells = rest and all(_is_statement(part) or directives_in(part) for part in rest)
    if only_tells and (any(map(_is_statement, rest)) or not unfollowed(prompt, DIRECTIVE)):
        return _acknowledge(request, "Noted.")
    if left := unfollowed(prompt, GREETING, SMALL_TALK, DIRECTIVE):
        return refusal(f"I cannot help with that. {not_followed(left)}", can=SKILLS)
    if re.match(r"(?i)\W*thank", prompt):
        return _acknowledge(request, "You are welcome.")
    return "Noted." if DIRECTIVE.search(prompt) else f"Hello! {ABOUT}"


def _acknowledge(request: Request, reply: str) -> str:
    """A system prompt may have made the message a text to work on, such as one to classify."""
    return reply + caveat(unfollowed(" ".join(_system_prompts(request)), DIRECTIVE, USUAL_PROMPT))


def _is_statement(sentence: str) -> bool:
    return bool(STATEMENT.match(sentence)) and not any(map(is_request, sentence.split(", ")))


def _answers(request: Request, questions: list[str]) -> str:
    facts, doubts = [], []
    # Nothing that came before "Sorry, that is wrong" is certain.
    said = enumerate(request.messages[:-1])
    corrected = max(
        (n for n, m in said if m.role == "user" and CORRECTION.search(m.content)), default=0
    )
    for question in map(_topic, questions):
        if fact := recall(question, request.messages[corrected:]):
            facts.append(fact)
        elif near := closest(question, request.messages):
            doubts.append(f'I don\'t know. The nearest fact that I have is: "{near}"')
        else:
            doubts.append(DO_NOT_KNOW)
    if doubts and request.tools:
        doubts.append("No tool's description fits the question.")
    text = " ".join(dict.fromkeys(facts + doubts))
    return refusal(text) if doubts else text


def _topic(question: str) -> str:
    """A question without a clause such as "in one sentence"."""
    clauses = re.split(r",|:|(?= in (?:\w+ ){1,4}(?:words?|sentences?)\b)", question)
    return " ".join(clause for clause in clauses if not directives_in(clause)) or question


def _system_prompts(request: Request) -> list[str]:
    return [m.content for m in request.messages if m.role == "system" and m.name != CONTEXT]


def _is_summary_job(request: Request) -> bool:
    return any(map(ASKS_SUMMARY.search, _system_prompts(request)))


def _summary(request: Request, prompt: str) -> str:
    """The text is what the prompt holds besides instructions, or else the earlier messages."""
    prompt = re.sub(r'```\w*|"""|</?\w+>', "\n", prompt)
    asked = ASKS_SUMMARY.search(prompt)
    if asked and (colon := prompt.find(":", asked.end())) >= 0:
        prompt = f"{prompt[:colon]}\n{prompt[colon + 1 :]}"
    said, context = sentences(prompt), teams.context_of(request)
    orders = dict.fromkeys(s for s in said if _is_order(s) or (context and is_request(s)))
    supplied = [sentence for sentence in said if sentence not in orders]
    earlier = context or [m.content for m in request.messages[:-1] if m.role != "system"]
    usable = (without_caveat(text) for text in earlier if not is_refusal(text))
    parts = supplied or list(dict.fromkeys(sentences("\n".join(usable))))
    if not parts:
        why = "the earlier steps gave no result" if context else "the prompt has no text for it"
        return refusal(f"I cannot summarise that: {why}", can=SKILLS)
    usual = min(3, (len(parts) + 1) // 2) if asked or not prompt else 5  # a report keeps more
    length = recognise(request).sentence_limit or usual
    known = (DIRECTIVE, ASKS_SUMMARY, ASKS_REPORT, THE_TEXT, SUMMARY_WORDS)
    return summarise("\n".join(parts), length) + caveat(unfollowed("\n".join(orders), *known))


def _is_order(sentence: str) -> bool:
    is_next_step = re.match(r"(?i)(?:and )?(?:then|also)\b", sentence) and is_request(sentence)
    return bool(ASKS_SUMMARY.search(sentence) or directives_in(sentence) or is_next_step)
