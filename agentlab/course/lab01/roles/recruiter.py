"""The role behind `mock-recruiter`: interview questions from a job, and a rubric from questions."""

import itertools
import json
import re

from agentlab.core import Request
from agentlab.mock import Answer
from agentlab.mock.assistant import assistant
from agentlab.mock.directives import DIRECTIVE, NEGATION, unknown_manner
from agentlab.mock.limits import caveat, refusal, unfollowed
from agentlab.mock.reading import NEGATED, is_request
from agentlab.mock.text import COUNT, count_of, sentences

QUESTIONS = (
    "What is the hardest problem that you have solved with {}?",
    "How would you teach {} to a new colleague?",
    "Which mistake with {} taught you the most?",
    "How do you check the quality of your work with {}?",
)
# What a strong answer to each kind of question does.
STRONG = {
    "problem": "names the problem, the options and the result",
    "teach": "starts simply and checks for understanding",
    "mistake": "owns the mistake and says what changed",
    "check": "gives a test that could really fail",
}
USUAL_COUNT, MOST_QUESTIONS = 4, 20
LISTS_SKILLS = re.compile(
    r"(?i)(?:\b(?:experienced?|knowledge|skills?|skilled|proficien\w+|familiar\w*|background) "
    r"(?:with|in|of)|^(?:skills|must have|must know):) +([^.;:?\"<`]+)"
)
EXAMPLE = re.compile(r"\{[^{}]*\}")
SUPPLIED_QUESTION = re.compile(
    r"\b(?:What|How|Which|Why|When|Where|Who|Can|Do|Have) [^?\n\"]{1,300}\?"
)
RUBRIC = re.compile(
    r"(?i)(?<!no )\b(?:rubrics?|score ?cards?|(?:scoring|marking|mark|grading|answer) "
    r"(?:guide|scheme|criteria|sheet|key))"
)
JUDGING = re.compile(
    r"(?i)\b(?:scor|grad|mark|rat(?:e|ing)|evaluat|assess|judg|criteri|(?:good|strong|weak) answer)"
)
ASKS_FOR_QUESTIONS = re.compile(
    r"(?i)\b(?:write|generate|create|make|give|produce|list|draft|come up with|need|want) "
    r"(?:(?!for\b|to\b|on\b|of\b|the(?:se)?\b|those\b|rubric|scor|criteri|guide)[\w-]+,? ){0,6}"
    r"questions\b"
)
COUNTS = (
    rf"\b({COUNT})\W{{0,2}} (?:(?!keys|fields|years|per\b|{COUNT})[\w'-]+,? ){{0,6}}"
    r"(?:questions?|objects?|items?|entries|elements|dict\w*)\b(?! (?:per|for each|each)\b)",
    rf"(?:\bnumber of \w+|\bcount|\bhow many|\blength|\bquestions|\bn)\b"
    rf"[^.\d\n]{{0,25}}?\b({COUNT})(?! keys| fields)",
    rf"\b(?:exactly|give me|need|want) ({COUNT})(?! keys| fields)",
)
# Two ways to say it: ask for the bare reply, or forbid something that might surround it.
NOTHING_ELSE = re.compile(
    r"(?i)\b(?:only|solely|exclusively|strict\w*|pure\w*|raw|bare|alone|nothing|plain json|"
    r"just (?:\w+ ){0,3}(?:json|list|array)|(?:entire|whole) (?:reply|response|answer|output)|"
    r"json\.loads|pars(?:e|ed|e?able)|machine[- ]readable|that(?:['’]s| is) (?:all|it)|"
    r"(?:start|begin)\w* (?:\w+ ){0,3}with(?= \W?\[)|"
    r"(?:no|not|don['’]?t|never|without|omit|skip|avoid|exclude|leave out) (?:[\w,]+ ){0,5}"
    r"(?:text|prose|words?|else|anything|other|markdown|format\w+|fenc\w+|code[- ]?blocks?|"
    r"backticks|wrap\w*|expla\w+|comment\w*|notes?|remarks?|preamble|intro\w*|chat\w*|talk\w*|"
    r"greetings?|pleasantries|manners|filler|fluff|extras?|additional|around|outside|before))\b"
)
# Orders that make the reply something other than a bare list.
ASKS_FOR_FENCE = re.compile(
    r"(?i)\b(?:wrap|put|enclose|reply|respond|return|output) (?:\w+ ){0,3}"
    r"(?:in|inside|within) (?:an? )?(?:[\w`]+ ){0,2}(?:code[- ]?block|fence)"
)
ASKS_FOR_WRAPPER = re.compile(
    r"""(?i)["'`]questions["'`](?:\s*:\s*\[| key| field)|\b(?:key|field) ["'`]questions\b"""
)
SKILL_KEYS = ("skill", "topic", "competency", "area")
LISTED_KEYS = re.compile(r"""["'`]\w+["'`](?:(?:,? and |, ?)["'`]\w+["'`]){1,9}""")
CAN = "write stock questions about the skills that a job lists, and a 0-2 rubric for questions"
# What a request may say that asks for nothing but those.
USUAL_WORDS = (
    "write generate create make produce list draft come up interview question job role candidate "
    "description following below above based exactly total one per each skill assess evaluate "
    "now scoring answer cover all good relevant array object dict key field item text valid format"
)


