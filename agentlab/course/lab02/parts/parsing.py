"""The ReAct parser: lab 02's first answer, which the check of its second one also uses."""

import json
import re

from agentlab.course.shared.react_steps import Action, FinalAnswer


def parse_step(text: str) -> Action | FinalAnswer:
    """Read one reply. Labels start a line, in any letter case. They may be indented, or bold:
    `**Action:**` and `**Action**:` both mean `Action:`.

    Of the labels `Action:`, `Final Answer:` and `Observation:`, the first to appear decides:
    - `Action: NAME`, then `Action Input:` and a JSON object: return Action(NAME, that dict).
      The JSON may span lines or be in a ``` fence. Ignore everything after it.
    - `Final Answer:`: return FinalAnswer(all the rest of the reply, stripped).
    A ``` fence around the whole reply is not part of the answer. Keep a fence inside an answer.

    Raise ValueError for anything else: no label, an Observation first, an empty answer,
    or an action whose input is missing or is not a JSON object.
    """
    text = text.strip()
    if text.startswith("```"):
        text = text.removesuffix("```")
    label = re.search(r"(?im)^[ \t]*\**(action|final answer|observation)\**:\**", text)
    if not label or label[1].lower() == "observation":
        raise ValueError("Reply with an Action or a Final Answer, and write no Observation.")
    rest = text[label.end() :].strip()
    if label[1].lower() == "final answer" and rest:
        return FinalAnswer(rest)
    call = re.match(r"(?i)(\S+)\s+\**action input\**:\**\s*(?:```\w*\s*)?(?=\{)", rest)
    if not call:
        raise ValueError("Give an answer, or an Action with a JSON object as its Action Input.")
    arguments, _ = json.JSONDecoder().raw_decode(rest[call.end() :])
    return Action(call[1], arguments)
