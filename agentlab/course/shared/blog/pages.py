"""The newsroom's plain-text forms, and how to read them.

A fact is a line that starts with "- ", a colleague is "@name: what they do", and a post is a
message that starts with "# Title".
"""

import re
from collections.abc import Iterable, Mapping

from agentlab.mock.limits import is_refusal, unfollowed
from agentlab.mock.text import keywords, sentences

HEARSAY = re.compile(r"(?i)\b(?:some say|people say|reportedly|rumou?r has it)\b")
REPORT_ON = "Report whether you used this new note: "
# Words of a question that a fact which answers it need not repeat.
ASKING = "how when where which who much many if need avoid happen find come ready first best"
HOW_MUCH = re.compile(r"(?i)\bhow \w+(?= (?:is|are)\b)")  # "how hot is" asks for a figure


def bullets(facts: Iterable[str]) -> str:
    return "\n".join(f"- {fact}" for fact in facts)


def roster(jobs: Mapping[str, str]) -> str:
    return "\n".join(f"@{name}: {job}" for name, job in jobs.items())


def assignment(topic: str, questions: Iterable[str]) -> str:
    return "\n".join([f"Topic: {topic}", *(f"Question: {question}" for question in questions)])


def facts_in(text: str) -> list[str]:
    return re.findall(r"(?m)^- (.+)$", text)


def roster_in(text: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^@([\w-]+): (.+)$", text))


def topic_in(text: str) -> str:
    return next(iter(re.findall(r"(?im)^topic: *(.+)$", text)), "")


def questions_in(text: str) -> list[str]:
    return re.findall(r"(?m)^(?:[\w ]{1,40}: {0,9})?(.+\?) *$", text)


def is_post(text: str) -> bool:
    return text.startswith("# ")


def body_of(post: str) -> list[str]:
    lines = post.splitlines()[is_post(post) :]
    return sentences("\n".join(line for line in lines if not is_refusal(line)))


def answers_to(question: str, facts: Iterable[str], topic: str = "") -> list[str]:
    """The facts that share a word with the question. The topic's own words are too common."""
    wanted = keywords(question) - keywords(topic)
    return [fact for fact in facts if wanted & keywords(fact)]


def left_open(question: str, facts: Iterable[str], topic: str = "") -> list[str]:
    """The words of a question that the closest fact lacks. Empty if a fact has them all."""
    asked = unfollowed(question, HOW_MUCH, ASKING, topic)
    lacking = (unfollowed(" ".join(asked), fact) for fact in answers_to(question, facts, topic))
    return min(lacking, key=len, default=asked or [question])


def problems_of(post: str, task: str) -> list[str]:
    """What a post leaves unanswered, and the hearsay in it."""
    body = body_of(post)
    sound = [sentence for sentence in body if not HEARSAY.search(sentence)]
    missing = [q for q in questions_in(task) if left_open(q, sound, topic_in(task))]
    return [
        *([] if is_post(post) else ["It has no title."]),
        *(f"Not answered: {question}" for question in missing),
        *(f"Remove the hearsay: {sentence}" for sentence in body if sentence not in sound),
    ]
