"""Every view has a text form, and nobody's text becomes markup."""

import ipywidgets as widgets
import pytest
from IPython.core.formatters import DisplayFormatter

from agentlab.checking import Exercise, Outcome, Question, Verdict
from agentlab.core import Trace, Usage
from agentlab.display import View, markup, table, trace_view
from agentlab.display.chat_box import ChatBox
from agentlab.display.quiz import quiz_view
from agentlab.display.saved_copy import copy_of
from agentlab.display.verdicts import note_view, verdict_view

MARKUP = "<img src=x>"


def a_trace():
    trace = Trace()
    trace.add("prompt", MARKUP, MARKUP, MARKUP)
    trace.add("reply", "model", "you", MARKUP, Usage(1, 30, 12, 0.25, simulated=True))
    return trace


def a_verdict():
    outcome = Outcome("id", MARKUP, "failed", *[MARKUP] * 6)
    return verdict_view(Exercise("f", MARKUP, (MARKUP,) * 3), Verdict("f", "failed", (outcome,)))


def a_quiz():
    return quiz_view([Question(MARKUP, ("yes", "Well done."), {"no": MARKUP})])


@pytest.mark.parametrize(
    "make",
    [
        a_verdict,
        a_quiz,
        lambda: trace_view(a_trace()),
        lambda: table([{MARKUP: MARKUP}], MARKUP),
        lambda: note_view(f"{MARKUP} `{MARKUP}`\n\n    {MARKUP}"),
    ],
)
def test_text_stays_text(make):
    view = make()
    assert MARKUP in view.text
    assert "&lt;img" in view.html
    assert "<img" not in view.html + (copy_of(view.widget()) if view.widget else "")


def test_a_trace_needs_no_widget_and_labels_simulated_figures():
    view = trace_view(Trace([*a_trace(), *a_trace()]))
    assert view.widget is None
    second, fourth = view.html.split("<details")[2::2]
    assert "30 tokens in, 12 out, $0.2500" in second
    assert f"So far: {a_trace().usage}" in second and "(simulated)" in second
    assert f"So far: {a_trace().usage + a_trace().usage}" in fourth


def test_a_huge_trace_is_cut_and_says_how_to_see_the_rest():
    trace = Trace()
    for number in range(1_000):
        trace.add("prompt", f"agent {number}", "model", "x" * 30_000)
    view = trace_view(trace)
    assert len(view.html) < 1_000_000
    assert "30,000 characters in all" in view.html and "trace[200:]" in view.html
    assert "agent 200 " not in view.html and "agent 200 " in trace_view(trace[200:]).html


def test_a_quiz_explains_the_option_that_was_chosen():
    quiz = a_quiz().widget()
    assert "Well done." not in copy_of(quiz)
    quiz.children[0].children[1].value = "yes"
    assert all(part in copy_of(quiz) for part in ("● yes", "○ no", "Well done."))


def test_without_widgets_a_view_says_how_to_make_it_interactive(monkeypatch):
    monkeypatch.setenv("AGENTLAB_WIDGETS", "0")
    shown, _ = DisplayFormatter().format(a_quiz())
    assert set(shown) == {"text/plain", "text/html"}
    assert markup.SAVED_COPY in shown["text/html"] and "Well done." in shown["text/html"]
    assert DisplayFormatter().format(View("a", "<b>a</b>"))[0]["text/html"] == "<b>a</b>"


def test_a_saved_copy_shows_the_values_of_controls_as_text():
    controls = [
        widgets.FloatSlider(0.1 + 0.2, description="share"),
        widgets.Dropdown(options=[MARKUP], description="Mood"),
        widgets.Textarea(f"Dear {MARKUP}"),
        widgets.Button(description="Approve"),
        ChatBox(print, "Type here"),
    ]
    copy = copy_of(widgets.VBox(controls))
    assert all(part in copy for part in ("share: 0.3<", "Mood: &lt;img", "Dear &lt;img"))
    assert not any(part in copy for part in ("<img", "Approve", "Type here"))


def test_a_chat_box_sends_each_line_once_even_if_several_arrive_together():
    sent = []
    box = ChatBox(sent.append, "Type here")
    box.lines.value += " one \n"
    box.lines.value += "one\n \ntwo\n"
    assert sent == ["one", "one", "two"]


def test_a_chat_box_keeps_a_line_that_failed_and_retries_it_once():
    sent, errors = [], [ValueError(MARKUP)]

    def send(line):
        if errors:
            raise errors.pop()
        sent.append(line)

    box = ChatBox(send, "Type here")
    box.lines.value += f"{MARKUP}\n"
    assert box.problem.value.count("&lt;img") == 2 and sent == []
    box.retry.click()
    box.retry.click()
    assert (sent, box.problem.value) == ([MARKUP], "")


def test_a_table_keeps_numbers_and_long_words_readable():
    assert table([{"a": 999.6, "b": 0.01234, "c": "x" * 70}]).text.split()[3:] == [
        "1,000",
        "0.0123",
        "x" * 59 + "…",
    ]
