"""Lab 20's chat, in a real browser, on the solution's answers."""

import shutil

from playwright.sync_api import expect

from agentlab.course import catalog
from tests.browser import jupyter

REPLY = "Hmm. My old oven burns one tray in five."
RECORD = """transcript => {
    window.shown = [];
    const note = () => shown.push([...transcript.querySelectorAll("pre")].pop()?.textContent);
    new MutationObserver(note).observe(transcript, {childList: true, subtree: true});
}"""


@jupyter.needs_chromium
def test_a_trainee_types_sees_the_reply_stream_and_makes_the_sale(tmp_path):
    expect.set_options(timeout=jupyter.PATIENCE)
    workspace = tmp_path / "agentlab-workspace"
    workspace.mkdir()
    shutil.copy(catalog.solution_notebook(catalog.get_lab("20")), workspace / "worked.ipynb")
    with jupyter.jupyterlab(tmp_path, {"AGENTLAB_SERVERS": str(tmp_path / "none")}) as page:
        jupyter.open_notebook(page, "worked.ipynb")
        jupyter.run_all(page)
        chat = page.locator(".sales-chat")
        box, transcript = chat.get_by_role("textbox"), chat.locator(".sales-transcript")
        expect(chat).to_contain_text("Trust 0 of 4")

        transcript.evaluate(RECORD)
        box.fill("What <b>trouble</b> does your oven give you?")
        box.press("Enter")
        expect(chat).to_contain_text("Trust 2 of 4")
        expect(chat).to_contain_text("That earned trust.")
        expect(transcript).to_contain_text("What <b>trouble</b> does")
        expect(box).to_have_value("")
        shown = page.evaluate("window.shown")
        assert shown[-1] == REPLY
        assert len(set(shown)) > 1 and all(REPLY.startswith(part) for part in shown)

        box.fill("Have a free")
        transcript.click()  # leaving the box must not send the line
        box.fill("Have a free trial, and then sign.")
        chat.get_by_role("button", name="Send").click()
        expect(transcript).to_contain_text("I will take the oven.")
        expect(chat).to_contain_text("tokens · Sold")
        expect(transcript.get_by_text("Have a free")).to_have_count(1)

        chat.get_by_label("Difficulty").select_option("hard")
        expect(chat).to_contain_text("Trust 0 of 7")
        expect(transcript).not_to_contain_text("oven")

        cell = page.locator(".jp-Cell", has=chat)
        expect(cell.locator(".agentlab-copy")).to_contain_text("Trust 0 of 7")
        jupyter.restart_kernel(page)
        jupyter.expect_saved_copy(cell, "Difficulty: hard", "Trust 0 of 7")
