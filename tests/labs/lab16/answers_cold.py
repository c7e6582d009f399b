"""Answers to lab 16 that were written from the learner's notebook alone."""

import json

from agentlab.workshop.authoring.samples import right, wrong

TOOLS = ["archival_memory_insert", "archival_memory_search"]


def _blocks(persona, human, limit):
    if max(len(persona), len(human)) > limit:
        raise ValueError("Too long.")
    return [
        {
            "label": "persona",
            "value": persona,
            "limit": limit,
            "description": "Who I am.",
            "read_only": True,
        },
        {"label": "human", "value": human, "limit": limit, "description": "The user."},
    ]


@right("create_assistant")
def create_plainly(client, persona, human, window, model):
    blocks = _blocks(persona, human, window // 2)
    return client.agents.create(
        memory_blocks=blocks, context_window_limit=window, tools=TOOLS, **model
    ).id


@right("create_assistant")
def create_in_another_order(client, persona, human, window, model):
    blocks = [{"read_only": False} | b for b in _blocks(persona, human, window // 2)[::-1]]
    options = dict(model, name="on-call", tools=TOOLS[::-1], context_window_limit=window)
    return client.agents.create(memory_blocks=blocks, **options).id


@wrong("create_assistant", fails="creates_one_agent")
def create_without_unpacking(client, persona, human, window, model):
    blocks = _blocks(persona, human, window // 2)
    return client.agents.create(
        memory_blocks=blocks, context_window_limit=window, tools=TOOLS, model=model
    ).id


@wrong("create_assistant", fails="creates_one_agent")
def create_returns_the_agent(client, persona, human, window, model):
    blocks = _blocks(persona, human, window // 2)
    return client.agents.create(
        memory_blocks=blocks, context_window_limit=window, tools=TOOLS, **model
    )


def _file(client, agent_id, notes, known, join):
    for note in notes:
        if note.kind == "profile":
            block = client.agents.blocks.retrieve("human", agent_id=agent_id)
            if known(note.text, block.value):
                continue
            value = join(block.value, note.text)
            if len(value) <= block.limit:
                client.agents.blocks.update("human", agent_id=agent_id, value=value)
                continue
        if note.kind != "routine":
            client.agents.passages.create(agent_id, text=note.text, tags=[note.kind])


def _has_line(text, value):
    return text in value.splitlines()


@right("file_notes")
def file_one_by_one(client, agent_id, notes):
    _file(client, agent_id, notes, _has_line, lambda a, b: f"{a}\n{b}".strip())


@right("file_notes")
def file_with_one_update(client, agent_id, notes):
    block = client.agents.blocks.retrieve(block_label="human", agent_id=agent_id)
    lines = block.value.splitlines()
    for note in notes:
        if note.kind == "routine" or (note.kind == "profile" and note.text in lines):
            continue
        if note.kind == "profile" and len("\n".join([*lines, note.text])) <= block.limit:
            lines.append(note.text)
        else:
            client.agents.passages.create(agent_id=agent_id, text=note.text, tags=[note.kind])
    client.agents.blocks.update("human", agent_id=agent_id, value="\n".join(lines))


@wrong("file_notes", fails="compares_whole_lines")
def file_by_substring(client, agent_id, notes):
    _file(client, agent_id, notes, lambda t, v: t in v, lambda a, b: f"{a}\n{b}".strip())


@wrong("file_notes", fails="adds_to_block")
def file_after_a_blank_line(client, agent_id, notes):
    _file(client, agent_id, notes, _has_line, lambda a, b: f"{a}\n{b}")


def _edits(calls):
    edits = []
    for call in calls:
        if call.name in ("memory_replace", "memory_insert"):
            given = json.loads(call.arguments)
            edits.append((given["label"], given.get("old_string", ""), given["new_string"]))
        elif call.name == "archival_memory_insert":
            edits.append(("archival", "", json.loads(call.arguments)["content"]))
    return edits


def _calls(messages):
    return [m.tool_call for m in messages if m.message_type == "tool_call_message"]


def _statuses(messages):
    return {m.tool_call_id: m.status for m in messages if m.message_type == "tool_return_message"}


@right("memory_edits")
def edits_by_status(messages):
    status = _statuses(messages)
    return _edits(c for c in _calls(messages) if status.get(c.tool_call_id) == "success")


@right("memory_edits")
def edits_by_attribute(messages):
    good = [m.tool_call_id for m in messages if getattr(m, "status", None) == "success"]
    return _edits(
        m.tool_call
        for m in messages
        if hasattr(m, "tool_call") and m.tool_call.tool_call_id in good
    )


@wrong("memory_edits", fails="matches_by_id")
def edits_unless_failed(messages):
    status = _statuses(messages)
    return _edits(c for c in _calls(messages) if status.get(c.tool_call_id) != "error")


@wrong("memory_edits", fails="keeps_call_order")
def edits_in_order_of_return(messages):
    calls = {c.tool_call_id: c for c in _calls(messages)}
    return _edits(calls[i] for i, status in _statuses(messages).items() if status == "success")
