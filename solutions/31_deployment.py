# %% [markdown]
# Your agent answers letters from a queue, and from tonight it runs with nobody watching. Two things
# will happen to it. At some point it will hang. And on every release it will be told to stop, in
# the middle of a letter. You will make it survive both, and write the file that runs it.
#
# By the end you can:
#
# - write a worker whose heartbeat means that work is getting done, and a probe that reads it;
# - stop a process without losing the job in hand;
# - write a Kubernetes 1.35 Deployment, and say what validating it does not prove.
#
# You need neither Docker nor a cluster. The workers are real processes on your own machine.

# %%
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path

from agentlab import open_lab
from agentlab.core import AgentlabError
from agentlab.course.lab31.scenario import WorkerProcess, cluster_errors, schema_errors
from agentlab.display import table

lab = open_lab("31")

# %% [markdown]
# ## Who watches the worker
#
# A *container* is a process packed with all the files that it needs. *Kubernetes* runs containers
# on a cluster of machines, each in a wrapper called a *pod*. It knows nothing about agents, and has
# just two dealings with yours:
#
# ```mermaid
# flowchart LR
#     K[Kubernetes] -- "are you alive?" --> P[probe] -- reads --> H[(heartbeat file)]
#     K -- "please stop: SIGTERM" --> W[worker]
#     W -- touches --> H
#     W -- takes jobs from --> Q[(queue)]
# ```
#
# `WorkerProcess` starts a worker, and lets you play Kubernetes. Its jobs call no model: each stands
# for one run of an agent. `run` lets it work until it is idle, stuck or gone.

# %%
with WorkerProcess(["letter 1", "letter 2"]) as worker:
    worker.run()
worker.log

# %% [markdown]
# ## 1 · The loop
#
# That worker's loop is the simplest possible. **Predict:** handling a torn letter raises an
# exception. What becomes of letter 3?

# %%
with WorkerProcess(["letter 1", "torn letter", "letter 3"]) as worker:
    try:
        worker.run()
    except AgentlabError as error:
        print(error)
worker.log

# %% [markdown]
# One bad job took the whole worker down, and letter 3 was never started. Write a better loop. It
# has two more duties. It calls `beat`, which touches the *heartbeat* file to show that it is alive.
# And it watches `stopping`, a `threading.Event`: a flag that someone else raises with `.set()`, and
# that you read with `.is_set()`.
#
# ### Exercise 1: write the worker's loop
#
# *7 minutes · easy*


# %% tags=["answer:work"]
def work(queue, handle: Callable, beat: Callable, stopping: threading.Event) -> None:
    """Do one job after another, and return once `stopping` is set.

    Call `beat()` before every `queue.take()`, from this loop and not from a thread.
    `take()` returns a job, or None if it has waited a moment and there is none: do not sleep.
    Call `handle(job)`, and then `queue.done(job)`. If `handle` raises an Exception, call
    `queue.give_back(job)` instead, and carry on. SystemExit is not an Exception: let it out.
    Always finish a job that you have taken. Take no other after `stopping` is set.
    """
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


# %% tags=["check:work"]
lab.check("work", work)

# %% [markdown] tags=["explain:work"]
# `stopping` is read in one place, between jobs, so a stop never splits one. `done` comes after the
# work: if the process dies first, a real queue hands the job to another worker, which is why jobs
# must be safe to repeat. An idle worker beats too, or a quiet night would look like a hang. In
# production you would also log the exception, and have the queue set a job aside after a few
# failures, so that one torn letter does not go round for ever.

# %% [markdown]
# ## 2 · A probe that cannot fail
#
# Kubernetes restarts a process that exits. One that hangs looks fine from outside, so Kubernetes
# runs a *liveness probe*: a command, every ten seconds by default. Exit status 0 means alive, and
# three failures in a row mean a restart. Many tutorials give a worker this one:
#
# ```yaml
# livenessProbe:
#   exec:
#     command: ["cat", "/tmp/heartbeat"]
# ```
#
# Here is the same in Python.


# %%
def cat_probe(heartbeat, max_age):
    try:
        heartbeat.read_text()
    except OSError:
        return 1
    return 0


