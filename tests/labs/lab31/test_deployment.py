import signal
import threading

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.core import AgentlabError
from agentlab.course.lab31.parts import process
from agentlab.course.lab31.parts.process import WorkerProcess
from agentlab.course.lab31.parts.validation import cluster_errors, dig, quantity, schema_errors
from tests.labs.lab31.answers import swaps_its_handler, with_more_settings

MADE_OUTSIDE = threading.Event()
KEYS = ["spec", "template", "selector", "matchLabels", "containers", "resources", "limits"]


@pytest.mark.parametrize(
    ("handler", "signals", "last", "is_clean"),
    [
        (None, 1, "started a", False),
        (swaps_its_handler, 1, "done a", True),
        (swaps_its_handler, 2, "abandoned a", False),
    ],
)
def test_a_worker_that_signals_itself_ends_in_the_same_way(
    monkeypatch, handler, signals, last, is_clean
):
    monkeypatch.setattr(process, "CAN_SIGNAL", False)  # as on Windows
    with WorkerProcess(["a", "b"], stop_signal=handler) as worker:
        worker.run(until="started a")
        for _ in range(signals):
            worker.send(signal.SIGTERM)
        worker.run()
        assert (worker.log[-1], worker.exit_status == 0) == (last, is_clean)


def test_an_error_in_the_cell_leaves_no_process_and_no_folder():
    with pytest.raises(KeyError), WorkerProcess(["cursed letter"]) as worker:
        worker.run()
        raise KeyError
    assert not psutil.pid_exists(worker._process.pid)
    assert not worker.heartbeat.parent.exists()


@pytest.mark.parametrize("jobs", [[], ["cursed letter"]], ids=["idle", "deadlocked"])
def test_a_worker_ends_when_its_notebook_has_gone(jobs):
    with WorkerProcess(jobs) as worker:
        worker.run()
        worker._process.stdin.close()
        assert worker._process.wait(60) == 1


def test_a_worker_that_never_reports_is_given_up_on(monkeypatch):
    monkeypatch.setattr(process, "PATIENCE", 0.2)
    with (
        pytest.raises(AgentlabError, match="did nothing"),
        WorkerProcess([], stop_signal=lambda: threading.Event().wait()) as worker,
    ):
        worker.run()


def test_a_value_that_cannot_travel_is_named():
    with pytest.raises(AgentlabError, match=r"MADE_OUTSIDE.*inside the function"):
        WorkerProcess([], stop_signal=lambda: MADE_OUTSIDE)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"resources": {"requests": {"cpu": 1}, "limits": {"cpu": "500m"}}}, "above its limit"),
        ({"resources": {"limits": {"memory": "512MB"}}}, "not a quantity"),
        ({"livenessProbe": {"timeoutSeconds": 5}}, "exactly one"),
        ({"livenessProbe": {"exec": {}, "successThreshold": 2}}, "successThreshold"),
        ({"name": "My_Worker"}, "lower-case"),
    ],
)
def test_the_rules_catch_what_the_schema_allows(change, complaint):
    manifest = with_more_settings("letters", "letters:1", "keys", 60)
    dig(manifest, "spec", "template", "spec", "containers", 0).update(change)
    assert schema_errors(manifest) == []
    (error,) = cluster_errors(manifest)
    assert complaint in error


@given(st.integers(0, 10**6))
def test_quantities_agree_across_units(n):
    assert quantity(f"{n}Gi") == quantity(f"{1024 * n}Mi") == n * 2**30
    assert quantity(f"{n}k") == quantity(f"{n}e3") == quantity(f"{n * 10**6}m")


@given(
    st.recursive(
        st.none() | st.integers() | st.text(max_size=3),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
        max_leaves=6,
    )
)
def test_a_misshapen_spec_gets_a_complaint_and_no_traceback(spec):
    assert cluster_errors({"spec": spec})
