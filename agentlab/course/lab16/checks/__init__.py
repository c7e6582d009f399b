"""Lab 16's checks."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab16.checks.filing import filing
from agentlab.course.lab16.parts.migration import call_and_return, reply
from agentlab.course.lab16.parts.wire import Wire
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.on_call.story import SERVICES

creating = Exercise("create_assistant")


class Creation:
    """The arguments of one call of `create_assistant`, and the client that it is given."""

    def __init__(self, case: Case) -> None:
        self.case, self.wire = case, Wire(agent_id=f"agent-{case.rng.getrandbits(24):x}")
        self.window = case.pick(8192, 4096, case.rng.randrange(9001, 32000, 2))
        self.texts = {
            "persona": f"I look after the {case.rng.choice(SERVICES)} service.",
            "human": f"The user's desk is number {case.rng.randint(2, 99)}.",
        }
        more: dict[str, Any] = case.pick({"embedding": "local/vectors"}, {}, {"max_tokens": 500})
        self.model = {"model": f"local/chat-{case.rng.randint(2, 99)}", **more}

    def arguments(self) -> tuple[Any, ...]:
        shown = [
            f"{label}={text!r}" if len(text) < 80 else f"{label}=<{len(text)} characters>"
            for label, text in self.texts.items()
        ]
        self.case.given(f"{', '.join(shown)}, window={self.window}, model={self.model}")
        return self.wire.client, *self.texts.values(), self.window, dict(self.model)

    def run(self, answer: Any) -> dict[str, Any]:
        """Call the answer, and return the body of its request."""
        self.result = self.case.call(answer, *self.arguments())
        posts = [sent for sent in self.wire.sent if sent.method == "POST"]
        self.case.expect(len(posts), 1, "Call `client.agents.create` exactly once.")
        self.body = posts[0].body
        return self.body

    def of_blocks(self, field: str) -> dict[str, Any]:
        blocks = self.body.get("memory_blocks") or []
        labels = sorted(str(block.get("label")) for block in blocks)
        self.case.expect(labels, ["human", "persona"], "`memory_blocks` has the wrong labels.")
        return {block["label"]: block.get(field) for block in blocks}


def created(answer: Any, case: Case, **texts: str) -> Creation:
    made = Creation(case)
    made.texts |= texts
    made.run(answer)
    return made


@creating.criterion
def creates_one_agent(answer: Any, case: Case) -> None:
    """Creates one agent on the given model, and returns its id."""
    made = created(answer, case)
    sent = {name: made.body.get(name) for name in made.model}
    case.expect(sent, made.model, "Everything in `model` must be passed on, with `**model`.")
    case.expect(made.result, made.wire.agent_id, "Return the `id` of the new agent.")


@creating.criterion(texts=[{}, {"human": ""}])
def fills_blocks(answer: Any, case: Case, texts: dict[str, str]) -> None:
    """Gives it a persona block and a human block, each with a description."""
    made = created(answer, case, **texts)
    case.expect(made.of_blocks("value"), made.texts, "Each block's `value` should be its text.")
    for label, description in made.of_blocks("description").items():
        is_written = isinstance(description, str) and bool(description.strip())
        case.require(is_written, f"The {label} block has no `description`.")


@creating.criterion
def protects_persona(answer: Any, case: Case) -> None:
    """Lets the agent edit the human block, and not the persona."""
    locked = {label: bool(on) for label, on in created(answer, case).of_blocks("read_only").items()}
    message = "Only the persona should be `read_only`. Check the spelling of that key."
    case.expect(locked, {"persona": True, "human": False}, message)


@creating.criterion
def sets_limits(answer: Any, case: Case) -> None:
    """Limits the context to the window, and each block to its share."""
    made = created(answer, case)
    share = dict.fromkeys(made.texts, made.window // 2)
    case.expect(made.of_blocks("limit"), share, "Each block's `limit` should be window // 2.")
    window = made.body.get("context_window_limit")
    case.expect(window, made.window, "`context_window_limit` should be the window, in tokens.")


@creating.criterion
def offers_archive(answer: Any, case: Case) -> None:
    """Gives it the two archival tools."""
    tools = created(answer, case).body.get("tools")
    names = sorted(map(str, tools)) if isinstance(tools, list) else tools
    expected = ["archival_memory_insert", "archival_memory_search"]
    case.expect(names, expected, "`tools` should be a list of these two names.")


@creating.criterion(label=["human", "persona"] * 2, fits=[True, True, False, False])
def refuses_oversize(answer: Any, case: Case, label: str, fits: bool) -> None:
    """Accepts a text that just fits, and refuses a longer one before sending anything."""
    made = Creation(case)
    made.texts[label] = "é" * (made.window // 2 + (not fits))
    if fits:
        with case.expect_no(ValueError, "This text fits exactly, but it was refused: {error}"):
            made.run(answer)
    else:
        case.expect_raises(ValueError, answer, *made.arguments())
        case.require(not made.wire.sent, "It raised, but had already created the agent.")


auditing = Exercise("memory_edits")


def some_call(
    case: Case, tool: str, error: str = "", **changes: str
) -> tuple[list[Any], tuple[str, str, str]]:
    """A call with its outcome, and the edit that it asks for."""
    label = case.rng.choice(["human", "runbook"])
    old, new = (f'Page "{service}" first.' for service in case.rng.sample(SERVICES, 2))
    label, new = changes.get("label", label), changes.get("new", new)
    arguments, edit = {
        "memory_replace": ({"new_string": new, "label": label, "old_string": old}, (label, old)),
        "memory_insert": ({"label": label, "new_string": new}, (label, "")),
        "archival_memory_insert": ({"content": new}, ("archival", "")),
    }.get(tool, ({"query" if "search" in tool else "content": new}, ("", "")))
    call_id = f"call_{case.rng.getrandbits(24):x}"
    return call_and_return(call_id, tool, error, **arguments), (*edit, new)


def expect_edits(answer: Any, case: Case, messages: list[Any], edits: list[Any]) -> None:
    def brief(message: Any) -> str:
        if call := getattr(message, "tool_call", None):
            return f"call {call.tool_call_id}: {call.name}({call.arguments})"
        if hasattr(message, "status"):
            return f"return {message.tool_call_id}: {message.status}"
        return f"assistant: {message.content}"

    case.given("; ".join(map(brief, messages)))
    result = case.call(answer, messages)
    case.expect(result, edits, "Return the edits that succeeded, in the order of the calls.")
    for edit in result:
        case.expect_type(edit, tuple, "An edit")


WRITERS = ["memory_replace", "memory_insert", "archival_memory_insert"]


@auditing.criterion(
    tools=[WRITERS, WRITERS[::-1], ["memory_insert"] * 2, ["memory_replace"] * 2],
    changes=[{}, {}, {"label": "human", "new": "Be brief."}, {"new": ""}],
)
def lists_edits(answer: Any, case: Case, tools: list[str], changes: dict[str, str]) -> None:
    """Lists replacements, insertions and archived text, in order."""
    turns, edits = zip(*(some_call(case, tool, **changes) for tool in tools), strict=True)
    messages = [message for turn in turns for message in turn]
    expect_edits(answer, case, [*messages, reply("Noted.")], list(edits))


@auditing.criterion(
    other=["archival_memory_search", "conversation_search", "calendar_insert"],
    writer=["", "memory_replace", "archival_memory_insert"],
)
def skips_reading(answer: Any, case: Case, other: str, writer: str) -> None:
    """Leaves out other tools, and what the agent only says that it did."""
    messages, _ = some_call(case, other)
    saved, edit = some_call(case, writer) if writer else ([], None)
    claim = reply("I have updated my memory with memory_replace.")
    expect_edits(answer, case, [*messages, *saved, claim], [edit] if edit else [])


@auditing.criterion(tool=WRITERS, is_broken=[False, False, True])
def skips_failures(answer: Any, case: Case, tool: str, is_broken: bool) -> None:
    """Leaves out a call that failed, even one with broken arguments, and keeps the retry."""
    failed, _ = some_call(case, tool, error="That did not work.")
    if is_broken:
        failed[0].tool_call.arguments = failed[0].tool_calls[0].arguments = '{"content": "Page'
    retried, edit = some_call(case, tool)
    expect_edits(answer, case, [*failed, *retried, reply("Noted.")], [edit])


@auditing.criterion(tool=WRITERS)
def matches_by_id(answer: Any, case: Case, tool: str) -> None:
    """Pairs a call with its own outcome, and does not count a call that has none."""
    (good, success), edit = some_call(case, tool)
    (bad, failure), _ = some_call(case, "memory_replace", error="That did not work.")
    (cut_off, _), _ = some_call(case, "memory_insert")
    messages = [good, bad, failure, success]
    messages.insert(case.pick(4, 0, 2), cut_off)
    expect_edits(answer, case, messages, [edit])


@auditing.criterion
def keeps_call_order(answer: Any, case: Case) -> None:
    """Keeps the order of the calls when their returns come in a different order."""
    turns, edits = zip(*(some_call(case, t) for t in case.rng.sample(WRITERS, 2)), strict=True)
    calls, returns = zip(*turns, strict=True)
    expect_edits(answer, case, [*calls, *reversed(returns)], list(edits))


LAB = build_lab(__name__, [creating, filing, auditing])