# %% [markdown]
# A cursed letter makes the worker wait for a lock that it holds itself: a *deadlock*. Start a
# healthy worker and a cursed one, wait, and probe both. **Predict** the two exit statuses.


# %%
def examine(probe, work=None):
    with WorkerProcess([], work) as healthy, WorkerProcess(["cursed letter"], work) as cursed:
        healthy.run()
        cursed.run()
        time.sleep(2.5)
        return table(
            {"worker": w.log[-1], "running": w.is_running, "probe says": probe(w.heartbeat, 2)}
            for w in (healthy, cursed)
        )


examine(cat_probe)

# %% [markdown]
# Both pass, and the deadlocked one will pass for ever. The file was made by the first beat, and
# nothing removes it. This probe asks whether the worker was *ever* alive.
#
# ### Exercise 2: repair the probe
#
# *5 minutes · easy*


# %% tags=["answer:probe"]
def probe(heartbeat: Path, max_age: float) -> int:
    """Return an exit status: 0 if the file was modified in the last `max_age` seconds, else 1.

    The file is empty; its modification time is the heartbeat. If there is no file, return 1.
    Only look: do not change the file.
    """
    try:
        age = time.time() - heartbeat.stat().st_mtime
    except FileNotFoundError:
        return 1
    return 0 if age <= max_age else 1


# %% tags=["check:probe"]
lab.check("probe", probe)

# %% [markdown] tags=["explain:probe"]
# It asks when, not whether. A worker that never beat has no file, and that is a failure too: it may
# have hung while starting. The result is an exit status, where 0 is good, so returning `True` for
# alive would restart every healthy worker. Choose `max_age` well above your longest job, because
# the loop does not beat during one.

# %%
lab.demo("probe", lambda: examine(probe))

# %% [markdown]
# Long jobs make it tempting to beat from a background thread. **Predict** what your repaired probe
# says about this worker.


# %%
def beats_in_the_background(queue, handle, beat, stopping):
    def keep_beating():
        while True:
            beat()
            time.sleep(0.1)

    threading.Thread(target=keep_beating, daemon=True).start()
    while True:
        if job := queue.take():
            handle(job)


lab.demo("probe", lambda: examine(probe, beats_in_the_background))

# %% [markdown]
# The deadlock is hidden again. That heartbeat proves that the heartbeat's thread is alive. A beat
# is worth something only if it comes from the code that does the work. For long jobs, set `max_age`
# above the longest, or beat after each step of one.
#
# ## 3 · Being told to stop
#
# To replace a worker, Kubernetes sends it a *signal*, SIGTERM. After a *grace period*, 30 seconds
# by default, it kills whatever is left. (Windows cannot send SIGTERM to another process, so there
# this lab's worker raises it on itself.) **Predict:** what happens to letter 2?


# %%
def release(**parts):
    with WorkerProcess(["letter 1", "letter 2", "letter 3"], **parts) as worker:
        worker.run(until="started letter 2")
        worker.send(signal.SIGTERM)
        worker.run()
        print(*worker.log, f"exit status {worker.exit_status}", sep="\n")


release()

# %% [markdown]
# Started, and never done. By default SIGTERM, which is signal 15, ends Python on the spot, without
# even running a `finally`. The model calls were paid for, and half a reply may have gone out. (As a
# container's first process, Python ignores the signal instead, and is killed mid-job after the
# grace period.)
#
# `signal.signal(signal.SIGTERM, handler)` replaces that default. When the signal comes, Python
# interrupts whatever it is doing, calls `handler(number, frame)`, and then carries on. SIGINT,
# which Ctrl+C sends, works in the same way.
#
# ### Exercise 3: turn a signal into a request
#
# *7 minutes · medium*
#
# The check sends your function to a real worker and signals that. Do not call it in the notebook:
# it would take over the kernel's stop button.


