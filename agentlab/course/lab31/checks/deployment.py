"""Exercise 4: the Deployment."""

from typing import Any, NamedTuple

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.course.lab31.parts.validation import cluster_errors, dig, quantity, schema_errors

POD = ("spec", "template", "spec")
CONTAINER: tuple[str | int, ...] = (*POD, "containers", 0)

manifest = Exercise("deployment", cases=1)


class Rollout(NamedTuple):
    name: str
    image: str
    secret: str
    longest_job: int


def written(answer: Any, case: Case, longest_job: int = 300) -> tuple[dict[str, Any], Rollout]:
    name = f"{case.rng.choice(['invoices', 'claims', 'minutes'])}-{case.rng.randint(2, 99)}"
    image = f"office/worker:2.{case.rng.randint(0, 30)}"
    asked = Rollout(name, image, f"team-{case.rng.randint(2, 99)}-model", longest_job)
    case.given(f"deployment{tuple(asked)}")
    result = case.call(answer, *asked)
    case.expect_type(result, dict)
    return result, asked


def expect_at(case: Case, result: Any, path: tuple[str | int, ...], expected: object) -> None:
    case.expect(dig(result, *path), expected, f"{'.'.join(map(str, path))} is missing or wrong.")


def expect_between(case: Case, value: Any, low: int, high: int, what: str) -> None:
    if type(value) is not int or not low <= value <= high:
        case.fail(f"{what} is missing or out of range.", f"{low} to {high}", show(value))


@manifest.criterion
def fits_the_schema(answer: Any, case: Case) -> None:
    """Passes the strict schema of Kubernetes 1.35."""
    for error in schema_errors(written(answer, case)[0]):
        case.fail(f"The schema refuses it. {error}")


@manifest.criterion
def fits_the_cluster(answer: Any, case: Case) -> None:
    """Follows the cluster's rules that the schema does not cover."""
    for error in cluster_errors(written(answer, case)[0]):
        case.fail(f"A cluster would refuse it: {error}.")


@manifest.criterion
def runs_three_replicas(answer: Any, case: Case) -> None:
    """Runs three replicas of the image, under the given name, with the given memory settings."""
    result, asked = written(answer, case)
    expect_at(case, result, ("metadata", "name"), asked.name)
    expect_at(case, result, ("spec", "replicas"), 3)
    expect_at(case, result, (*CONTAINER, "image"), asked.image)
    case.expect(len(dig(result, *POD, "containers")), 1, "The pod should have one container.")
    for kind, size in (("requests", "256Mi"), ("limits", "512Mi")):
        path = (*CONTAINER, "resources", kind, "memory")
        if quantity(dig(result, *path)) != quantity(size):
            expect_at(case, result, path, size)


@manifest.criterion
def takes_the_key_from_a_secret(answer: Any, case: Case) -> None:
    """Takes the key from the Secret, and does not contain the key itself."""
    result, asked = written(answer, case)
    env = dig(result, *CONTAINER, "env")
    case.expect_type(env or [], list, "The container's `env`")
    entries = [entry for entry in env or [] if dig(entry, "name") == "AGENTLAB_API_KEY"]
    case.expect(len(entries), 1, "The container's `env` needs one entry named AGENTLAB_API_KEY.")
    case.require(not dig(entries[0], "value"), "The entry has a `value`, which anyone can read.")
    expect_at(case, entries[0], ("valueFrom", "secretKeyRef", "name"), asked.secret)
    expect_at(case, entries[0], ("valueFrom", "secretKeyRef", "key"), "api-key")


@manifest.criterion
def probes_liveness(answer: Any, case: Case) -> None:
    """Runs the probe, and gives it time to answer."""
    result, _ = written(answer, case)
    probe = (*CONTAINER, "livenessProbe")
    expect_at(case, result, (*probe, "exec", "command"), ["python", "probe.py"])
    expect_between(case, dig(result, *probe, "timeoutSeconds"), 5, 10, "The probe's timeoutSeconds")


@manifest.criterion(longest_job=[240, 3, 7200])
def waits_for_the_longest_job(answer: Any, case: Case, longest_job: int) -> None:
    """Gives a stopping worker time to finish its longest job."""
    result, _ = written(answer, case, longest_job)
    grace = dig(result, *POD, "terminationGracePeriodSeconds")
    what = "The pod's terminationGracePeriodSeconds"
    expect_between(case, grace, longest_job + 5, longest_job + 60, what)
