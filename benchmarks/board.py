"""600 simulated learners, each checking every ten seconds, against the real `agentlab board`.

Each has a workspace, and reports through the outbox and thread that a kernel uses. The lag runs
from a check to its mark in the instructor's page, in Chromium. Run from the repository's root:

    python -m benchmarks.board [--seconds N]
"""

import argparse
import shutil
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from agentlab.checking.verdict import Outcome, Verdict
from agentlab.course import catalog
from agentlab.session.classroom.board_client import BoardClient
from agentlab.session.progress import MARKER, Progress
from agentlab.workshop.board.store import BoardStore
from tests.board.room import board_process

LEARNERS, EVERY = 600, 10
LAB = catalog.get_lab("03")
CRITERION = LAB.exercises[0].criteria[0]
FAILED = Verdict(LAB.exercises[0].id, "failed", (Outcome(CRITERION.id, "", "failed"),))

# Notes when each learner's count of tries first reaches each number.
WATCH = """() => {
    window.shown = {};
    new MutationObserver(changes => {
        for (const row of changes.flatMap(change => [...change.addedNodes])) {
            const cell = row.querySelector(".tried");
            const tries = cell ? Number(cell.querySelector("small")?.textContent ?? 1) : 0;
            for (let n = 1; n <= tries; n++)
                shown[`${row.querySelector("bdi").textContent}/${n}`] ??= Date.now() / 1000;
        }
    }).observe(document.getElementById("grid"), {childList: true});
}"""


def join(folder, board, number):
    (folder / str(number) / MARKER).mkdir(parents=True)
    client = BoardClient(Progress(folder / str(number)))
    client.join(board.address, board.code, f"Learner {number}")
    return client


def work(clients, rounds):
    """Return when each check was made."""
    made, began = {}, time.monotonic()

    def check(number, round_):
        made[f"Learner {number}/{round_ + 1}"] = time.time()
        clients[number].report_check(LAB.id, FAILED)

    with ThreadPoolExecutor(32) as pool:  # one learner's disk must not hold up the next
        for turn in range(rounds * LEARNERS):
            time.sleep(max(0, began + turn * EVERY / LEARNERS - time.monotonic()))
            pool.submit(check, turn % LEARNERS, turn // LEARNERS)
    print(f"{len(made):,} checks by {LEARNERS} learners in {time.monotonic() - began:.0f} s")
    return made


def sample_memory(server, samples, stop):
    while not stop.wait(0.1):
        samples.append(server.memory_info().rss)


def main():
    parser = argparse.ArgumentParser(description="Load the board with 600 simulated learners.")
    parser.add_argument("--seconds", type=int, default=60)
    rounds = max(1, parser.parse_args().seconds // EVERY)
    with (
        tempfile.TemporaryDirectory() as scratch,
        board_process(Path(scratch, "board")) as board,
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=shutil.which("chromium"))) as browser,
    ):
        server, memory, stop = psutil.Process(board.pid), [], threading.Event()
        sampler = threading.Thread(target=sample_memory, args=(server, memory, stop), daemon=True)
        sampler.start()
        clients = [join(Path(scratch), board, number) for number in range(LEARNERS)]
        page = browser.new_page()
        page.goto(board.page)
        page.get_by_label("Lab", exact=True).select_option(LAB.id)
        page.evaluate(WATCH)
        cpu = sum(server.cpu_times()[:2])
        made = work(clients, rounds)
        cpu = sum(server.cpu_times()[:2]) - cpu
        for client in clients:
            client.sender.wait(30)
        page.wait_for_timeout(5000)
        shown = page.evaluate("shown")
        stop.set()
        sampler.join()
        with closing(BoardStore(Path(scratch, "board"))) as store:
            tries = [row[0] for row in store.rows("SELECT tries FROM results")]
    lags = sorted(shown[key] - at for key, at in made.items() if key in shown)
    print(f"  lost posts      {len(made) - sum(min(n, rounds) for n in tries)} (target: 0)")
    print(f"  counted twice   {sum(max(0, n - rounds) for n in tries)}")
    print(f"  never shown     {len(made) - len(lags)}")
    print(
        f"  page's lag      median {statistics.median(lags):.2f} s, "
        f"99th percentile {lags[len(lags) * 99 // 100]:.2f} s, "
        f"worst {lags[-1]:.2f} s (target: under 2 s)"
    )
    print(f"  server's peak   {max(memory) / 1e6:.0f} MB (target: under 200 MB)")
    print(f"  server's CPU    {1000 * cpu / len(made):.1f} ms for each check, the page included")


if __name__ == "__main__":
    main()
