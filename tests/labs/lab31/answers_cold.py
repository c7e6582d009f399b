"""Answers to lab 31 that were written from the learner notebook alone."""

import signal
import threading
import time

from agentlab.workshop.authoring.samples import right, wrong


@right("work")
def loop_with_an_else(queue, handle, beat, stopping):
    while not stopping.is_set():
        beat()
        job = queue.take()
        if job is None:
            continue
        try:
            handle(job)
        except Exception:
            queue.give_back(job)
        else:
            queue.done(job)


@wrong("work", fails="lets_an_exit_out")
def catches_system_exit_too(queue, handle, beat, stopping):
    while not stopping.is_set():
        beat()
        if job := queue.take():
            try:
                handle(job)
                queue.done(job)
            except BaseException:
                queue.give_back(job)


@right("probe")
def asks_whether_it_exists(heartbeat, max_age):
    return 0 if heartbeat.exists() and time.time() - heartbeat.stat().st_mtime <= max_age else 1


@wrong("probe", fails="passes_a_healthy_worker")
def true_means_alive(heartbeat, max_age):
    return heartbeat.exists() and time.time() - heartbeat.stat().st_mtime <= max_age


@right("stop_signal")
def one_handler_for_both():
    event = threading.Event()

    def handler(number, frame):
        if event.is_set():
            raise SystemExit(1)
        event.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handler)
    return event


@wrong("stop_signal", fails="drains_on_sigterm")
def handler_without_parameters():
    event = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda: event.set())
    return event


@right("deployment")
def built_from_its_parts(name, image, secret, longest_job):
    key = {"secretKeyRef": {"name": secret, "key": "api-key"}}
    container = {
        "name": "worker",
        "image": image,
        "resources": {"requests": {"memory": "256Mi"}, "limits": {"memory": "512Mi"}},
        "env": [{"name": "AGENTLAB_API_KEY", "valueFrom": key}],
        "livenessProbe": {"exec": {"command": ["python", "probe.py"]}, "timeoutSeconds": 5},
    }
    pod = {"containers": [container], "terminationGracePeriodSeconds": longest_job + 30}
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": 3, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


@wrong("deployment", fails="fits_the_schema")
def grace_period_one_level_up(name, image, secret, longest_job):
    manifest = built_from_its_parts(name, image, secret, longest_job)
    spec, field = manifest["spec"], "terminationGracePeriodSeconds"
    spec[field] = spec["template"]["spec"].pop(field)
    return manifest
