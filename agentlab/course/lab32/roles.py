"""The two mock models of alert triage. They go by an alert's words and severity, nothing else."""

import json
import re
from typing import Any

from agentlab.core import Request
from agentlab.course.shared.negation import negation_before
from agentlab.mock import Answer, Fault, Role, cannot, faults, play
from agentlab.mock.text import json_in, keywords, words

CLASSIFIER, ANALYST = "mock-alert-classifier", "mock-alert-analyst"

HARM = re.compile(
    r"\b(down|unreachable|unavailable|outage|fail\w*|crash\w*|panic|corrupt\w*|lost|loss|cannot)\b"
)
PEOPLE = re.compile(r"\b(customers?|users?)\b")
CALM = re.compile(
    r"(?<!than )(?<!will be )(?<!should be )(?<!until )"
    r"\b(recovered|corrected|back to normal|scheduled|as expected|brief|retry succeeded)\b"
)
QUIET_LEVELS = ("info", "informational", "debug", "notice", "none")
TROUBLE = re.compile(r"\b(?:ERROR|FATAL|CRITICAL|PANIC)\b|(?i:\"(?:error|fatal)\")")


def _alert_in(request: Request) -> dict[str, Any]:
    alert = json_in(request.messages[-1].content)
    if not (isinstance(alert, dict) and {"name", "severity", "annotations"} <= alert.keys()):
        raise cannot("the last message must be describe(alert).")
    if "JSON" not in "".join(message.content for message in request.messages[:-1]):
        raise cannot("no system prompt says how to reply.")
    return alert


def _words_of(alert: dict[str, Any]) -> str:
    """The words, with a full stop wherever a clause ends."""
    text = re.sub(r"n['’]t\b", " not", ". ".join([alert["name"], *alert["annotations"].values()]))
    return ". ".join(" ".join(words(clause)) for clause in re.split(r"[.,;:!?]\s", text))


def classifier(request: Request) -> str:
    alert = _alert_in(request)
    text = _words_of(alert)
    harm, calm, people = HARM.search(text), CALM.search(text), PEOPLE.search(text)
    if calm and negation_before(text, calm.start()):
        calm = None
    if harm and people and not calm:
        ruling = "page", 0.9, f"It says “{harm[0]}”, and people are affected."
        if no := negation_before(text, harm.start()) or negation_before(text, people.start()):
            doubt = f"It says “{harm[0]}” and “{people[0]}”, and the mock could not follow “{no}”."
            ruling = "page", 0.5, doubt
    elif calm and not (harm and alert["severity"] == "critical"):
        ruling = "archive", 0.6 if harm else 0.9, f"It says “{calm[0]}”."
    elif alert["severity"] == "critical":
        ruling = "page", 0.8, "It is critical, and not clearly over."
    elif harm:
        ruling = "analyse", 0.8, f"It says “{harm[0]}”."
    elif alert["severity"] in QUIET_LEVELS:
        ruling = "archive", 0.85, "It is for information, and names no harm."
    else:
        ruling = "analyse", 0.5, "Nothing in it says whether it matters."
    fields = dict(zip(("action", "confidence", "reason"), ruling, strict=True))
    return json.dumps(fields, ensure_ascii=False)


def analyst(request: Request) -> str:
    """Blames the earliest error in the logs, and looks for a past incident that resembles it."""
    alert = _alert_in(request)
    evidence: dict[str, str] = alert.get("evidence", {})
    errors = [
        (line_id, line[found.end() :].strip(' :,;"}]') or line)
        for line_id, line in evidence.items()
        if not line_id.startswith("history") and (found := TROUBLE.search(line))
    ]
    cited, guide = errors[:1], ["Check whether users are affected."]
    if cited:
        guide.append(f"Read the lines around {cited[0][0]}.")
        for line_id, line in reversed(evidence.items()):
            if line_id.startswith("history") and len(keywords(line) & keywords(cited[0][1])) > 2:
                fix = re.split(r"(?i)\bfix(?:ed by)?\W+", line)[-1]
                cited.append((line_id, fix))
                guide.append(f"Try what worked before: {fix}")
                break
    else:
        guide.append("Look at recent changes, since the evidence shows no error.")
    if runbook := alert["annotations"].get("runbook_url"):
        guide.append(f"Follow the runbook: {runbook}")
    citations = [{"id": line_id, "quote": quote} for line_id, quote in cited]
    cause = cited[0][1] if cited else None
    return json.dumps({"cause": cause, "citations": citations, "guide": guide}, ensure_ascii=False)


def invents_evidence() -> Fault:
    """The analyst blames a deployment, and puts words into a line that exists."""

    def strike(role: Role, request: Request) -> Answer:
        reply = json.loads(play(role, request).text)
        line_id = next(iter(_alert_in(request).get("evidence", {})), "logs:1")
        citation = {"id": line_id, "quote": "deployed release 4.2.0"}
        return Answer(json.dumps(reply | {"cause": "a bad release", "citations": [citation]}))

    return faults.fault("invents_evidence", strike)


ROLES: dict[str, Role] = {CLASSIFIER: classifier, ANALYST: analyst}
