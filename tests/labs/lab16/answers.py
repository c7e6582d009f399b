import json

from agentlab.workshop.authoring.samples import right, wrong

ARCHIVAL = ["archival_memory_search", "archival_memory_insert"]


def create(client, persona, human, window, model, flaw=None):
    limit = {"tokens": window // 8, "fixed": 4096}.get(flaw, window // 2)
    too_long = max(len(persona), len(human)) > limit - (flaw == "strict")
    if too_long and flaw not in ("trusts", "late"):
        raise ValueError("too long")
    blocks = [
        {"label": label, "value": value, "limit": limit, "description": f"About the {label}."}
        for label, value in [("human", human), ("persona", persona)]
    ]
    blocks[1]["readonly" if flaw == "misspelt" else "read_only"] = True
    if flaw == "undescribed":
        del blocks[0]["description"]
    request = model | {"memory_blocks": blocks, "context_window_limit": window, "name": "on-call"}
    agent = client.agents.create(tools=[] if flaw == "no tools" else ARCHIVAL, **request)
    if too_long and flaw == "late":
        raise ValueError("too long")
    return agent if flaw == "whole agent" else agent.id


@right("create_assistant")
def builds_the_request_first(*arguments):
    return create(*arguments)


@wrong("create_assistant", fails="protects_persona")
def misspells_read_only(*arguments):
    return create(*arguments, "misspelt")


@wrong("create_assistant", fails="sets_limits")
def limits_blocks_in_tokens(*arguments):
    return create(*arguments, "tokens")


@wrong("create_assistant", fails="sets_limits", hard_coded=True)
def knows_one_window(*arguments):
    return create(*arguments, "fixed")


@wrong("create_assistant", fails="refuses_oversize")
def trusts_the_server(*arguments):
    return create(*arguments, "trusts")


@wrong("create_assistant", fails="refuses_oversize")
def refuses_too_late(*arguments):
    return create(*arguments, "late")


@wrong("create_assistant", fails="refuses_oversize")
def refuses_an_exact_fit(*arguments):
    return create(*arguments, "strict")


@wrong("create_assistant", fails="fills_blocks")
def leaves_out_a_description(*arguments):
    return create(*arguments, "undescribed")


@wrong("create_assistant", fails="offers_archive")
def expects_archival_tools_by_default(*arguments):
    return create(*arguments, "no tools")


@wrong("create_assistant", fails="creates_one_agent")
def returns_the_agent(*arguments):
    return create(*arguments, "whole agent")


@wrong("create_assistant", fails="creates_one_agent")
def passes_on_two_keywords(client, persona, human, window, model):
    known = {"model": model["model"], "embedding": model.get("embedding")}
    return create(client, persona, human, window, known)


def file(client, agent_id, notes, flaw=None):
    for note in notes:
        if note.kind == "routine" and flaw != "hoards":
            continue
        if note.kind == "profile":
            (block,) = [b for b in client.agents.blocks.list(agent_id) if b.label == "human"]
            is_full = flaw == "size first" and len(block.value + note.text) >= block.limit
            if note.text in block.value.split("\n") and flaw != "repeats" and not is_full:
                continue
            value = note.text if flaw == "overwrites" else f"{block.value}\n{note.text}".strip()
            size = len(value) - (flaw == "no newline")
            size += flaw == "always a newline" and not block.value
            if size <= (2000 if flaw == "fixed" else block.limit):
                client.blocks.update(block.id, value=value)
                continue
            if flaw == "loses":
                continue
        client.agents.passages.create(agent_id=agent_id, text=note.text, tags=(note.kind,))


@right("file_notes")
def updates_note_by_note(*arguments):
    file(*arguments)


@wrong("file_notes", fails="adds_to_block")
def overwrites_the_block(*arguments):
    file(*arguments, "overwrites")


@wrong("file_notes", fails="archives_incidents")
def archives_the_chatter(*arguments):
    file(*arguments, "hoards")


@wrong("file_notes", fails="repeats_nothing")
def adds_a_line_twice(*arguments):
    file(*arguments, "repeats")


@wrong("file_notes", fails="keeps_to_limit")
def forgets_to_count_the_newline(*arguments):
    file(*arguments, "no newline")


@wrong("file_notes", fails="keeps_to_limit")
def counts_a_newline_in_an_empty_block(*arguments):
    file(*arguments, "always a newline")


@wrong("file_notes", fails="repeats_nothing")
def archives_a_known_line(*arguments):
    file(*arguments, "size first")


@wrong("file_notes", fails="keeps_to_limit")
def archives_incidents_first(client, agent_id, notes):
    file(client, agent_id, sorted(notes, key=lambda note: note.kind))


@wrong("file_notes", fails="keeps_to_limit")
def drops_what_does_not_fit(*arguments):
    file(*arguments, "loses")


@wrong("file_notes", fails="keeps_to_limit", hard_coded=True)
def knows_one_limit(*arguments):
    file(*arguments, "fixed")


def edit_in(call):
    match call.name, json.loads(call.arguments):
        case "memory_replace", {"label": label, "old_string": old, "new_string": new}:
            return [(label, old, new)]
        case "memory_insert", {"label": label, "new_string": new}:
            return [(label, "", new)]
        case "archival_memory_insert", {"content": content}:
            return [("archival", "", content)]
    return []


def calls_in(messages):
    return [call for message in messages for call in getattr(message, "tool_calls", [])]


def statuses(messages):
    returns = [each for message in messages for each in getattr(message, "tool_returns", [])]
    return {each.tool_call_id: each.status for each in returns}


@right("memory_edits")
def reads_the_plural_fields(messages):
    status = statuses(messages)
    good = [call for call in calls_in(messages) if status.get(call.tool_call_id) == "success"]
    return [edit for call in good for edit in edit_in(call)]


@wrong("memory_edits", fails="skips_failures")
def believes_every_call(messages):
    return [edit for call in calls_in(messages) for edit in edit_in(call)]


@wrong("memory_edits", fails="matches_by_id")
def pairs_by_position(messages):
    pairs = zip(calls_in(messages), statuses(messages).values(), strict=False)
    return [edit for call, status in pairs if status == "success" for edit in edit_in(call)]


@wrong("memory_edits", fails="matches_by_id")
def takes_silence_for_success(messages):
    status = statuses(messages)
    good = [call for call in calls_in(messages) if status.get(call.tool_call_id) != "error"]
    return [edit for call in good for edit in edit_in(call)]


@wrong("memory_edits", fails="skips_reading")
def counts_a_search(messages):
    searches = [call for call in calls_in(messages) if "search" in call.name]
    return reads_the_plural_fields(messages) + [("archival", "", c.arguments) for c in searches]


@wrong("memory_edits", fails="lists_edits", hard_coded=True)
def knows_one_turn(messages):
    return [("human", *(f"The user's pager channel is ops-{c}." for c in ("blue", "green")))]


@wrong("memory_edits", fails="lists_edits")
def skips_a_deletion(messages):
    return [edit for edit in reads_the_plural_fields(messages) if edit[2]]


@wrong("memory_edits", fails="lists_edits")
def merges_equal_edits(messages):
    return list(dict.fromkeys(reads_the_plural_fields(messages)))
