"""Lab 01's checks."""

import json
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Reply, user
from agentlab.course.lab01.parts.adverts import Grade, Polished
from agentlab.course.lab01.roles import ROLES
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.mock.limits import is_refusal
from agentlab.mock.scripts import script

SKILLS = ["Go", "Kafka", "Terraform", "Rust", "Redis", "Figma", "Spark", "Kotlin", "bookkeeping"]
TITLES = ["platform engineer", "product analyst", "support lead", "test engineer"]


def some_job(case: Case) -> tuple[str, int]:
    *skills, last = case.rng.sample(SKILLS, 6)
    title = case.rng.choice(TITLES)
    job = f"We need a {title}. You have experience with {', '.join(skills)} and {last}."
    count = case.pick(2, 5, case.rng.choice([3, 6]))
    case.given(f"job={job!r}, count={count}")
    return job, count


def understood(reply: Reply) -> str:
    return f"In your prompt the mock recognised: {'; '.join(reply.directives) or 'nothing'}."


prompt = Exercise("questions_prompt")


def try_prompt(answer: Any, case: Case) -> tuple[str, int, Reply]:
    job, count = some_job(case)
    text = case.call(answer, job, count)
    case.expect_type(text, str, "The prompt")
    model = mock_in(case, ROLES, case.rng.randrange(10**6)).model("mock-recruiter")
    reply = model.chat([user(text)])
    if is_refusal(reply.text):
        case.fail("Ask only for what the docstring lists.", "interview questions", reply.text)
    return job, count, reply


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
    message = f"The reply has the wrong number of questions. {understood(reply)}"
    case.expect(len(questions_in(reply)), count, message)


@prompt.criterion
def is_only_json(answer: Any, case: Case) -> None:
    """Gets a JSON list with nothing around it."""
    _, _, reply = try_prompt(answer, case)
    if not (reply.text.startswith("[") and reply.text.endswith("]")):
        advice = f"Ask for a JSON list and nothing else. {understood(reply)}"
        case.fail(advice, "a JSON list from the first character to the last", reply.text)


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


@chain.criterion(extra=[-1, None, 1, -9])
def stops_at_the_gate(answer: Any, case: Case, extra: int | None) -> None:
    """Raises `ValueError` after a bad first reply, and makes no second call."""
    job, count = some_job(case)
    items = [{"skill": "Go", "question": f"What is new in Go 1.{n}?"} for n in range(9)]
    if extra is None:
        bad, shown = "Sorry, I am busy.", "not JSON"
    else:
        items = items[: max(count + extra, 0)]
        bad, shown = json.dumps(items), f"a JSON list of length {len(items)}"
    case.given(f"count={count}, and the first reply is {shown}")
    mock = mock_in(case, {"mock-recruiter": script(bad)})
    case.expect_raises(ValueError, answer, mock.model("mock-recruiter"), job, count, good_prompt)
    case.expect(len(mock.calls), 1, "It should stop after one model call.")


revision = Exercise("polish", max_calls=60)


class PolishRun:
    """One run of `polish`, whose drafts get these scores in turn. Later drafts get the last."""

    def __init__(self, answer: Any, case: Case, scores: list[int], target: int, cap: int) -> None:
        self.drafts = drafts = [f"advert {case.rng.randint(100, 999)}"]

        def grade(text: str) -> Grade:
            case.require(text in drafts, f"`grade` takes a draft's text. It got {text!r}.")
            return Grade(scores[min(drafts.index(text), len(scores) - 1)], f"feedback on {text}")

        def revise(text: str, feedback: str) -> str:
            drafts.append(f"{drafts[0]}, revision {len(drafts)}")
            return drafts[-1]

        self.grade, self.revise = case.spy("grade", grade), case.spy("revise", revise)
        case.given(f"target={target}, max_revisions={cap}; the drafts score {scores}")
        self.result = case.call(
            answer, drafts[0], self.grade, self.revise, target=target, max_revisions=cap
        )
        case.expect_type(self.result, Polished)
        message = "It called `revise` the wrong number of times."
        case.expect(len(self.revise.calls), len(scores) - 1, message)


@revision.criterion(earlier=[[], [], [2, 4], [3], [1, 2, 3, 4]], above=[1, 0, 0, 1, 0])
def stops_at_target(answer: Any, case: Case, earlier: list[int], above: int) -> None:
    """Revises until the target is reached, and no further."""
    target = case.rng.randint(6, 9)
    run = PolishRun(answer, case, [*earlier, target + above], target, 4)
    expected = Polished(run.drafts[-1], target + above, True)
    case.expect(run.result, expected, "Return the draft that reached the target.")


@revision.criterion(second_score=[6, 2, 4])
def passes_feedback(answer: Any, case: Case, second_score: int) -> None:
    """Revises the latest draft, with that draft's feedback."""
    run = PolishRun(answer, case, [4, second_score, 7, 9], 9, 5)
    expected = [run.revise.call(text, f"feedback on {text}") for text in run.drafts[:-1]]
    case.expect(run.revise.calls, expected, "Give `revise` the latest draft and its feedback.")


@revision.criterion(cap=[2, 0, 6])
def obeys_the_cap(answer: Any, case: Case, cap: int) -> None:
    """Stops after `max_revisions`, and reports that the target was missed."""
    run = PolishRun(answer, case, list(range(cap + 1)), 9, cap)
    expected = Polished(run.drafts[-1], cap, False)
    case.expect(run.result, expected, "Return the best draft, with `met_target=False`.")


@revision.criterion(scores=[[3, 8, 2, 5], [8, 6, 4, 1], [5, 1, 6, 8], [2, 4, 8, 7]])
def keeps_the_best(answer: Any, case: Case, scores: list[int]) -> None:
    """Returns the best draft, even when a later one is worse."""
    run = PolishRun(answer, case, scores, 9, 3)
    expected = Polished(run.drafts[scores.index(8)], 8, False)
    case.expect(run.result, expected, "This is not the best draft.")


@revision.criterion(last_score=[7, 8, 9])
def grades_once(answer: Any, case: Case, last_score: int) -> None:
    """Grades each draft once."""
    run = PolishRun(answer, case, [2, 5, last_score], 8, 2)
    case.expect(run.grade.received, run.drafts, "Call `grade` exactly once for each draft.")


LAB = build_lab(__name__, [prompt, chain, revision])
