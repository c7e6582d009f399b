import json

from agentlab.course.lab01.parts.adverts import Polished
from agentlab.workshop.authoring.samples import right, wrong

SHAPE = 'Use JSON with the keys "skill" and "question".'


@right("questions_prompt")
def shows_an_example(job, count):
    return f"""You are a recruiter with experience in technical hiring.
Job: {job}
Number of questions: {count}
Follow this example, without any other text:
[{{"skill": "Python", "question": "What is your experience with Python?"}}]"""


@wrong("questions_prompt", fails="is_about_the_job")
def forgets_the_job(job, count):
    return f"Write {count} interview questions. {SHAPE} Nothing else."


@wrong("questions_prompt", fails="gets_the_count")
def forgets_the_count(job, count):
    return f"Write interview questions. {SHAPE} Nothing else.\n{job}"


@wrong("questions_prompt", fails="is_only_json")
def allows_chatter(job, count):
    return f"Write {count} interview questions. {SHAPE}\n{job}"


@wrong("questions_prompt", fails="has_both_keys")
def names_no_keys(job, count):
    return f"Write {count} interview questions, as JSON only.\n{job}"


@wrong("questions_prompt", fails="is_about_the_job", hard_coded=True)
def always_the_data_engineer(job, count):
    return shows_an_example("You have experience with Python, SQL and Airflow.", 3)


@right("questions_prompt")
def forbids_wrappers(job, count):
    rules = 'Do not put it in a code block. Never use a "questions" key.'
    return f"Write {count} interview questions. {SHAPE} {rules}\n{job}"


@wrong("questions_prompt", fails="is_only_json")
def asks_for_an_object(job, count):
    shape = '{"questions": [{"skill": "...", "question": "..."}]}'
    return f"Write {count} interview questions. Reply with only this JSON: {shape}\n{job}"


@wrong("questions_prompt", fails="is_only_json")
def asks_for_a_code_block(job, count):
    return f"Write {count} interview questions. {SHAPE} Reply only in a code block.\n{job}"


@wrong("questions_prompt", fails="has_both_keys")
def shows_a_third_key(job, count):
    shape = '[{"skill": "...", "question": "...", "level": "..."}]'
    return f"Write {count} interview questions. Reply with only this JSON: {shape}\n{job}"


@right("interview_kit")
def sends_the_whole_list(model, job, count, make_prompt):
    items = json.loads(model.ask(make_prompt(job, count)))
    if len(items) != count:
        raise ValueError("wrong number")
    return items, model.ask(f"{job}\n{items}", system="Say how to grade the answers to these.")


@wrong("interview_kit", fails="rubric_fits")
def expects_a_memory(model, job, count, make_prompt):
    return json.loads(model.ask(make_prompt(job, count))), model.ask("Now write the rubric.")


@wrong("interview_kit", fails="rubric_fits")
def sends_the_job_again(model, job, count, make_prompt):
    return json.loads(model.ask(make_prompt(job, count))), model.ask(f"Write a rubric for: {job}")


@wrong("interview_kit", fails="stops_at_the_gate")
def has_no_gate(model, job, count, make_prompt):
    items = json.loads(model.ask(make_prompt(job, count)))
    return items, model.ask(f"Write a rubric: {items}")


@wrong("interview_kit", fails="stops_at_the_gate")
def gates_too_late(model, job, count, make_prompt):
    items, rubric = has_no_gate(model, job, count, make_prompt)
    if len(items) != count:
        raise ValueError("wrong number")
    return items, rubric


@wrong("interview_kit", fails="returns_questions")
def does_not_parse(model, job, count, make_prompt):
    text = model.ask(make_prompt(job, count))
    return text, model.ask(f"Write a rubric: {text}")


@wrong("interview_kit", fails="returns_questions", hard_coded=True)
def always_three(model, job, count, make_prompt):
    return sends_the_whole_list(model, job, 3, make_prompt)


@right("polish")
def keeps_a_history(draft, grade, revise, target=9, max_revisions=4):
    history = [(draft, grade(draft))]
    while history[-1][1].score < target and len(history) <= max_revisions:
        draft = revise(draft, history[-1][1].feedback)
        history.append((draft, grade(draft)))
    text, result = max(history, key=lambda pair: pair[1].score)
    return Polished(text, result.score, result.score >= target)


@wrong("polish", fails="keeps_the_best")
def returns_the_last(draft, grade, revise, target=9, max_revisions=4):
    result = grade(draft)
    for _ in range(max_revisions):
        if result.score < target:
            draft = revise(draft, result.feedback)
            result = grade(draft)
    return Polished(draft, result.score, result.score >= target)


@wrong("polish", fails="obeys_the_cap")
def has_no_cap(draft, grade, revise, target=9, max_revisions=4):
    return keeps_a_history(draft, grade, revise, target, 10**9)


@wrong("polish", fails="stops_at_target")
def wants_more_than_the_target(draft, grade, revise, target=9, max_revisions=4):
    return keeps_a_history(draft, grade, revise, target + 1, max_revisions)


@wrong("polish", fails="passes_feedback")
def revises_the_first_draft(draft, grade, revise, target=9, max_revisions=4):
    return keeps_a_history(draft, grade, lambda _, said: revise(draft, said), target, max_revisions)


@wrong("polish", fails="grades_once")
def grades_twice(draft, grade, revise, target=9, max_revisions=4):
    return keeps_a_history(draft, lambda t: grade(t) and grade(t), revise, target, max_revisions)


@wrong("polish", fails="obeys_the_cap", hard_coded=True)
def always_four_revisions(draft, grade, revise, target=9, max_revisions=4):
    return keeps_a_history(draft, grade, revise, target, 4)


@wrong("polish", fails="obeys_the_cap")
def starts_with_no_best(draft, grade, revise, target=9, max_revisions=4):
    result = keeps_a_history(draft, grade, revise, target, max_revisions)
    return result if result.score > 0 else Polished(None, 0, False)


@wrong("polish", fails="obeys_the_cap")
def revises_after_the_last_grading(draft, grade, revise, target=9, max_revisions=4):
    result = keeps_a_history(draft, grade, revise, target, max_revisions)
    if not result.met_target:
        revise(result.text, "Improve it.")
    return result
