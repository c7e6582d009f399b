import os
import signal
import sys
import threading
import time
from datetime import datetime
from itertools import count
from signal import SIGINT, SIGTERM
from types import FrameType, SimpleNamespace

from agentlab.workshop.authoring.samples import right, wrong


@right("work")
def breaks_out(queue, handle, beat, stopping, flaw=None):
    caught = (ValueError, OSError) if flaw == "known errors" else Exception
    while flaw == "never stops" or not stopping.is_set():
        if flaw != "beats when busy":
            beat()
        job = queue.take()
        if job is None or (flaw == "truthiness" and not job):
            if flaw == "sleeps":
                time.sleep(0.02)
            continue
        if flaw == "drops" and stopping.is_set():
            break
        if flaw == "done first":
            queue.done(job)
        beat()
        try:
            handle(job)
            if flaw != "done first":
                queue.done(job)
        except SystemExit:
            (queue.done if flaw == "done on exit" else queue.give_back)(job)
            raise
        except caught:
            (queue.done if flaw == "hides failure" else queue.give_back)(job)


@wrong("work", fails="finishes_then_stops")
def never_stops(*given):
    breaks_out(*given, "never stops")


@wrong("work", fails="beats_every_turn")
def silent_when_idle(*given):
    breaks_out(*given, "beats when busy")


@wrong("work", fails="finishes_then_stops")
def drops_the_last_job(*given):
    breaks_out(*given, "drops")


@wrong("work", fails="does_the_jobs")
def marks_done_first(*given):
    breaks_out(*given, "done first")


@wrong("work", fails="survives_a_bad_job")
def marks_a_failure_done(*given):
    breaks_out(*given, "hides failure")


@wrong("work", fails="beats_every_turn")
def beats_from_a_thread(queue, handle, beat, stopping):
    breaks_out(queue, handle, lambda: threading.Thread(target=beat).start(), stopping)


@wrong("work", fails="does_the_jobs")
def skips_job_zero(*given):
    breaks_out(*given, "truthiness")


@wrong("work", fails="beats_every_turn")
def sleeps_when_idle(*given):
    breaks_out(*given, "sleeps")


@wrong("work", fails="survives_a_bad_job")
def catches_only_known_errors(*given):
    breaks_out(*given, "known errors")


@wrong("work", fails="lets_an_exit_out")
def marks_an_interrupted_job_done(*given):
    breaks_out(*given, "done on exit")


@wrong("work", fails="finishes_then_stops")
def tests_stopping_only_after_a_turn(queue, handle, beat, stopping):
    turns = count()
    late = SimpleNamespace(is_set=lambda: next(turns) and stopping.is_set())
    breaks_out(queue, handle, beat, late)


@wrong("work", fails="does_the_jobs", hard_coded=True)
def always_three_letters(queue, handle, beat, stopping):
    for number in (1, 2, 3):
        beat()
        queue.take()
        handle(f"letter {number}")
        queue.done(f"letter {number}")


@right("probe")
def with_datetimes(heartbeat, max_age):
    if not heartbeat.is_file():
        return 1
    return int(datetime.now().timestamp() > heartbeat.lstat().st_mtime + max_age)


@wrong("probe", fails="fails_a_deadlocked_worker")
def only_cats(heartbeat, max_age):
    return 0 if heartbeat.exists() else 1


@wrong("probe", fails="passes_a_healthy_worker")
def true_for_alive(heartbeat, max_age):
    return not with_datetimes(heartbeat, max_age)


@wrong("probe", fails="fails_without_a_heartbeat")
def trusts_a_missing_file(heartbeat, max_age):
    return int(heartbeat.exists() and time.time() - heartbeat.stat().st_mtime > max_age)


@wrong("probe", fails="obeys_max_age", hard_coded=True)
def always_two_seconds(heartbeat, max_age):
    return with_datetimes(heartbeat, 2)


@wrong("probe", fails="fails_without_a_heartbeat")
def creates_a_missing_file(heartbeat, max_age):
    status = with_datetimes(heartbeat, max_age)
    heartbeat.open("a").close()
    return status


