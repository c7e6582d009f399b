"""What lab 13 shows of a crew's run."""

import json
from contextlib import suppress

from agentlab.core import Message, Trace
from agentlab.display import View, table
from agentlab.mock import Mock
from agentlab.mock.teams import DELEGATE


def turns(mock: Mock | Trace) -> View:
    """One row for each request in a trace, or in a mock's, with what the model did."""
    trace = mock.trace if isinstance(mock, Mock) else mock
    rows = (
        {"call": number, "model": record.sender, "reply": _gist(record.content)}
        for number, record in enumerate(trace.only("reply", "error"), 1)
    )
    return table(rows, str(trace.usage))


def _gist(reply: object) -> str:
    if not isinstance(reply, Message):
        return "(failed)"
    for call in reply.tool_calls:
        if call.name == DELEGATE:
            with suppress(ValueError, LookupError, TypeError):  # a real model may name nobody
                return f"→ delegates to {json.loads(call.arguments)['coworker']}"
        return f"→ calls {call.name}"
    return reply.content
