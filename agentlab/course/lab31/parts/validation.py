"""Validate a Deployment: Kubernetes' published schema, then some rules that no schema holds."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

VERSION = "1.35"
LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
UNITS = {"": Decimal(1), "m": Decimal("0.001")} | {
    unit: Decimal(base) ** power
    for base, units in ((1000, "k M G T P E"), (1024, "Ki Mi Gi Ti Pi Ei"))
    for power, unit in enumerate(units.split(), 1)
}
HANDLERS = {"exec", "httpGet", "tcpSocket", "grpc"}


def schema_errors(manifest: dict[str, Any]) -> list[str]:
    """What kubernetes-validate says in strict mode. It stops at the first error."""
    from kubernetes_validate import utils  # type: ignore[import-untyped]

    if (manifest.get("apiVersion"), manifest.get("kind")) != ("apps/v1", "Deployment"):
        return ["apiVersion must be apps/v1, and kind must be Deployment"]
    try:
        utils.validate(manifest, VERSION, strict=True)
    except utils.ValidationError as error:
        return [f"{'.'.join(map(str, error.path)) or 'top level'}: {error.message}"]
    return []


def cluster_errors(manifest: dict[str, Any]) -> list[str]:
    """Some of what an API server refuses although the schema allows it."""
    errors = []
    selector = _mapping(manifest, "spec", "selector", "matchLabels")
    labels = _mapping(manifest, "spec", "template", "metadata", "labels")
    if not selector and not dig(manifest, "spec", "selector", "matchExpressions"):
        errors.append("the selector is empty")
    elif any(labels.get(key) != value for key, value in selector.items()):
        errors.append(f"the selector {selector} does not match the template's labels {labels}")
    if dig(manifest, "spec", "template", "spec", "restartPolicy") not in (None, "Always"):
        errors.append("a Deployment's restartPolicy must be Always")
    containers = dig(manifest, "spec", "template", "spec", "containers")
    for container in containers if isinstance(containers, list) else []:
        errors += _container_errors(container)
    return errors


def _container_errors(container: Any) -> Iterator[str]:
    if not re.fullmatch(LABEL, str(name := dig(container, "name"))):
        yield f"the container's name {name!r} must be lower-case letters, digits and hyphens"
    limits = _mapping(container, "resources", "limits")
    requests = _mapping(container, "resources", "requests")
    for value in [*limits.values(), *requests.values()]:
        if quantity(value) is None:
            yield f"{value!r} is not a quantity, such as 256Mi or 500m"
    for resource, request in requests.items():
        wanted, limit = quantity(request), quantity(limits.get(resource))
        if wanted is not None and limit is not None and wanted > limit:
            yield f"the {resource} request {request} is above its limit {limits[resource]}"
    if probe := _mapping(container, "livenessProbe"):
        if len(HANDLERS & set(probe)) != 1:
            yield "a probe needs exactly one of exec, httpGet, tcpSocket and grpc"
        if probe.get("successThreshold", 1) not in (0, 1):  # 0 asks for the default
            yield "a liveness probe's successThreshold must be 1"


def quantity(value: object) -> Decimal | None:
    """The number that "512Mi" or "250m" stands for, or None."""
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+)(?:([eE][-+]?\d{1,2})|([a-zA-Z]*))", str(value))
    if not found or (found[3] or "") not in UNITS:
        return None
    return Decimal(found[1] + (found[2] or "")) * UNITS[found[3] or ""]


def dig(data: Any, *path: str | int) -> Any:
    """`data[a][b]...`, or None if any step is not there."""
    for step in path:
        try:
            data = data[step]
        except (LookupError, TypeError):
            return None
    return data


def _mapping(data: Any, *path: str) -> dict[str, Any]:
    found = dig(data, *path)
    return found if isinstance(found, dict) else {}