# %% tags=["answer:stop_signal"]
def stop_signal() -> threading.Event:
    """Install a handler for SIGTERM and SIGINT, and return a new Event that is not yet set.

    The first signal sets the event and does nothing else, so that the job in hand can finish.
    A second signal, of either kind, means that someone will not wait: raise SystemExit(1).
    This runs in another process, so make the event and the handler inside this function.
    """
    stopping = threading.Event()

    def ask_to_stop(number, frame):
        if stopping.is_set():
            raise SystemExit(1)
        stopping.set()

    signal.signal(signal.SIGTERM, ask_to_stop)
    signal.signal(signal.SIGINT, ask_to_stop)
    return stopping


# %% tags=["check:stop_signal"]
lab.check("stop_signal", stop_signal)

# %% [markdown] tags=["explain:stop_signal"]
# A handler can run between any two steps of the program, so it does as little as it can: it raises
# a flag, and the loop picks a safe place to stop. `SystemExit` is not an `Exception`, so it passes
# through the loop's `except Exception`. Kubernetes never sends the second signal; that is for a
# person at a terminal. In a container the handler matters twice over: the first process there
# ignores a SIGTERM that it has no handler for, so it works on until it is killed.

# %% [markdown]
# The same release, with your loop and your handler. Letter 2 should finish, and letter 3 should
# stay in the queue for the next worker.

# %%
lab.demo(["work", "stop_signal"], lambda: release(work=work, stop_signal=stop_signal))

# %% [markdown]
# ## 4 · The image and the Deployment
#
# Put your functions in two files. `worker.py` ends with
# `work(queue, handle, heartbeat.touch, stop_signal())`, and `probe.py` with
# `sys.exit(probe(heartbeat, max_age))`. A *Dockerfile* is the recipe for the *image* that
# containers are started from. This lab does not build it.
#
# ```dockerfile
# FROM python:3.12-slim
# ENV PYTHONUNBUFFERED=1
# WORKDIR /app
# COPY requirements.txt .
# RUN pip install --no-cache-dir -r requirements.txt
# COPY worker.py probe.py ./
# USER 10001
# CMD ["python", "worker.py"]
# ```
#
# - The requirements are copied first, so that editing your code does not install them again.
# - No key is in it. Anyone who can fetch an image can read all of it.
# - `USER` gives up root. Keep the heartbeat in `/tmp`, where that user can write.
# - `CMD` is a list. Written as plain text it runs in a shell, which may not pass SIGTERM on.
#
# A *Deployment* tells Kubernetes to keep some copies, or *replicas*, of a pod running. It makes
# pods from its `template`, and knows them as its own by the labels in its `selector`. Such a file,
# a *manifest*, is usually YAML, which loads as dicts and lists. This draft has three mistakes.

# %%
import yaml

DRAFT = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: letters}
spec:
  replica: 3
  selector:
    matchLabels: {app: letters}
  template:
    metadata:
      labels: {app: letter}
    spec:
      containers:
        - name: worker
          image: letters:1.4.0
          resources:
            requests: {memory: 1Gi}  # set aside for it
            limits: {memory: 512Mi}  # it is killed above this
