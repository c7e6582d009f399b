"""Lab 26's tray takes one answer for each question, whoever asks and whatever dies."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from agentlab.course.lab26.parts import office, screen
from agentlab.course.lab26.parts.tray import Tray
from agentlab.course.shared.ticket_service import Crash
from tests.labs.lab26.answers import gate, review

CLAIM = office.CLAIMS["C-1"]


@pytest.fixture
def tray(tmp_path):
    return Tray("test", tmp_path / "trays")


def test_looking_at_an_unused_tray_writes_nothing(tray):
    assert (tray.waiting(), tray.sent(), tray.states()) == ([], [], [])
    assert not tray.path.parent.exists()


def test_of_many_answers_at_once_one_is_taken_even_with_no_key(tray):
    graph = gate(lambda claim: "hat", tray.send, key=lambda state: None)
    tray.run(graph, "C-1", CLAIM)
    [shown] = tray.waiting()
    with ThreadPoolExecutor(4) as pool:
        taken = list(pool.map(lambda _: tray.answer(graph, shown, {"approved": True}), range(4)))
    assert sorted(taken) == [False, False, False, True]
    assert tray.sent() == [("hat", "4 Mill Lane")]


def test_a_late_answer_does_not_land_on_the_next_question_of_the_same_wording(tray):
    graph = review(lambda claim: "28 days [x]", office.letter_problems, tray.send)
    tray.run(graph, "C-1", CLAIM)
    [first] = tray.waiting()
    assert tray.answer(graph, first, {"letter": "For 28 days [x]", "approved": True})
    assert [waiting.question for waiting in tray.waiting()] == [first.question]
    assert not tray.answer(graph, first, {"letter": "28 days", "approved": True})
    assert tray.sent() == []


def test_an_approval_survives_a_crash_in_the_act(tray):
    def send_and_die(*parcel):
        tray.send(*parcel)
        raise Crash

    dying = gate(lambda claim: "hat", send_and_die)
    tray.run(dying, "C-1", CLAIM)
    with pytest.raises(Crash):
        tray.answer(dying, tray.waiting()[0], {"approved": True})
    assert tray.run(gate(lambda claim: "cap", tray.send), "C-1").question is None
    assert tray.sent() == [("hat", "4 Mill Lane")]


def test_a_rewired_graph_is_reported_and_can_start_again(tray):
    tray.run(gate(lambda claim: "hat", tray.send), "C-1", CLAIM)
    rewired = review(lambda claim: "Hello", office.letter_problems, tray.send)
    view = screen.tray_screen(tray, rewired, screen.edit_letter, {"C-1": CLAIM})
    assert "press Start again" in view.text
    pile, _, start_again = view.widget().children
    start_again.click()
    assert len(pile.children) == 1
    assert "28 days" in tray.waiting()[0].question


def test_the_screen_says_so_when_the_same_question_comes_back(tray):
    graph = review(lambda claim: "Hello", office.letter_problems, tray.send)
    view = screen.tray_screen(tray, graph, screen.edit_letter, {"C-1": CLAIM})
    pile, footer, _ = view.widget().children
    _, send, _ = pile.children[0].children[1].children
    send.click()
    assert "C-1 needs another answer" in footer.value
