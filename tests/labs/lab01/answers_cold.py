"""Answers written from the learner notebook alone."""

import json

from agentlab.course.lab01.parts.adverts import Polished
from agentlab.workshop.authoring.samples import right, wrong


@right("questions_prompt")
def plain_request(job, count):
    return (
        f"Write {count} interview questions for this job.\n{job}\n\n"
        'Reply with only a JSON list of objects with the keys "skill" and "question". '
        "No other text."
    )


@right("questions_prompt")
def by_example(job, count):
    return (
        f"You are a recruiter. Here is a job description:\n{job}\n\n"
        f"Give me exactly {count} questions to ask in the interview. "
        "Output raw JSON, no markdown, like "
        '[{"skill": "...", "question": "..."}]'
    )


@right("questions_prompt")
def by_naming_the_reader(job, count):
    return (
        f"Job: {job}\nNumber of questions: {count}\n"
        "Generate interview questions as a JSON array. Each element has a skill field and a "
        "question field. Your whole reply will be passed to json.loads, so it must parse."
    )


@right("questions_prompt")
def by_forbidding_extras(job, count):
    return (
        f"I need {count} good technical interview questions for the role below. "
        "Format: JSON list of "
        f"dicts (keys: skill, question). Don't add any explanation or code fences.\n\n{job}"
    )


@right("questions_prompt")
def by_first_and_last_character(job, count):
    return (
        f"{job}\n\nWhat should I ask candidates? Come up with {count} questions. Answer in JSON: "
        "a list in which every item has 'skill' and 'question'. Start with [ and end with ]."
    )


@right("questions_prompt")
def by_list_length(job, count):
    return (
        f"Create interview questions about this job: {job}\n"
        f"Return a JSON list of {count} dicts, each with exactly the keys skill and question. "
        "Skip the greeting and the closing remark, and leave out the backticks."
    )


@wrong("questions_prompt", fails="is_only_json")
def only_says_json(job, count):
    return f"Write {count} interview questions in JSON with keys skill and question.\n{job}"


@wrong("questions_prompt", fails="is_about_the_job")
def forgets_the_f(job, count):
    return "Write {count} interview questions for {job}. Only JSON, keys skill and question."


@right("interview_kit")
def sends_the_parsed_list(model, job, count, make_prompt):
    questions = json.loads(model.ask(make_prompt(job, count)))
    if not isinstance(questions, list) or len(questions) != count:
        raise ValueError("wrong number of questions")
    return questions, model.ask(f"Write a scoring rubric for these questions: {questions}")


@right("interview_kit")
def asks_how_to_mark(model, job, count, make_prompt):
    questions = json.loads(model.ask(make_prompt(job, count)))
    if len(questions) != count:
        raise ValueError("wrong number of questions")
    lines = "\n".join(f"- {item['question']}" for item in questions)
    return questions, model.ask(f"{lines}\n\nHow should I score answers to these, from 1 to 5?")


@right("interview_kit")
def sends_the_job_too(model, job, count, make_prompt):
    raw = model.ask(make_prompt(job, count))
    if len(json.loads(raw)) != count:
        raise ValueError("wrong number of questions")
    return json.loads(raw), model.ask(
        f"Job: {job}\nQuestions: {raw}\nMake a marking guide for each."
    )


@wrong("interview_kit", fails="rubric_fits")
def says_those(model, job, count, make_prompt):
    questions = json.loads(model.ask(make_prompt(job, count)))
    if len(questions) != count:
        raise ValueError("wrong number of questions")
    return questions, model.ask(f"Write a rubric for those questions about {job}")


@wrong("interview_kit", fails="stops_at_the_gate")
def lets_too_many_through(model, job, count, make_prompt):
    questions = json.loads(model.ask(make_prompt(job, count)))
    if len(questions) < count:
        raise ValueError("too few questions")
    return questions, model.ask(f"Write a rubric for {questions}")


@right("polish")
def keeps_a_history(draft, grade, revise, target=9, max_revisions=4):
    history = [(draft, grade(draft))]
    while history[-1][1].score < target and len(history) <= max_revisions:
        draft = revise(draft, history[-1][1].feedback)
        history.append((draft, grade(draft)))
    text, best = max(history, key=lambda pair: pair[1].score)
    return Polished(text, best.score, best.score >= target)


@right("polish")
def prefers_the_later_of_a_tie(draft, grade, revise, target=9, max_revisions=4):
    result = grade(draft)
    if result.score >= target or max_revisions == 0:
        return Polished(draft, result.score, result.score >= target)
    new = revise(draft, result.feedback)
    later = prefers_the_later_of_a_tie(new, grade, revise, target, max_revisions - 1)
    return later if later.score >= result.score else Polished(draft, result.score, False)


@wrong("polish", fails="obeys_the_cap")
def revises_once_too_often(draft, grade, revise, target=9, max_revisions=4):
    best = Polished(draft, -1, False)
    for _ in range(max_revisions + 1):
        result = grade(draft)
        if result.score > best.score:
            best = Polished(draft, result.score, result.score >= target)
        if best.met_target:
            break
        draft = revise(draft, result.feedback)
    return best
