"""Answer in JSON when the request asks for it."""

import json
import re

from agentlab.core import Request
from agentlab.mock.limits import COMPARISON, not_followed
from agentlab.mock.role import Answer, cannot
from agentlab.mock.skills.filling import check_schema, fill
from agentlab.mock.skills.steps import steps_of, task_of, without_form
from agentlab.mock.skills.tool_use import background_of, left_blank
from agentlab.support.schemas import schema_problems

SELECTS = re.compile(rf"(?i)\b(?:the (?:{COMPARISON}|last|second)|except|excluding)\b")


def structured(request: Request, prose: str) -> Answer:
    """JSON that fits `request.response_schema`, from the tools' results and the conversation.

    `prose` is what the role would have said: it goes in fields such as `answer` and `summary`.
    Required fields that nothing gives are left blank, and reported among the directives and in
    the prose. A reply in which nothing would show that, such as `{"total": 0}`, is refused.
    """
    schema = request.response_schema
    if not schema or schema == {"type": "object"}:
        return Answer(json.dumps({"answer": prose}, ensure_ascii=False))
    results = [step.result for step in reversed(steps_of(request)) if not step.failed]
    order = re.split(r"[:.?\n]", without_form(task_of(request))[0], maxsplit=1)[0]
    if not results and (left := SELECTS.findall(order)):
        raise cannot(f"it copies values, and cannot choose among them. {not_followed(left)}")
    text = "\n".join([*results, *without_form(task_of(request))])
    filled = fill(schema, text, background_of(request), prose)
    note = f"Nothing gave a value for: {', '.join(filled.missing)}."
    if filled.missing:
        filled = fill(schema, text, background_of(request), f"{note} {prose}")
    try:
        problems = schema_problems(schema, filled.value)
    except Exception as error:  # jsonschema promises nothing about a schema that is not valid
        check_schema(schema)
        raise cannot(f"the schema cannot be used: {type(error).__name__}.") from None
    if problems:
        problem = re.sub(r"\s+", " ", problems[0])[:300]
        raise cannot(f"nothing that the request says fits the schema ({problem}).")
    reply = json.dumps(filled.value, ensure_ascii=False)
    if filled.missing and not any(sign in reply for sign in (note, '"unknown', "[]")):
        raise cannot(f"it only copies values from the request. {note}")
    return Answer(reply, directives=left_blank(filled))
