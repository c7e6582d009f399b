"""Read a provider's error, whatever its shape, and say how to mend it."""

import json
import re
from typing import Any

from agentlab.core import ModelError
from agentlab.core.wire import Json

LONGEST_QUOTE = 1000
# By what the provider says, since the same cause comes with different statuses and codes.
CAUSES = {
    "insufficient_quota": r"insufficient[_ ](?:quota|balance|credit|funds)|credit[_ ]balance",
    "context_length_exceeded": r"context[_ ](?:length|window|size)|prompt is too long|"
    r"input token count",
    "invalid_api_key": r"(?:invalid|incorrect|valid)[_ ]api[_ ]key|api[_ ]key[_ ](?:not |in)valid",
}
FIXES: dict[str | int, str] = {
    "insufficient_quota": "The account has no credit. Add credit, or unset AGENTLAB_MODEL.",
    "context_length_exceeded": "The conversation does not fit the model's context. "
    "Shorten it, or start a new one.",
    "invalid_api_key": "The key was refused. Check AGENTLAB_API_KEY.",
    403: "The key may not use this model. Check AGENTLAB_API_KEY and AGENTLAB_MODEL.",
    404: "No such model at that address. Check AGENTLAB_MODEL, and that AGENTLAB_BASE_URL ends in "
    "/v1.",
    408: "The provider took too long. Try again.",
    429: "Too many requests. Wait, then try again.",
}


class Refusal(ModelError):
    """An error that a provider sent. `said` is its message, and `param` the option it blames."""

    said = ""
    param: str | None = None
    usage: Json | None = None  # what it bills all the same
    is_in_reply = False  # whether a part of the reply was already passed on


def error_in(data: Any) -> Any:
    """The error inside a reply or a chunk that came with the status 200, or None."""
    if isinstance(data, list):
        return error_in(data[0]) if data and isinstance(data[0], dict) else None
    if not isinstance(data, dict):
        return None
    for choice in data.get("choices") or ():
        if choice.get("error") or choice.get("finish_reason") == "error":
            return choice.get("error") or "The model failed while it wrote its reply."
    return data.get("error") or None


def refusal(where: str, status: int, data: Any, key: str, retry_after: str = "") -> Refusal:
    """`data` is the reply's JSON, or its text if it is not JSON."""
    found = error_in(data) or data
    details: Json = found if isinstance(found, dict) else {"message": found}
    code = details.get("code")
    if status < 400:
        status = int(str(code)) if re.fullmatch(r"[45]\d\d", str(code)) else 502
    said = _without_key(_message(details), key)
    clues = f"{code} {details.get('type')} {said}"
    by_status = {401: "invalid_api_key", 402: "insufficient_quota"}.get(status)
    cause = by_status or next(
        (c for c, words in CAUSES.items() if re.search(f"(?i){words}", clues)), None
    )
    general = (
        "The provider failed. Try again later."
        if status >= 500
        else "The provider rejected the request. Correct it and try again."
    )
    fix = FIXES.get(cause or status, general)
    message = f"{where} answered {status}. {fix}" + (f" It said: {said}" if said else "")
    wait = re.match(r"\d{1,9}(\.\d+)?$", retry_after) or re.search(
        r"(?<=retry in )\d{1,9}(\.\d+)?(?=s)", said
    )
    error = Refusal(message, status, cause or code, float(wait[0]) if wait else None)
    error.said, error.param = said, str(details["param"]) if details.get("param") else None
    error.usage = data.get("usage") if isinstance(data, dict) else None
    return error


def _message(details: Json) -> str:
    metadata = details.get("metadata")  # a router keeps the real provider's message here
    parts = [
        details.get("message") or details.get("detail"),
        metadata.get("raw") if isinstance(metadata, dict) else None,
    ]
    return " ".join(p if isinstance(p, str) else json.dumps(p) for p in parts if p).strip()


def _without_key(said: str, key: str) -> str:
    """A refusal of the key may quote it, whole or with its middle hidden."""
    if key:
        said = re.sub(rf"(?<![\w-]){re.escape(key)}(?![\w-])", "[key]", said)
    words = said[:LONGEST_QUOTE].split()
    return " ".join("[key]" if "***" in word else word for word in words)
