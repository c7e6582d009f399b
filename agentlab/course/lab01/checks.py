"""Lab 01's checks."""

import json
from dataclasses import replace
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Reply, Request, user
from agentlab.course.lab01.parts.adverts import Grade, Polished
from agentlab.course.lab01.roles import ROLES
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Answer, Role, play

SKILLS = ["Go", "Kafka", "Terraform", "Rust", "Redis", "Figma", "Spark", "Kotlin", "bookkeeping"]
TITLES = ["platform engineer", "product analyst", "support lead", "test engineer"]


def some_job(case: Case) -> tuple[str, int]:
    *skills, last = case.rng.sample(SKILLS, 6)
    title = case.rng.choice(TITLES)
    job = f"We need a {title}. You have experience with {', '.join(skills)} and {last}."
    count = [2, 5, case.rng.choice([3, 6])][case.number]
    case.given(f"job={job!r}, count={count}")
    return job, count


def understood(reply: Reply) -> str:
    return f"In your prompt the mock recognised: {'; '.join(reply.directives) or 'nothing'}."


prompt = Exercise("questions_prompt")


def try_prompt(answer: Any, case: Case) -> tuple[str, int, Reply]:
    job, count = some_job(case)
    text = case.call(answer, job, count)
    case.expect_type(text, str, "The prompt")
    return (
        job,
        count,
        mock_in(case, ROLES, case.rng.randrange(10**6)).model("mock-recruiter").chat([user(text)]),
    )


def questions_in(reply: Reply) -> list[str]:
    return [line for line in reply.text.splitlines() if "?" in line]


@prompt.criterion
def is_about_the_job(answer: Any, case: Case) -> None:
    """Gets interview questions about the job that it is given."""
    job, _, reply = try_prompt(answer, case)
    skills = [skill for skill in SKILLS if skill in job]
    asked = questions_in(reply)
    if not (asked and all(any(skill in line for skill in skills) for line in asked)):
        advice = f"Ask for questions, and put `job` in the prompt. {understood(reply)}"
        case.fail(advice, f"questions about {', '.join(skills)}", reply.text)


@prompt.criterion
def gets_the_count(answer: Any, case: Case) -> None:
    """Gets exactly `count` of them."""
    _, count, reply = try_prompt(answer, case)
    message = f"The number of questions is off. {understood(reply)}"
    case.expect(len(questions_in(reply)), count, message)


def parsed(case: Case, reply: Reply) -> Any:
    try:
        return json.loads(reply.text)
    except ValueError:
        advice = f"`json.loads` fails. Ask for JSON and nothing else. {understood(reply)}"
        case.fail(advice, "JSON from the first character to the last", reply.text)


@prompt.criterion
def is_only_json(answer: Any, case: Case) -> None:
    """Gets JSON with nothing around it."""
    parsed(case, try_prompt(answer, case)[2])


@prompt.criterion
def has_both_keys(answer: Any, case: Case) -> None:
    """Gets the keys `skill` and `question` in each item."""
    _, _, reply = try_prompt(answer, case)
    item = next((line for line in reply.text.splitlines() if line.startswith("  {")), "{}")
    keys = sorted(json.loads(item.rstrip(",")))
    case.expect(
        keys, ["question", "skill"], f"Ask for JSON, and name the keys. {understood(reply)}"
    )


chain = Exercise("interview_kit")


def good_prompt(job: str, count: int) -> str:
    return f'Write {count} interview questions. Only JSON, with keys "skill" and "question".\n{job}'


def run_chain(answer: Any, case: Case) -> tuple[Any, Any, list[Reply]]:
    job, count = some_job(case)
    mock = mock_in(case, ROLES, case.rng.randrange(10**6))
    kit = case.call(answer, mock.model("mock-recruiter"), job, count, good_prompt)
    sent = [call.request.messages[-1].content for call in mock.calls]
    case.expect(sent[:1], [good_prompt(job, count)], "First send `make_prompt(job, count)`.")
    case.expect_type(kit, tuple)
    case.expect(len(kit), 2, "Return two things: the questions and the rubric.")
    return kit[0], kit[1], [call.reply for call in mock.calls if call.reply]


@chain.criterion
def returns_questions(answer: Any, case: Case) -> None:
    """Returns the questions from the first call, parsed."""
    questions, _, replies = run_chain(answer, case)
    case.expect(questions, json.loads(replies[0].text), "The questions should be the parsed reply.")


@chain.criterion
def rubric_fits(answer: Any, case: Case) -> None:
    """Gets, in one more call, a rubric that covers every question."""
    _, rubric, replies = run_chain(answer, case)
    case.expect(len(replies), 2, "The chain should make two model calls.")
    last = replies[1]
    for item in json.loads(replies[0].text):
        if "task: rubric" not in last.directives or item["question"] not in last.text:
            advice = f"Ask for a rubric, and put every question in the prompt. {understood(last)}"
            case.fail(advice, f"a rubric that covers {item['question']!r}", last.text)
    case.expect(rubric, last.text, "The rubric should be the text of the second reply.")


