"""Lab 01's world and roles."""

import json

import pytest

from agentlab.checking import judge
from agentlab.course.lab01 import checks as lab01
from agentlab.course.lab01.parts import office
from agentlab.course.lab01.parts.adverts import edit_advert, grade_advert
from agentlab.course.lab01.parts.colleagues import run_agent
from agentlab.course.lab01.roles import ROLES
from agentlab.mock import Mock

PROMPTS = [
    "Generate exactly {count} interview questions for: {job}\nReturn ONLY valid JSON: a list of "
    "dicts with keys 'skill' and 'question'.",
    "{job}\n\nGive me {count} tough, open-ended technical questions as a JSON array. Each element "
    "has a skill and a question. No markdown, no commentary.",
    "You are an expert interviewer with a background in hiring. Job description: {job} Produce a "
    "JSON list of {count} objects, each with two fields, skill and question. Don't add any text.",
    "Task: interview questions\nHow many: {count}\nFormat: raw JSON list\nKeys:\n- skill: what is "
    "tested\n- question: what to ask\nJob: {job}",
    'Come up with {count} questions to assess a candidate for this role: """{job}""". Output just '
    'the JSON, like [{{"skill": "SQL", "question": "How do joins work?"}}]',
    "1. Read this job: {job}\n2. Write one question per skill, {count} questions in total.\n"
    "3. Answer in json (`skill`, `question`) so that json.loads can read it.",
    "write {count} questions for {job} as a json list of dicts with skill and question, "
    "nothing else",
    "I need interview questions for this job ({count} of them). {job} Do not wrap it in a code "
    "block. Respond with a JSON array whose items have the properties skill and question.",
    "Create {count} interview questions. Your entire response must be a JSON array:\n[\n  {{\n"
    '    "skill": "<skill>",\n    "question": "<question>"\n  }}\n]\n\nJob:\n{job}',
    "Give me {count} questions about {job} as JSON with keys skill and question. Do not include "
    "anything except the JSON.",
    'Write {count} questions. Format: [{{"skill": "", "question": ""}}], the list alone. {job}',
    'Write {count} interview questions, in JSON only, each with "skill" and "question". I will '
    "later build a scoring rubric from them. {job}",
    "Write {count} questions that evaluate the candidate. {job} No filler, just like this: "
    '[{{"skill": "A", "question": "What is A?"}}, {{"skill": "B", "question": "How is B?"}}]',
]


@pytest.mark.parametrize("template", PROMPTS)
def test_a_prompt_passes_however_it_is_phrased(template):
    verdict = judge(lab01.prompt, lambda job, count: template.format(job=job, count=count))
    assert [outcome for outcome in verdict.criteria if outcome.status != "passed"] == []


def test_a_miss_says_what_was_recognised():
    verdict = judge(lab01.prompt, lambda job, count: f"Write {count} questions in JSON. {job}")
    messages = {outcome.id: outcome.message for outcome in verdict.criteria}
    assert "recognised: task: questions; count: 2; format: json." in messages["is_only_json"]


@pytest.mark.parametrize(
    "request_",
    [
        "Make a marking scheme for {}",
        "How should an interviewer score the answers? {}",
        "{}\nFor each, describe a strong answer and a weak one.",
        "Job: experience with wool. Write a rubric for these 2 interview questions: {}",
        "Job: experience with wool. Create scoring criteria covering all questions: {}",
        "Questions: {} Write the evaluation criteria.",
    ],
)
def test_a_rubric_covers_the_questions_that_were_sent(request_):
    questions = ["How would you teach knitting?", "Why do you like wool?"]
    model = Mock(ROLES).model("mock-recruiter")
    rubric = model.ask(request_.format(json.dumps(questions)))
    assert all(f"{question}\n  2 points" in rubric for question in questions)


def test_questions_follow_the_job():
    model = Mock(ROLES).model("mock-recruiter")
    reply = model.ask("Write two questions. Must have: sourdough, early mornings.")
    assert reply.count("?") == 2
    assert "sourdough" in reply
    assert "early mornings" in reply


@pytest.mark.parametrize(("facts", "score"), [("It pays €40,000.", 10), ("It is fun.", 6)])
def test_the_editor_is_only_as_good_as_its_facts(facts, score):
    mock, advert = Mock(ROLES), "A remote job. Apply at the desk."
    grader, editor = mock.model("mock-advert-grader"), mock.model("mock-advert-editor")
    revised = edit_advert(editor, advert, grade_advert(grader, advert).feedback, facts)
    assert grade_advert(grader, revised).score == score


def test_a_better_map_gives_a_quicker_trip():
    costs = [lambda square: 1, office.MAPPED_MINUTES.get, office.REAL_MINUTES.get]
    trips = [office.deliver(lambda seen, c=c: office.best_step(seen.here, c)) for c in costs]
    assert [trip.minutes for trip in trips] == [24, 22, 16]


def test_a_robot_cannot_walk_through_walls():
    with pytest.raises(ValueError, match="exits"):
        office.deliver(lambda seen: office.GOAL)


def look_up_pay() -> str:
    """Look up what the job pays."""
    return "It pays €41,000."


def look_up_place() -> str:
    """Look up where the work is."""
    return "It is based in Cork."


@pytest.mark.parametrize(
    ("advert", "tools", "added", "calls"),
    [
        ("A cook.", [look_up_pay, look_up_place], " It is based in Cork. It pays €41,000.", 3),
        ("A remote cook.", [look_up_place, look_up_pay], " It pays €41,000.", 2),
        ("A remote cook.", [look_up_place], "", 1),
    ],
)
def test_the_agent_looks_up_only_what_is_missing_and_on_offer(advert, tools, added, calls):
    agent = Mock(ROLES).model("mock-advert-agent")
    assert run_agent(agent, f"<advert>{advert}</advert>", tools) == advert + added
    assert agent.trace.usage.calls == calls


def test_the_clerk_knows_only_what_its_tools_say():
    clerk = Mock(ROLES).model("mock-payroll-clerk")
    assert run_agent(clerk, "What does it pay?", [look_up_place, look_up_pay]) == look_up_pay()
    assert "no way" in run_agent(clerk, "What does it pay?", [look_up_place])
