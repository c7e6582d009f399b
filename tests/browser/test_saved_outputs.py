"""Traces, quizzes, sliders and chats: live, after a restart of the kernel, and the next day."""

import nbformat
from playwright.sync_api import expect

from agentlab.display.markup import SAVED_COPY
from tests.browser import jupyter

CELLS = {
    "setup": """
import time
import ipywidgets as widgets
from agentlab.checking import Question
from agentlab.core import Trace
from agentlab.course.lab28.parts.views import sliders
from agentlab.display import View, table, trace_view
from agentlab.display.chat_box import ChatBox
from agentlab.display.quiz import quiz_view
""",
    "trace": """
trace = Trace()
for word in ("north", "east", "south"):
    trace.add("prompt", "you", "model", "Walk on. " * 20 + f"Then turn {word}.")
trace_view(trace)
""",
    "quiz": """
chosen = []
wrong = {"Red": "Red is wrong.", "Blue": "Blue is wrong."}
questions = [Question("Which colour is grass?", ("Green", "Green is right."), wrong)] * 2
quiz_view(questions, lambda *choice: chosen.append(choice)).show()
""",
    "chosen": "print(chosen)",
    "sliders": """
sliders(lambda price: table([{"total": f"{price * 3:g} euros"}]), price=(2, 0, 9, 1))
""",
    "chat": """
def answer(line):
    time.sleep(0.3)  # the learner keeps typing while the kernel is busy
    heard.value += f"[{line}]"

heard = widgets.HTML()
View("", "", lambda: widgets.VBox([heard, ChatBox(answer, "Type here")]))
""",
}
WIDGETS = ("quiz", "sliders", "chat")
HEARD = "[the first line][the second line][the third line][half a line, and the rest]"


def output(page, tag):
    return jupyter.cell(page, tag).locator(".jp-OutputArea")


def step_through_the_trace(page):
    trace = output(page, "trace")
    trace.locator("summary").first.click()
    for key, word in [("Down", "east"), ("Down", "south"), ("Down", "south"), ("Up", "east")]:
        page.keyboard.press(f"Arrow{key}")
        expect(trace.locator("pre:visible")).to_contain_text([f"Then turn {word}."])
        expect(trace.locator("details[open]")).to_have_count(1)
    assert "jp-mod-active" in jupyter.cell(page, "trace").get_attribute("class")


def answer_the_quiz_by_keyboard(page):
    quiz = output(page, "quiz")
    options = quiz.locator(".widget-radio-box").first.get_by_role("radio")
    options.first.focus()
    for key, index in [("Down", 1), ("Down", 2), ("Down", 0), ("Up", 2)]:
        page.keyboard.press(f"Arrow{key}")
        expect(options.nth(index)).to_be_focused()
    page.keyboard.press("Space")
    jupyter.expect_to_read(quiz, "✓ Yes." if label_of(options.last) == "Green" else "✗ No.")
    # The board counts a learner's first choice, so moving over an option must not choose it.
    expect(jupyter.run_cell(page, "chosen")).to_contain_text("[(0, 2)]")
    return label_of(options.last)


def label_of(radio):
    return radio.locator("..").inner_text().strip()


def chat(page):
    view = output(page, "chat")
    box = view.get_by_role("textbox")
    box.press_sequentially("the first line\nthe second line\nthe third line\nhalf a line")
    output(page, "chosen").click()
    jupyter.expect_to_read(view, "[the third line]")
    expect(box).to_have_value("half a line")
    box.press("End")
    box.press_sequentially(", and the rest")
    view.get_by_role("button", name="Send").click()
    jupyter.expect_to_read(view, HEARD)
    expect(box).to_have_value("")


def expect_saved_copies(page, choice):
    for tag in WIDGETS:
        jupyter.expect_saved_copy(output(page, tag))
    jupyter.expect_to_read(output(page, "quiz"), f"● {choice}", f"{choice} is ")
    jupyter.expect_to_read(output(page, "sliders"), "price: 3", "9 euros")
    jupyter.expect_to_read(output(page, "chat"), HEARD)


def expect_live_widgets(page):
    for tag in WIDGETS:
        expect(output(page, tag).locator(".agentlab-live")).to_be_visible()
        expect(output(page, tag).get_by_text(SAVED_COPY)).to_be_hidden()


@jupyter.needs_chromium
def test_outputs_stay_readable_without_their_kernel(tmp_path):
    expect.set_options(timeout=jupyter.PATIENCE)
    workspace = tmp_path / "agentlab-workspace"
    workspace.mkdir()
    cells = [
        nbformat.v4.new_code_cell(source.strip(), metadata={"tags": [tag]})
        for tag, source in CELLS.items()
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), workspace / "mine.ipynb")

    with jupyter.jupyterlab(tmp_path) as page:
        jupyter.open_notebook(page, "mine.ipynb")
        jupyter.run_all(page)
        expect_live_widgets(page)
        step_through_the_trace(page)
        choice = answer_the_quiz_by_keyboard(page)
        output(page, "sliders").get_by_role("slider").press("ArrowRight")
        jupyter.expect_to_read(output(page, "sliders"), "9 euros")
        chat(page)
        expect(output(page, "chat").locator(".agentlab-copy")).to_contain_text(HEARD)
        jupyter.save(page)
        jupyter.restart_kernel(page)
        expect_saved_copies(page, choice)

    # Any change that is made outside JupyterLab makes a notebook untrusted.
    notebook = nbformat.read(workspace / "mine.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("Edited elsewhere"))
    nbformat.write(notebook, workspace / "untrusted.ipynb")

    with jupyter.jupyterlab(tmp_path) as page:
        jupyter.open_notebook(page, "mine.ipynb")
        expect(output(page, "quiz")).to_contain_text("model not found")  # present, but hidden
        expect_saved_copies(page, choice)
        step_through_the_trace(page)

        jupyter.open_notebook(page, "untrusted.ipynb")
        expect_saved_copies(page, choice)
        assert output(page, "quiz").locator("style").count() == 0
        output(page, "trace").locator("summary").last.click()
        jupyter.expect_to_read(output(page, "trace"), "Then turn south.")
        jupyter.run_all(page)
        expect_live_widgets(page)
