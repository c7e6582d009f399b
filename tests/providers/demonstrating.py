"""Runs inside a lab's kernel: sends the lab's demonstrations through a provider's stand-in."""

import json
import os
from contextlib import ExitStack, chdir
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from agentlab.core import Trace
from agentlab.providers import real_model
from agentlab.session import Session
from agentlab.testing import assistant
from tests.providers.stand_ins import PROVIDERS, standing_in

running, traces, summary = ExitStack(), [], {}


def following_the_prompt(role, request):
    """A real model reads a schema that is in its prompt. The labs' roles do not."""
    first, *rest = request.messages
    before, found, schema = first.content.partition("Give your final reply as JSON alone")
    if found:
        messages = [replace(first, content=before.strip()), *rest] if before else rest
        schema = json.loads(schema.partition(": ")[2])
        request = replace(request, messages=messages, response_schema=schema)
    return role(request)


def begin(provider, lab_id):
    """The stand-in is asked for the lab's own mock model, so the replies are the usual ones."""
    roles = {"mock-assistant": assistant, **Session.open(lab_id)._lab.roles}
    roles = {name: partial(following_the_prompt, role) for name, role in roles.items()}
    running.enter_context(chdir(running.enter_context(TemporaryDirectory())))  # labs save state
    server = running.enter_context(standing_in(PROVIDERS[provider], roles))
    os.environ.update(AGENTLAB_BASE_URL=server.url, AGENTLAB_MAX_DOLLARS="1000")

    def model(self, name="mock-assistant", trace=None, **_):
        os.environ["AGENTLAB_MODEL"] = name
        traces.append(Trace() if trace is None else trace)
        return real_model(trace=traces[-1])

    def note():
        answered = [body for _, body, status in server.seen if status == 200]
        summary[provider] = {
            "replies": sum(bool(call.reply) for call in server.mock.calls),
            "is random": any(body.get("temperature") for body in answered),
            "errors": sorted({str(r.content.code) for t in traces for r in t.only("error")}),
            "tool calls": any(body.get("tools") for body in answered),
            "JSON": any(body.get("response_format") for body in answered),
        }
        traces.clear()

    running.callback(note)
    Session.model = model
    Session.check = Session.check_example = Session.checklist = lambda *_: None  # proved elsewhere
    Session._has_passed = lambda *_: True


def end(path):
    running.close()
    Path(path).write_text(json.dumps(summary), encoding="utf-8")