"""
draft = yaml.safe_load(DRAFT)

# %% [markdown]
# `schema_errors` runs the tool kubernetes-validate, in strict mode, against the published schema of
# Kubernetes 1.35. **Predict:** how many of the three can it find?

# %%
print(schema_errors(draft))
draft["spec"]["replicas"] = draft["spec"].pop("replica", 3)
print("After mending that:", schema_errors(draft))

# %% [markdown]
# One, and then it declares the draft valid. A schema knows each field's name and type, but not how
# two fields relate. A cluster would refuse the other two. `cluster_errors` is this lab's own short
# list of such rules; with a cluster to hand, `kubectl apply --dry-run=server` applies all of them.

# %%
cluster_errors(draft)

# %% [markdown]
# The draft also lacks everything that you built today, and the model's key. A key lives in a
# *Secret*, a separate object that you create once, so that the manifest can go into git:
#
# ```sh
# kubectl create secret generic model-keys --from-file=api-key=key.txt
# ```
#
# A container then refers to it. These entries go beside `image`:
#
# ```yaml
# env:
#   - name: SOME_VARIABLE
#     valueFrom:
#       secretKeyRef: {name: model-keys, key: api-key}
# livenessProbe:
#   exec:
#     command: ["some", "command"]
#   timeoutSeconds: 1  # the default: a slower probe has failed
# ```
#
# ### Exercise 4: write the Deployment
#
# *12 minutes · medium*


# %% tags=["answer:deployment"]
def deployment(name: str, image: str, secret: str, longest_job: int) -> dict:
    """Return a valid Deployment called `name`, as a dict: three replicas of one container.

    The container runs `image`, and has:
    - a memory request of 256Mi and a limit of 512Mi;
    - the variable AGENTLAB_API_KEY, from the key "api-key" of the Secret named `secret`;
    - a liveness probe that runs ["python", "probe.py"], with a time-out of 5 to 10 seconds,
      since Python starts slowly on a busy machine.

    Beside `containers`, set `terminationGracePeriodSeconds` to 5 to 60 more than `longest_job`,
    which is in seconds.
    """
    key = {"secretKeyRef": {"name": secret, "key": "api-key"}}
    container = {
        "name": "worker",
        "image": image,
        "env": [{"name": "AGENTLAB_API_KEY", "valueFrom": key}],
        "resources": {"requests": {"memory": "256Mi"}, "limits": {"memory": "512Mi"}},
        "livenessProbe": {"exec": {"command": ["python", "probe.py"]}, "timeoutSeconds": 5},
    }
    pod = {"terminationGracePeriodSeconds": longest_job + 15, "containers": [container]}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {
            "replicas": 3,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
        },
    }


# %% tags=["check:deployment"]
lab.check("deployment", deployment)

# %% [markdown] tags=["explain:deployment"]
# The grace period is what makes exercise 3 count: with the default of 30 seconds, a two-minute job
# is killed however politely you handle the signal. The manifest names the Secret and never holds
# the key. There is no *readiness* probe, which decides whether a pod is sent requests, because this
# worker fetches its own. If yours takes long to reach its first beat, add a `startupProbe`, which
# holds the liveness probe back until it has passed once.

# %% [markdown]
# Here is yours as the file that you would hand to `kubectl apply -f`. If you used one dict in two
# places, YAML marks the first with `&id001` and refers to it with `*id001`.


# %%
def as_yaml():
    manifest = deployment("letters", "letters:1.4.0", "model-keys", longest_job=120)
    print(yaml.safe_dump(manifest, sort_keys=False))


lab.demo("deployment", as_yaml)

# %% [markdown]
# Valid is still not the same as working. No check here knows whether that image or that Secret
# exists, and the `cat` probe would have been perfectly valid too.
#
# ## Success checklist

# %%
lab.checklist()

# %% [markdown]
# ## Quiz

# %%
lab.quiz()

# %% [markdown]
# ## Common mistakes
#
# - **A probe that was never seen to fail.** Hang a worker on purpose, and watch it be restarted.
# - **Beating only after a job.** An empty queue then restarts every worker.
# - **Giving a job back for ever.** A torn letter fails every time. Have the queue set it aside
#   after a few tries.
# - **A model call with no time-out.** Without one there is no longest job, and so no right
#   `max_age` or grace period.
# - **Keeping state in the pod.** Its files go when it does, and three replicas share none. Keep
#   checkpoints in a database.
# - **Committing the Secret.** Its values are in base64, which is not encryption.
#
# ## Further reading
#
# - [Configure Liveness, Readiness and Startup
#   Probes](https://kubernetes.io/docs/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/):
#   its `cat` example works because that container deletes the file.
# - [Pod Lifecycle](https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/): each step of
#   stopping a pod.
# - [The Twelve-Factor App: Disposability](https://12factor.net/disposability)

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Run `examine(cat_probe)`, and point at the row that is deadlocked, running and
# passing. Let the room hunt for the draft's three mistakes before the validator does.
#
# **Ask.** How long after a hang is the worker restarted? (`max_age`, then up to three probes, then
# the whole grace period, since a deadlocked loop never reads `stopping`.) What do three replicas do
# to your rate limit?
#
# **Usual wrong answers.** `done` in a `finally`. A probe that returns `True` for alive. A handler
# that calls `sys.exit` at once, or that takes no arguments. The grace period on the container,
# where it belongs on the pod.
#
# **If late.** Do exercise 4 together at the front.