@chain.criterion
def stops_at_the_gate(answer: Any, case: Case) -> None:
    """Raises `ValueError` after a bad first reply, and pays for no second call."""
    job, count = some_job(case)

    def spoil(role: Role) -> Role:
        def spoilt(request: Request) -> Answer:
            said = play(role, replace(request, messages=[user(good_prompt(job, count))]))
            items = json.loads(said.text)
            texts = [json.dumps(items[1:]), "Sorry, I am busy.", json.dumps(items + items[:1])]
            return Answer(texts[case.number])

        return spoilt

    problem = ["has one question too few", "is not JSON", "has one question too many"]
    case.given(f"count={count}, and the first reply {problem[case.number]}")
    mock = mock_in(case, ROLES, case.rng.randrange(10**6))
    model = mock.model("mock-recruiter", spoil)
    case.expect_raises(ValueError, answer, model, job, count, good_prompt)
    case.expect(len(mock.calls), 1, "It should stop after one model call.")


revision = Exercise("polish", max_calls=60)


class Drafts:
    """A grader and an editor whose drafts earn the given scores in turn, and then the last."""

    def __init__(self, case: Case, scores: list[int]) -> None:
        self.case, self.scores = case, scores
        self.texts = [f"advert {case.rng.randint(100, 999)}"]
        self.requests: list[tuple[str, str]] = []
        self.gradings = 0

    def grade(self, text: str) -> Grade:
        self.case.fuse.count()
        self.case.require(text in self.texts, f"`grade` takes a draft's text. It got {text!r}.")
        self.gradings += 1
        score = self.scores[min(self.texts.index(text), len(self.scores) - 1)]
        return Grade(score, f"feedback on {text}")

    def revise(self, text: str, feedback: str) -> str:
        self.case.fuse.count()
        self.requests.append((text, feedback))
        self.texts.append(f"{self.texts[0]}, revision {len(self.texts)}")
        return self.texts[-1]

    def run(self, answer: Any, target: int, cap: int) -> Any:
        self.case.given(f"target={target}, max_revisions={cap}; the drafts score {self.scores}")
        result = self.case.call(
            answer, self.texts[0], self.grade, self.revise, target=target, max_revisions=cap
        )
        self.case.expect_type(result, Polished)
        return result

    def expect_revisions(self, count: int) -> None:
        self.case.expect(len(self.requests), count, "The number of calls to `revise` is off.")


@revision.criterion
def stops_at_target(answer: Any, case: Case) -> None:
    """Revises until the target is reached, and no further."""
    target = case.rng.randint(6, 9)
    scores = [[target + 1], [2, 4, target], [1, 2, 3, 4, target]][case.number]
    drafts = Drafts(case, scores)
    result = drafts.run(answer, target, 4)
    drafts.expect_revisions(len(scores) - 1)
    case.expect(result, Polished(drafts.texts[-1], scores[-1], True), "The result is off.")


@revision.criterion
def passes_feedback(answer: Any, case: Case) -> None:
    """Revises the latest draft, with that draft's feedback."""
    drafts = Drafts(case, [4, case.rng.randint(1, 6), 7, 9])
    drafts.run(answer, 9, 5)
    drafts.expect_revisions(3)
    expected = [(text, f"feedback on {text}") for text in drafts.texts[:-1]]
    case.expect(drafts.requests, expected, "What `revise` was given, call by call:")


@revision.criterion
def obeys_the_cap(answer: Any, case: Case) -> None:
    """Stops after `max_revisions`, and says that the target was missed."""
    cap = [2, 0, case.rng.randint(4, 6)][case.number]
    drafts = Drafts(case, list(range(1, cap + 2)))
    result = drafts.run(answer, 9, cap)
    drafts.expect_revisions(cap)
    case.expect(result.met_target, False, "`met_target` must tell the truth.")


@revision.criterion
def keeps_the_best(answer: Any, case: Case) -> None:
    """Returns the best draft, even when a later one is worse."""
    scores = case.rng.sample(range(1, 7), 3)
    best = [1, 0, 3][case.number]
    scores.insert(best, 8)
    drafts = Drafts(case, scores)
    result = drafts.run(answer, 9, 3)
    drafts.expect_revisions(3)
    case.expect(result, Polished(drafts.texts[best], 8, False), "This is not the best draft.")


@revision.criterion
def grades_once(answer: Any, case: Case) -> None:
    """Grades each draft once."""
    drafts = Drafts(case, [2, 5, 7 + case.number])
    drafts.run(answer, 8, 2)
    drafts.expect_revisions(2)
    case.expect(drafts.gradings, 3, "Each grading is a paid call. The number of them is off.")


LAB = build_lab(__name__, [prompt, chain, revision])
