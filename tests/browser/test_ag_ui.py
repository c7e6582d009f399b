"""Lab 23's live view, in a real browser."""

import shutil

from playwright.sync_api import expect

from agentlab.course import catalog
from tests.browser import jupyter

RECORD_EACH_DRAWING = """view => {
    window.drawings = [];
    new MutationObserver(changes => {
        for (const change of changes)
            for (const node of change.addedNodes) window.drawings.push(node.textContent);
    }).observe(view, {childList: true, subtree: true});
}"""


@jupyter.needs_chromium
def test_a_grower_types_sees_the_reply_stream_approves_and_sees_the_state_change(tmp_path):
    expect.set_options(timeout=jupyter.PATIENCE)
    with jupyter.jupyterlab(tmp_path) as page:
        solution = catalog.solution_notebook(catalog.get_lab("23"))
        shutil.copy(solution, tmp_path / "agentlab-workspace" / "worked.ipynb")
        jupyter.open_notebook(page, "worked.ipynb")
        jupyter.run_all(page)
        view = page.locator(".agentlab-chat")
        box, approve = view.get_by_role("textbox"), view.get_by_role("button", name="Approve")
        expect(approve).to_be_disabled()

        view.evaluate(RECORD_EACH_DRAWING)
        box.press_sequentially("Water the peas with 4 litres\n")
        expect(approve).to_be_enabled()
        drawings = page.evaluate("window.drawings")
        assert any("The soil reads" in text and "your approval" not in text for text in drawings)
        expect(view).to_contain_text("I need your approval.")
        expect(view).to_contain_text("Water the peas with 4 litres")
        expect(view).to_contain_text('{"tank": 60, "beds": {"basil": 18, "figs": 45, "peas": 30}}')

        box.press_sequentially("Water the figs with 9 litres\n")
        expect(view).to_contain_text("Press Approve or Decline first.")
        approve.click()
        expect(view).to_contain_text('{"tank": 56, "beds": {"basil": 18, "figs": 45, "peas": 42}}')

        view.get_by_role("button", name="Try again").click()
        view.get_by_role("button", name="Decline").click()
        expect(view).to_contain_text("Declined. The tank holds 56 litres.")

        cell = page.locator(".jp-Cell", has=view)
        expect(cell.locator(".agentlab-copy")).to_contain_text("Declined.")
        jupyter.restart_kernel(page)
        jupyter.expect_saved_copy(cell, "Declined. The tank holds 56 litres.")
