"""An invented college: its archive of essays, its signing keys and its two mock models."""

import json
import re
from typing import Any, TypedDict

from agentlab.core import Request, ToolSpec
from agentlab.mock import Answer, Role
from agentlab.mock.assistant import assistant
from agentlab.mock.limits import caveat, refusal, unfollowed
from agentlab.mock.reading import is_request
from agentlab.mock.sharing import calls_added_tools
from agentlab.mock.skills import call_to, steps_of, task_of
from agentlab.mock.skills.steps import without_form
from agentlab.mock.text import keywords, sentences

OFFICER, MARKER = "mock-integrity-officer", "mock-essay-marker"
ARCHIVE = {
    "Canals, 2029": "Canals made coal cheap because one horse could pull fifty tons on water.",
    "Clocks, 2030": "Towns kept their own time until the railways needed a single timetable.",
}
OWN_WORK = (
    "Street lamps changed the town because shops could stay open after dark. "
    "Rents rose on the lit streets, since that was where people walked."
)
COPIED = f"Transport mattered a great deal. {ARCHIVE['Canals, 2029']}"
SCREENING = "compare check screen find essay text archive against copying plagiarism"
MARKING = "mark marker grade assess essay student following reply letter a b c or one with only"


class Assessment(TypedDict, total=False):
    essay: str
    report: dict[str, Any]  # for one node to pass to the next
    decision: str  # "marked", "referred" or "held"
    note: str


def compare_with_archive(essay: str) -> str:
    """Find the archived essay that shares most five-word phrases with this one."""
    phrases = _phrases(essay)
    shared = {title: len(phrases & _phrases(text)) for title, text in ARCHIVE.items()}
    closest = max(shared, key=shared.__getitem__)
    overlap = round(shared[closest] / max(len(phrases), 1), 2)
    return json.dumps({"overlap": overlap, "source": closest if overlap else "none"})


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[start : start + 5]) for start in range(len(words) - 4)}


def new_keys(bits: int = 256) -> tuple[bytes, bytes]:
    """A private key for ES256 signatures (ES384 with 384 bits), and its public key, as PEM."""
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key({256: ec.SECP256R1(), 384: ec.SECP384R1()}[bits])
    return (
        key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()),
        key.public_key().public_bytes(forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo),
    )


def officer(request: Request) -> Answer | str:
    """Give the essay to each tool that the job asks for, and pass on what they say."""
    before, _, rest = without_form(task_of(request))[0].partition("<essay>")
    essay, closed, after = rest.rpartition("</essay>")
    tools, job = list(filter(_takes_an_essay, request.tools)), f"{before} {after}"
    if not (closed and tools):
        return refusal("I need a tool that takes an essay, and a text in <essay> and </essay>")
    asked = keywords(job) - keywords("essay text")
    wanted = [tool for tool in tools if asked & keywords(tool.name)] or tools[:1]
    if left := unfollowed(job, SCREENING, *(tool.name for tool in wanted)):
        return refusal(left, can="give an essay to the tools that the job names")
    if len(steps := steps_of(request)) >= len(wanted):
        return "\n".join(step.result for step in steps)
    tool = wanted[len(steps)]
    arguments = dict.fromkeys(tool.parameters["properties"], essay)
    return Answer(tool_calls=(call_to(request, tool.name, arguments),))


def _takes_an_essay(tool: ToolSpec) -> bool:
    return list(tool.parameters.get("properties", {})) in (["essay"], ["text"])


def marker(request: Request) -> Answer | str:
    """Mark by counting the reasons that an essay gives."""
    instruction = " ".join(m.content for m in request.messages if m.role == "system")
    text = " ".join(message.content for message in request.messages if message.role == "user")
    if not instruction and len(sentences(text)) == 1 and is_request(text):
        return assistant(request)
    reasons = len(re.findall(r"(?i)\b(?:because|since|therefore)\b", text))
    mark = f"Mark: {'CBA'[min(reasons, 2)]}. Reasons given: {reasons}."
    return mark + caveat(unfollowed(instruction, MARKING))


ROLES: dict[str, Role] = {OFFICER: calls_added_tools(officer, _takes_an_essay), MARKER: marker}