def recruiter(request: Request) -> Answer:
    prompt = "\n".join(m.content for m in request.messages if m.role in ("system", "user"))
    skills = _skills(prompt)
    supplied = list(dict.fromkeys(SUPPLIED_QUESTION.findall(prompt)))
    mentions_rubric = RUBRIC.search(prompt) or (supplied and JUDGING.search(prompt))
    # "Write 3 questions to assess the candidate, like this one" asks for no rubric.
    if mentions_rubric and not (skills and ASKS_FOR_QUESTIONS.search(prompt)):
        return _rubric(supplied, _left(SUPPLIED_QUESTION.sub("\n", prompt), RUBRIC, request))
    if not re.search(r"(?i)\bquestions?\b", prompt):
        return assistant(request)
    if not skills:
        return Answer(
            "I see no job description that names skills, as in “experience with X and Y”.",
            directives=("task: questions",),
        )
    return _questions(prompt, skills, _left(prompt, ASKS_FOR_QUESTIONS, request))


def _left(prompt: str, asks: re.Pattern[str], request: Request) -> list[str]:
    """What the prompt's orders want beyond the usual: "hard", "in French", "not about SQL"."""
    orders = [
        part
        for part in sentences(prompt.replace(":", "\n"))
        if asks.search(part) or is_request(part) or re.match(r"(?i)(?:do not|don't) ask", part)
    ]
    known = (LISTS_SKILLS, RUBRIC, NOTHING_ELSE, DIRECTIVE, re.compile(COUNT), USUAL_WORDS)
    counts = re.findall(
        r"(?i)\b\d{1,3}[- ]point|\bout of \d+|\b\d ?(?:-|to) ?\d+", " ".join(orders)
    )
    return unfollowed("\n".join(orders), *known) + counts + unknown_manner(request)


def _skills(prompt: str) -> list[str]:
    """The longest list of skills comes first, ahead of any stray phrase in the instructions."""
    lists = [
        [skill.strip(" '") for skill in re.split(r",? (?:and|or) |, ", found[1])]
        for sentence in sentences(EXAMPLE.sub(" ", prompt))
        for found in LISTS_SKILLS.finditer(sentence)
        if not NEGATED.search(sentence[max(0, found.start() - 20) : found.start()])
    ]
    skills = itertools.chain(*sorted(lists, key=len, reverse=True))
    return list(dict.fromkeys(skill for skill in skills if 0 < len(skill.split()) <= 3))


def _count(prompt: str) -> int | None:
    found = [number for pattern in COUNTS for number in re.findall(pattern, prompt, re.IGNORECASE)]
    found.sort(key=lambda number: not number.isdigit())  # "one question" is often just a phrase
    return count_of(found[0]) if found else None


