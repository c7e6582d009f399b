"""Drive the real `agentlab start` in Chromium, as a learner would.

To look at any notebook: python -m tests.browser.jupyter NOTEBOOK OUTDIR [--dark]
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from agentlab.display.markup import SAVED_COPY

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")

PANEL = "window.jupyterapp.shell.currentWidget"
PATIENCE = 120_000  # milliseconds: a busy machine is slow, not broken


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    workspace: Path
    said: str


@contextmanager
def started(folder, *args, env=None):
    """Run `agentlab start` in `folder`, which also stands in for the user's Jupyter folders."""
    config = folder / "jupyter-config"
    tracker = config / "lab/user-settings/@jupyterlab/notebook-extension"
    tracker.mkdir(parents=True, exist_ok=True)
    # With windowing, only the cells in view are in the page.
    _write_json(tracker / "tracker.jupyterlab-settings", {"windowingMode": "none"})
    _write_json(config / "jupyter_lab_config.json", {"LabApp": {"expose_app_in_browser": True}})
    own = {"JUPYTER_CONFIG_DIR": str(config), "JUPYTER_DATA_DIR": str(folder / "jupyter-data")}
    log = folder / "jupyter.log"
    with log.open("wb") as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", "agentlab", "start", "--no-browser", *(args or ["--port=0"])],
            cwd=folder,
            env={**os.environ, "PYTHONUTF8": "1", **own, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
        )
    with process:
        try:
            said = ""
            while not (url := re.search(r"http://\S+", said)):
                line = process.stdout.readline()
                assert line, f"agentlab start ended:\n{said}{log.read_text(encoding='utf-8')}"
                said += line
            yield Server(process, url[0], Path(re.search("Workspace: (.*)", said)[1]), said)
        finally:
            process.send_signal(signal.SIGTERM)
            try:
                process.wait(30)
            finally:
                process.kill()


@contextmanager
def jupyterlab(folder=None, env=None):
    """Yield a page on a new workspace's contents. The workspace is FOLDER/agentlab-workspace."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        started(Path(folder or scratch), env=env) as server,
        sync_playwright() as playwright,
    ):
        flags = ["--disable-background-networking", "--disable-component-update"]
        with closing(playwright.chromium.launch(executable_path=CHROMIUM, args=flags)) as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            page.set_default_timeout(PATIENCE)
            page.goto(server.url)
            page.locator(".jp-MarkdownViewer h1").wait_for()
            page.locator("#jupyterlab-splash").wait_for(state="detached")
            yield page


def open_lab(page, lab_id):
    """Follow the contents page's link to a lab, and wait for its kernel."""
    _command(page, "docmanager:open", path="Contents.md")
    page.locator(".jp-MarkdownViewer a", has_text=f"{lab_id} · ").first.click()
    _wait_for_notebook(page, f"{lab_id}_")


def open_notebook(page, name):
    """Open any notebook that is in the workspace."""
    _command(page, "docmanager:open", path=name)
    _wait_for_notebook(page, name)


def run_all(page):
    _command(page, "notebook:run-all-cells")
    wait_until_idle(page)


def run_cell(page, tag, text=None):
    """Run the cell with this tag, such as "answer:plan", after replacing its text. Return it."""
    index = _index_of(page, tag)
    page.evaluate(
        f"""([index, text]) => {{
            const notebook = {PANEL}.content;
            notebook.deselectAll();
            notebook.activeCellIndex = index;
            if (text !== null) notebook.activeCell.model.sharedModel.setSource(text);
        }}""",
        [index, text],
    )
    _command(page, "notebook:run-cell")
    wait_until_idle(page)
    return cell(page, tag)


def cell(page, tag):
    """The locator of the cell with this tag."""
    return _current_tab(page).locator(".jp-Notebook-cell").nth(_index_of(page, tag))


def wait_until_idle(page):
    page.wait_for_function(
        f"""() => {PANEL}.sessionContext.session?.kernel?.status === "idle"
            && {PANEL}.content.widgets.every(cell => cell.model.executionState !== "running")"""
    )


