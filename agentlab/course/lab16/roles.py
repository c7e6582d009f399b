"""The mock behind the Letta agent. It reads Letta's own prompt, and calls Letta's own tools."""

import ast
import re
from contextlib import suppress
from dataclasses import replace

from agentlab.core import Message, Request
from agentlab.course.shared.on_call.conversing import LASTING, OWNED, call_once, converse, look_up
from agentlab.course.shared.on_call.roles import is_memory_tool
from agentlab.mock import Answer, Role
from agentlab.mock.sharing import calls_added_tools
from agentlab.mock.text import json_in

BLOCK = re.compile(r"(?s)<(\w+)>\n<description>(.*)")


def letta_agent(request: Request) -> Answer | str:
    """Answer from the blocks, the conversation or a search; or save what it is told.

    Like many real models, it says "Noted." without reading whether the save succeeded.
    """
    blocks = _blocks(request.messages[0].content)
    known = [Message("tool", text) for text in blocks.values()]
    known += [_unwrapped(message) for message in request.messages[1:]]
    return converse(
        request,
        lambda sentence: _save(request, sentence, blocks),
        lambda question: look_up(request, question, known, "archival_memory_search"),
    )


def _blocks(prompt: str) -> dict[str, str]:
    found = filter(None, map(BLOCK.search, prompt.split("\n</value>")[:-1]))
    return {block[1]: block[2].partition("<value>\n")[2] for block in found}


def _save(request: Request, sentence: str, blocks: dict[str, str]) -> Answer | None:
    if LASTING.match(sentence):
        return call_once(request, "archival_memory_insert", content=sentence)
    if not (owned := OWNED.match(sentence)):
        return None
    label, owner = ("human", "The user's") if owned[1].lower() == "my" else ("persona", "My")
    start = f"{owner} {owned[2]} is "
    new = f"{start}{owned[3]}."
    for old in blocks.get(label, "").splitlines():
        if old == new:
            return None
        if old.startswith(start):
            return call_once(request, "memory_replace", label=label, old_string=old, new_string=new)
    return call_once(request, "memory_insert", label=label, new_string=new)


def _unwrapped(message: Message) -> Message:
    """Letta wraps a tool's result in JSON, and writes search results as a Python list."""
    wrapper = json_in(message.content) if message.role == "tool" else None
    if not isinstance(wrapper, dict):
        return message
    result = wrapper.get("message")
    with suppress(ValueError, SyntaxError, TypeError, KeyError):
        hits = ast.literal_eval(result) if isinstance(result, str) else result
        result = "\n".join(hit["content"] for hit in hits or ())
    return replace(message, content=str(result))


ROLES: dict[str, Role] = {"mock-letta-agent": calls_added_tools(letta_agent, is_memory_tool)}
