"""The testing kit's speed: a scripted reply beside aimock, the fixture's cost, and long tapes.

    npm install --prefix /tmp/aimock @copilotkit/aimock
    python benchmarks/testing_kit.py /tmp/aimock/node_modules/.bin/llmock

Both servers run in processes of their own, and one client calls them in turn.
"""

import http.client
import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from agentlab.testing import Mock, Recorder, Replay

CALLS, TESTS = 3000, 500
REPLY = "It is raining in Oslo, so take a coat."
CHAT = {"model": "gpt-4o", "messages": [{"role": "user", "content": "The weather in Oslo?"}]}
OURS = f"""
import sys
from agentlab.mock.standalone import open_server
from agentlab.testing import script
open_server({{"gpt-4o": script({REPLY!r})}}, int(sys.argv[1]), False).serve_forever()
"""


def connect(stack, command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = stack.enter_context(subprocess.Popen([*command, str(port)]))
    stack.callback(server.terminate)
    connection = stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", port)))
    for _ in range(600):
        with suppress(ConnectionError):
            connection.connect()
            return connection
        time.sleep(0.1)
    raise SystemExit(f"{command[0]} did not start.")


def seconds_for(connection, body):
    began = time.perf_counter()
    connection.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
    reply = connection.getresponse().read()
    seconds = time.perf_counter() - began
    assert b"raining" in reply, reply
    return seconds


def beside_aimock(llmock, folder):
    fixtures = folder / "fixtures.json"
    rule = {"match": {"userMessage": "weather"}, "response": {"content": REPLY}}
    fixtures.write_text(json.dumps({"fixtures": [rule]}))
    with ExitStack() as stack:
        ours = connect(stack, [sys.executable, "-c", OURS])
        peer = connect(stack, [llmock, "-f", str(fixtures), "--log-level", "silent", "-p"])
        for kind, body in {"whole": CHAT, "streamed": CHAT | {"stream": True}}.items():
            data = json.dumps(body).encode()
            times = [[seconds_for(c, data) for c in (ours, peer)] for _ in range(2 * CALLS)][CALLS:]
            mine, theirs = (1000 * statistics.median(side) for side in zip(*times, strict=True))
            print(f"A {kind} reply: {mine:.3f} ms, aimock {theirs:.3f} ms, {mine / theirs:.2f}x")


def fixture_cost(folder):
    def seconds(fixture, body):
        test = f"import pytest\n@pytest.mark.parametrize('n', range({TESTS}))\n"
        (folder / "test_it.py").write_text(f"{test}def test_it(n, {fixture}):\n    {body}\n")
        command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        return float(re.search(rf"{TESTS} passed.* in ([\d.]+)s", done.stdout)[1])

    bare, used = seconds("", "pass"), seconds("agentlab_mock", "agentlab_mock.script('Hi')")
    print(f"The fixture adds {1000 * (used - bare) / TESTS:.2f} ms a test, its imports included")


def long_tapes(folder):
    replays = {}
    for size in (1_000, 10_000):
        recorder = Recorder(Mock({"m": lambda _: REPLY}).model("m"), folder / f"{size}.tape")
        for number in range(size):
            recorder.ask(f"Question {number}")
        began = time.perf_counter()
        replays[size] = Replay(recorder.path)
        print(f"A tape of {size:,} loads in {time.perf_counter() - began:.2f} s")
    times = {size: [] for size in replays}
    for number in range(CALLS):
        for size, replay in replays.items():
            began = time.perf_counter()
            replay.ask(f"Question {number * 7919 % size}")
            times[size].append(time.perf_counter() - began)
    short, long = (1e6 * statistics.median(each) for each in times.values())
    print(f"A replayed call: {short:.0f} µs of 1,000, {long:.0f} µs of 10,000, {long / short:.2f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        beside_aimock(sys.argv[1], Path(scratch))
        fixture_cost(Path(scratch))
        long_tapes(Path(scratch))