def save(page):
    _command(page, "docmanager:save")


def restart_kernel(page):
    page.evaluate(f"async () => {{ await {PANEL}.sessionContext.restartKernel() }}")
    wait_until_idle(page)


def expect_to_read(within, *texts):
    """Only visible text counts: a cell holds both a widget and its copy, and hides one."""
    for text in texts:
        expect(within).to_contain_text(text, use_inner_text=True)


def expect_saved_copy(within, *texts):
    expect_to_read(within, SAVED_COPY, *texts)
    expect(within.locator(".jupyter-widgets:visible")).to_have_count(0)
    assert not re.search("Loading widget|Error displaying", within.inner_text())


def use_dark_theme(page):
    _command(page, "apputils:change-theme", theme="JupyterLab Dark")
    page.locator("body[data-jp-theme-light=false]").wait_for(state="attached")
    page.locator("#jupyterlab-splash").wait_for(state="detached")


def screenshot(page, path):
    page.screenshot(path=path, animations="disabled")


def screenshot_notebook(page, folder, prefix):
    """Save the open notebook from top to bottom, a screenful a file, and return the paths."""
    view = _current_tab(page).locator(".jp-WindowedPanel-outer")
    step, length = view.evaluate("view => [view.clientHeight - 60, view.scrollHeight]")
    last = view.evaluate(
        "view => view.querySelector('.jp-Notebook-footer').getBoundingClientRect().top"
        " - view.getBoundingClientRect().top + view.scrollTop"
    )
    paths = []
    for number, top in enumerate(range(0, int(min(length, last)), step), 1):
        view.evaluate("(view, top) => { view.scrollTop = top }", top)
        page.wait_for_timeout(300)  # editors draw only what is in view
        paths.append(Path(folder) / f"{prefix}-{number:02}.png")
        view.screenshot(path=paths[-1], animations="disabled")
    return paths


def _command(page, name, **arguments):
    page.evaluate(
        "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }",
        [name, arguments],
    )


def _current_tab(page):
    return page.locator(f"[id='{page.evaluate(f'{PANEL}.id')}']")


def _wait_for_notebook(page, prefix):
    page.wait_for_function(
        f"prefix => {PANEL}?.context?.path.startsWith(prefix) && {PANEL}.context.isReady",
        arg=prefix,
    )
    wait_until_idle(page)


def _index_of(page, tag):
    tags = page.evaluate(f"{PANEL}.content.widgets.map(c => c.model.getMetadata('tags') ?? [])")
    found = [index for index, cell_tags in enumerate(tags) if tag in cell_tags]
    assert found, f"No cell is tagged {tag!r}."
    return found[0]


def _write_json(path, data):
    path.write_text(json.dumps(data), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description="Run a notebook and save screenshots of it.")
    parser.add_argument("notebook", type=Path)
    parser.add_argument("outdir", type=Path)
    parser.add_argument("--dark", action="store_true")
    args = parser.parse_args()
    if not CHROMIUM or not args.notebook.is_file():
        parser.error(f"{args.notebook} is not a file" if CHROMIUM else "no chromium on PATH")
    args.outdir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch) / "agentlab-workspace"
        workspace.mkdir()
        shutil.copy(args.notebook, workspace)
        with jupyterlab(scratch) as page:
            page.set_viewport_size({"width": 1100, "height": 1500})
            _command(page, "application:toggle-left-area")
            if args.dark:
                use_dark_theme(page)
            open_notebook(page, args.notebook.name)
            run_all(page)
            page.wait_for_timeout(1500)  # widgets and diagrams are drawn after the kernel is idle
            prefix = args.notebook.stem + ("-dark" if args.dark else "")
            print(*screenshot_notebook(page, args.outdir, prefix), sep="\n")
            for error in page.locator("[data-mime-type='application/vnd.jupyter.error']").all():
                print(f"A cell raised:\n{error.inner_text()}", file=sys.stderr)


if __name__ == "__main__":
    main()
