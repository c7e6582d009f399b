"""Lab 26's trays, in a real browser and across a real restart of the kernel."""

import shutil

from playwright.sync_api import expect

from agentlab.course import catalog
from agentlab.course.lab26.parts.screen import TOO_LATE
from agentlab.course.lab26.parts.tray import Tray
from tests.browser import jupyter

WATCH, SCARF = ("steel watch", "4 Mill Lane"), ("red silk scarf", "19 Quay Street")


def card(page, tag, session):
    return jupyter.cell(page, tag).locator(".agentlab-tray-card", has_text=f"{session} · ")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def approve_on_two_screens(page, parcels):
    assert parcels.sent() == []
    button(card(page, "parcels", "C-1"), "Approve").dblclick()
    expect(card(page, "parcels", "C-1")).to_contain_text("Done: approved.")
    button(card(page, "colleague", "C-1"), "Approve").click()
    expect(jupyter.cell(page, "colleague")).to_contain_text(TOO_LATE)
    assert parcels.sent() == [WATCH]


def agree_twice(page):
    for session in ("F-1", "F-2"):
        asked = card(page, "trust", session)
        expect(asked).to_contain_text("(supervised)")
        button(asked, asked.inner_text().split('"shelf": "')[1].partition('"')[0]).click()
    expect(card(page, "trust", "F-4")).to_contain_text("by the model")


@jupyter.needs_chromium
def test_questions_outlive_the_kernel_and_approving_twice_acts_once(tmp_path):
    expect.set_options(timeout=jupyter.PATIENCE)
    workspace = tmp_path / "agentlab-workspace"
    parcels, letters = (Tray(name, workspace / "lab26-trays") for name in ("parcels", "letters"))
    with jupyter.jupyterlab(tmp_path) as page:
        shutil.copy(catalog.solution_notebook(catalog.get_lab("26")), workspace / "worked.ipynb")
        jupyter.open_notebook(page, "worked.ipynb")
        jupyter.run_all(page)
        approve_on_two_screens(page, parcels)
        letter = card(page, "letters", "C-1")
        letter.get_by_role("textbox").fill("We keep things for 28 days. Ask for [<b>name</b>].")
        button(letter, "Send").click()
        expect(letter).to_contain_text("Fill in [<b>name</b>].")
        button(card(page, "shelves", "F-3"), "clothing").click()
        expect(card(page, "shelves", "F-3")).to_contain_text("kilt → clothing, by the person")
        agree_twice(page)

        jupyter.restart_kernel(page)
        jupyter.expect_saved_copy(jupyter.cell(page, "parcels"), "C-1 · Done: approved.")
        jupyter.expect_saved_copy(jupyter.cell(page, "letters"), "Ask for [<b>name</b>].")
        jupyter.expect_saved_copy(jupyter.cell(page, "trust"), "F-5 · ")
        listed = jupyter.run_cell(page, "after_restart")
        expect(listed.locator(".jp-InputPrompt")).to_have_text("[1]:")
        expect(listed).to_contain_text("Post the red silk scarf")
        expect(listed).not_to_contain_text("steel watch")

        jupyter.run_all(page)
        expect(card(page, "parcels", "C-1")).to_contain_text("Done: approved.")
        button(card(page, "parcels", "C-2"), "Approve").click()
        expect(card(page, "parcels", "C-2")).to_contain_text("Done: approved.")
        assert parcels.sent() == [WATCH, SCARF]

        box = letter.get_by_role("textbox")
        expect(box).to_have_value("We keep things for 28 days. Ask for [<b>name</b>].")
        box.fill("We keep things for 28 days.")
        button(letter, "Send").click()
        expect(letter).to_contain_text("Done: approved.")
        assert letters.sent() == [("We keep things for 28 days.", "4 Mill Lane")]

        spot_check = card(page, "trust", "F-5")
        expect(spot_check).to_contain_text("(spot check)")
        button(spot_check, "other" if '"bags"' in spot_check.inner_text() else "bags").click()
        expect(card(page, "trust", "F-6")).to_contain_text("(supervised)")
