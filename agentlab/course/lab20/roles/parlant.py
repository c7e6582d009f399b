"""The mock that Parlant's engine talks to. It knows the prompts of a conversation's first turn."""

import json
import re
from collections.abc import Callable
from typing import Any

from agentlab.core import Request
from agentlab.course.lab20.roles.sales import holds, spoken
from agentlab.mock import cannot

Json = dict[str, Any]
UNJUDGED = "The mock does not judge this."


def _line(prompt: str) -> str:
    said = re.findall(r'"event_source": "user".*?"message": "(.*?)"\}', prompt)
    if not said:
        raise cannot("Parlant's prompt holds no message from the user.")
    return str(said[-1])


def _match(prompt: str) -> Json:
    listed = prompt.rpartition("Guidelines List")[2]
    checks = [
        {
            "guideline_id": number,
            "condition": condition,
            "rationale": "Judged by the words that it shares with the message.",
            "applies": holds(condition, _line(prompt)),
        }
        for number, condition in re.findall(r"(?m)^(\d+)\) Condition: (.+?)\. Action:", listed)
    ]
    return {"checks": checks}


def _draft(prompt: str) -> Json:
    actions = re.findall(r"(?m)^ *Guideline #\d+\) When .+?, then (.+)$", prompt)
    body = " ".join(map(spoken, actions)) or "Go on."
    return {"last_message_of_user": _line(prompt), "guidelines": actions, "response_body": body}


# Parlant also classifies each guideline at start-up, and asks after a reply which were carried
# out. The mock gives the plainest answer: no special kind, and none used up.
STEPS: dict[str, Callable[[str], Json]] = {
    "GenericActionableGuidelineMatchesSchema": _match,
    "CannedResponseDraftSchema": _draft,
    "GuidelineContinuousPropositionSchema": lambda _: {
        "rationale": UNJUDGED,
        "is_continuous": False,
    },
    "CustomerDependentActionSchema": lambda _: {"action": UNJUDGED, "is_customer_dependent": False},
    "AgentIntentionProposerSchema": lambda _: {"condition": UNJUDGED, "is_agent_intention": False},
    "GenericResponseAnalysisSchema": lambda _: {"checks": []},
}


def parlant_engine(request: Request) -> str:
    schema = (request.response_schema or {}).get("title", "a reply with no schema")
    if schema not in STEPS:
        raise cannot(f"it knows Parlant's plain guidelines only, and not {schema}.")
    return json.dumps(STEPS[schema](request.text))