def _keys(prompt: str) -> list[str]:
    """The keys that the prompt names, in quotes, as labels, or in a sentence about the shape."""
    shape = " ".join(
        re.findall(r"(?i)\b(?:keys?|fields?|propert|attributes?|objects?|dict|each|json).*", prompt)
    )
    keys = []
    for key in (*SKILL_KEYS, "question"):
        marked = re.search(
            rf"(?im)[\"'`“‘]({key})[\"'`”’]|(?:^[^\w\n]*|[{{,] *)({key}) *[:(]", prompt
        )
        if marked and marked[1]:
            keys.append(marked[1])
        elif marked or (key in ("skill", "question") and re.search(rf"(?i)\b{key}\b", shape)):
            keys.append(key)
    return keys


def _orders(pattern: re.Pattern[str], prompt: str) -> bool:
    """Whether a sentence has the pattern, and does not negate it."""
    found = filter(None, map(pattern.search, sentences(prompt.lower().replace("’", "'"))))
    return any(not NEGATION.search(match.string[: match.end()]) for match in found)


def _questions(prompt: str, skills: list[str], left: list[str]) -> Answer:
    count, keys = _count(prompt), _keys(prompt)
    if (count or 0) > (most := min(MOST_QUESTIONS, len(skills) * len(QUESTIONS))):
        return Answer(refusal(f"I have only {most} questions for these skills, not {count}", CAN))
    listed = [
        re.findall(r"\w+(?=[\"'`])", found)
        for found in LISTED_KEYS.findall(EXAMPLE.sub("", prompt))
    ]
    listed += [re.findall(r"""(\w+)["']\s*:(?=\s*["'<.\d])""", e) for e in EXAMPLE.findall(prompt)]
    if unknown := [
        key for names in listed if "question" in names for key in names if key not in keys
    ]:
        return Answer(refusal(unknown, CAN))
    recognised = ["task: questions", *([f"count: {count}"] if count else [])]
    pairs = [
        (skill, QUESTIONS[(n % len(skills) + n // len(skills)) % len(QUESTIONS)].format(skill))
        for n, skill in zip(range(count or USUAL_COUNT), itertools.cycle(skills))
    ]
    if not re.search(r"(?i)json|\[\s*\{", prompt):
        body = "\n".join(f"{n}. {question}" for n, (_, question) in enumerate(pairs, 1))
    else:
        recognised += ["format: json", *([f"keys: {', '.join(keys)}"] if keys else [])]
        items = [
            {key: skill if key.lower() in SKILL_KEYS else question for key in keys} or question
            for skill, question in pairs
        ]
        body = "[\n" + ",\n".join(f"  {json.dumps(i, ensure_ascii=False)}" for i in items) + "\n]"
        if _orders(ASKS_FOR_WRAPPER, prompt):
            recognised.append("an object around the list")
            body = f'{{"questions": {body}}}'
    if _orders(ASKS_FOR_FENCE, prompt):
        recognised.append("a code block")
    elif NOTHING_ELSE.search(prompt):
        # "Hard questions" is a matter of taste. "In French" and "not about SQL" are not.
        asked = re.findall(r"\b(?:in|about|on) ([A-Z]\w+)\b(?! list| dict)", prompt)
        if unmet := [word for word in asked if word in left]:
            return Answer(refusal(unmet, CAN))
        # A note would spoil a bare reply, so only the directives can say what was left out.
        ignored = [f"not followed: {' '.join(left[:6])}"] if left else []
        return Answer(body, directives=(*recognised, "nothing else", *ignored))
    body = f"```json\n{body}\n```" if "format: json" in recognised else body
    text = f"Certainly! Here you are:\n\n{body}\n\nGood luck!{caveat(left)}"
    return Answer(text, directives=tuple(recognised))


def _rubric(questions: list[str], left: list[str]) -> Answer:
    if not questions:
        text = "A rubric for which questions? I see none in this request."
        return Answer(text, directives=("task: rubric",))
    entries = []
    for question in questions:
        strong = next((STRONG[cue] for cue in STRONG if cue in question), "gives a real example")
        entries.append(f"{question}\n  2 points: {strong}. 1: does so in part. 0: stays general.")
    text = "\n".join(entries) + caveat(left)
    return Answer(text, directives=("task: rubric", f"{len(questions)} questions"))