@wrong("probe", fails="obeys_max_age")
def refreshes_a_recent_heartbeat(heartbeat, max_age):
    if not (status := with_datetimes(heartbeat, max_age)):
        heartbeat.touch()
    return status


def install(handler, numbers=(SIGTERM, SIGINT)):
    for number in numbers:
        signal.signal(number, handler)


@right("stop_signal")
def swaps_its_handler():
    event = threading.Event()

    def first(number: int, frame: FrameType | None) -> None:
        print("Stopping after this job.")
        install(lambda *_: sys.exit(1))
        event.set()

    install(first)
    return event


@wrong("stop_signal", fails="drains_on_sigterm")
def exits_at_once():
    install(lambda *_: sys.exit(0))
    return threading.Event()


@wrong("stop_signal", fails="drains_on_sigint", hard_coded=True)
def only_sigterm():
    event = threading.Event()
    install(lambda *_: sys.exit(1) if event.is_set() else event.set(), [SIGTERM])
    return event


@wrong("stop_signal", fails="quits_on_a_second_signal")
def replaces_one_handler_only():
    event = threading.Event()
    install(lambda number, _: (event.set(), install(lambda *_: sys.exit(1), [number])))
    return event


@wrong("stop_signal", fails="quits_on_a_second_signal")
def skips_the_cleanup():
    event = threading.Event()
    install(lambda *_: os._exit(1) if event.is_set() else event.set())
    return event


@wrong("stop_signal", fails="quits_on_a_second_signal")
def endlessly_patient():
    event = threading.Event()
    install(lambda *_: event.set())
    return event


@wrong("stop_signal", fails="drains_on_sigterm")
def handler_takes_no_arguments():
    event = threading.Event()
    install(event.set)
    return event


@right("deployment")
def with_more_settings(name, image, secret, longest_job, labels=None, **changes):
    key = {"secretKeyRef": {"key": "api-key", "name": secret, "optional": False}}
    container = {
        "name": name,
        "image": image,
        "env": [{"name": "TZ", "value": "UTC"}, {"name": "AGENTLAB_API_KEY", "valueFrom": key}],
        "resources": {"requests": {"memory": "256Mi", "cpu": "250m"}, "limits": {"memory": ".5Gi"}},
        "livenessProbe": {"exec": {"command": ["python", "probe.py"]}, "timeoutSeconds": 10},
    }
    pod = {"containers": [container | changes], "terminationGracePeriodSeconds": longest_job + 60}
    template = {"metadata": {"labels": labels or {"run": name, "tier": "back"}}, "spec": pod}
    spec = {"selector": {"matchLabels": {"run": name}}, "replicas": 3, "template": template}
    return {"kind": "Deployment", "apiVersion": "apps/v1", "metadata": {"name": name}, "spec": spec}


@wrong("deployment", fails="fits_the_schema")
def misspells_a_field(*given):
    return with_more_settings(*given, livenessprobe={})


@wrong("deployment", fails="fits_the_cluster")
def selects_other_pods(*given):
    return with_more_settings(*given, labels={"run": "worker"})


@wrong("deployment", fails="takes_the_key_from_a_secret")
def pastes_the_key(name, image, secret, longest_job):
    env = [{"name": "AGENTLAB_API_KEY", "value": secret}]
    return with_more_settings(name, image, secret, longest_job, env=env)


@wrong("deployment", fails="probes_liveness")
def cats_the_heartbeat(*given):
    return with_more_settings(*given, livenessProbe={"exec": {"command": ["cat", "heartbeat"]}})


@wrong("deployment", fails="waits_for_the_longest_job")
def no_time_to_finish(name, image, secret, longest_job):
    return with_more_settings(name, image, secret, -30)


@wrong("deployment", fails="waits_for_the_longest_job")
def margin_as_a_percentage(name, image, secret, longest_job):
    return with_more_settings(name, image, secret, int(longest_job * 1.1) - 60)


@wrong("deployment", fails="takes_the_key_from_a_secret")
def guesses_the_secrets_name(name, image, secret, longest_job):
    return with_more_settings(name, image, f"{name}-keys", longest_job)


@wrong("deployment", fails="runs_three_replicas", hard_coded=True)
def always_letters(*given):
    return with_more_settings("letters", "letters:1.4.0", "model-keys", 120)
