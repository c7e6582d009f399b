"""The newsroom's roles answer from the request alone, and lab 10's nights fail as it says."""

import asyncio
import json
from dataclasses import replace

import pytest

from agentlab.checking import judge
from agentlab.core import ModelError, user
from agentlab.course import catalog
from agentlab.course.lab10.parts import incidents
from agentlab.course.lab10.parts.desks import Desks
from agentlab.course.shared.blog.briefs import BEES, Brief
from agentlab.course.shared.blog.newsroom import BALLOT, LEAD, SUPERVISE, Newsroom
from agentlab.course.shared.blog.pages import body_of
from agentlab.course.shared.blog.roles import ROLES
from agentlab.mock import Mock
from agentlab.mock.limits import is_refusal
from tests.labs.lab10 import answers as lab10

BREAD = Brief(
    "Baking bread",
    ("Which flour is best?", "How hot is the oven?"),
    (
        "Strong flour rises well.",
        "Heat the oven to 230.",
        "Some say old flour is lucky.",
        "Cats nap.",
    ),
)


@pytest.fixture
def room():
    return Newsroom(Mock(ROLES).model, BREAD)


def say(agent, *messages):
    return asyncio.run(agent.reply(messages))


def test_other_notes_make_another_post(room):
    facts = say(room.researcher, room.task)
    draft = say(room.writer, room.task, facts)
    assert "- Cats" not in facts.content
    assert BREAD.problems(draft.content) == ["Remove the hearsay: Some say old flour is lucky."]
    post = say(room.editor, draft)
    assert post.content.startswith("# Baking bread\n")
    assert body_of(post.content) == ["Strong flour rises well.", "Heat the oven to 230."]
    assert say(room.reviewer, room.task, post).content == "APPROVED"


@pytest.mark.parametrize(
    ("note", "report"),
    [
        (
            "A camera drone costs 900 euros.",
            "only because it shares a word with “What does it cost",
        ),
        ("Drones can film a city from above.", "did not use the new note"),
        ("Some say that drones cost little.", "the new note"),
    ],
)
def test_the_post_says_what_became_of_an_added_note(note, report):
    room = Newsroom(Mock(ROLES).model, replace(BEES, notes=(*BEES.notes, note)))
    draft = say(room.writer, room.task, say(room.researcher, room.task))
    for post in (say(room.editor, draft), say(room.soloist, room.task)):
        (line,) = filter(is_refusal, post.content.splitlines())
        assert note in line and report in line
        assert room.brief.problems(post.content) == []


def test_the_notes_of_the_course_need_no_report():
    room = Newsroom(Mock(ROLES).model, BEES.with_archive(3))
    assert not is_refusal(say(room.soloist, room.task).content)


def test_the_writer_knows_only_what_it_is_shown(room):
    assert say(room.writer, room.task).content == "# Baking bread"
    with pytest.raises(ModelError, match="no question"):
        say(room.writer, user("Write about bread."))


@pytest.mark.parametrize(
    ("prompt", "cuts"),
    [("Cut all rumours.", True), ("Tidy it.", False), ("Do not remove hearsay.", False)],
)
def test_the_editor_cuts_what_its_prompt_says(room, prompt, cuts):
    post = say(replace(room.editor, prompt=prompt), user("# Bread\nSome say so. It rises."))
    assert ("Some say" not in post.content) == cuts


def test_the_supervisor_and_the_lead_go_by_descriptions(room):
    jobs = {"a": "writes about ovens", "b": "finds facts on flour"}
    assert say(room.hire("boss", "supervisor", SUPERVISE, (), jobs), room.task).content == "b"
    assert (
        "Nobody" in say(room.hire("boss", "supervisor", "", (), {"a": "naps"}), room.task).content
    )
    plan = json.loads(say(room.hire("boss", "lead", LEAD, (), jobs), room.task).content)
    assert ("oven" in plan["a"], "flour" in plan["a"], "flour" in plan["b"]) == (True, False, True)


@pytest.mark.parametrize(("better", "worse"), [("ash", "elm"), ("elm", "ash")])
def test_a_vote_follows_the_drafts_and_is_never_for_oneself(room, better, worse):
    best = say(room.soloist, room.task)
    drafts = [best, user("# Bread", worse), user("# Bread\nStrong flour rises.", better)]
    assert say(room.soloist, room.task, *drafts, BALLOT).content == better


def test_the_summariser_keeps_what_its_prompt_asks_for(room):
    chat = [user("Never mention rye."), user('Call it "A".'), user('Call it "B".')]
    chat.insert(1, say(room.soloist, room.task))
    kept = say(room.hire("s", "summariser", "Keep the requests."), *chat)
    assert kept.content == 'Never mention rye. Call it "B".'
    assert "oven" in say(room.hire("s", "summariser", "Summarise."), chat[1]).content


def test_a_note_ends_the_circle():
    insured = replace(BEES, notes=(*BEES.notes, "A swarm is insured under the permit."))
    for brief, start in ((BEES, "HANDOFF"), (insured, "- A swarm is insured")):
        law = Desks(Newsroom(Mock(ROLES).model, brief)).specialists["law"]
        assert say(law, incidents.ODD_QUESTION).content.startswith(start)


def test_the_traces_show_what_the_diagnoses_say():
    monday, tuesday, wednesday, thursday = (
        asyncio.run(incidents.replay(n)) for n in incidents.NIGHTS
    )
    assert monday[1].content == monday[5].content != monday[3].content
    assert "honey" not in monday[1].content
    assert "honey" in monday[3].content
    assert [step.sender for step in tuesday] == ["client", "researcher", "PUBLISHED"]
    assert "TERMINATE" in tuesday[1].content.splitlines()[1]
    assert wednesday[-1].content.code == "context_length_exceeded"
    assert (thursday[1].sender, thursday[4].content) == ("money", "HANDOFF money")
    assert monday[-1].content.code == thursday[-1].content.code == "fuse_blown"


@pytest.mark.parametrize(
    ("exercise", "answer", "name"),
    [
        ("rework", lab10.endless_debate, "Endless debate"),
        ("follow_handoffs", lab10.circular_delegation, "Circular delegation"),
    ],
)
def test_a_runaway_fails_by_name(exercise, answer, name):
    verdict = judge(catalog.get_lab("10").exercise(exercise), answer)
    assert verdict.status == "failed"
    assert verdict.criteria[0].message.startswith(name)
