"""Lab 16's checks."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab16.checks.filing import filing
from agentlab.course.lab16.parts.migration import call_and_return, reply
from agentlab.course.lab16.parts.wire import Wire
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.on_call.story import SERVICES

creating = Exercise("create_assistant")


class Order:
    """The arguments of one call, and the wire that it is made on."""

    def __init__(self, case: Case) -> None:
        self.case, self.wire = case, Wire(agent_id=f"agent-{case.rng.getrandbits(24):x}")
        self.window = [8192, 4096, case.rng.randrange(9001, 32000, 2)][case.number]
        self.texts = {
            "persona": f"I look after the {case.rng.choice(SERVICES)} service.",
            "human": f"The user's desk is number {case.rng.randint(2, 99)}.",
        }
        self.model = {
            "model": f"local/chat-{case.rng.randint(2, 99)}",
            "embedding": "local/vectors",
        }

    def arguments(self) -> tuple[Any, ...]:
        shown = [repr(t) if len(t) < 80 else f"<{len(t)} characters>" for t in self.texts.values()]
        self.case.given(f"(client, {', '.join(shown)}, {self.window}, {self.model})")
        return self.wire.client, *self.texts.values(), self.window, self.model

    def place(self, answer: Any) -> dict[str, Any]:
        self.result = self.case.call(answer, *self.arguments())
        posts = [sent for sent in self.wire.sent if sent.method == "POST"]
        self.case.expect(len(posts), 1, "The number of calls of `client.agents.create`:")
        return posts[0].body

    def blocks(self, answer: Any, field: str) -> dict[str, Any]:
        blocks = self.place(answer).get("memory_blocks") or []
        labels = sorted(str(block.get("label")) for block in blocks)
        self.case.expect(labels, ["human", "persona"], "The labels in `memory_blocks`:")
        return {block["label"]: block.get(field) for block in blocks}


@creating.criterion
def creates_one_agent(answer: Any, case: Case) -> None:
    """Creates one agent on the given model, and returns its id."""
    order = Order(case)
    body = order.place(answer)
    sent = {name: body.get(name) for name in order.model}
    case.expect(sent, order.model, "Everything in `model` must be passed on, with `**model`.")
    case.expect(order.result, order.wire.agent_id, "Return the `id` of the new agent.")


@creating.criterion
def fills_blocks(answer: Any, case: Case) -> None:
    """Gives it a persona block and a human block, each described."""
    order = Order(case)
    case.expect(order.blocks(answer, "value"), order.texts, "The blocks' values differ.")
    for label, description in Order(case).blocks(answer, "description").items():
        is_written = isinstance(description, str) and bool(description.strip())
        case.require(is_written, f"The {label} block has no `description`.")


@creating.criterion
def protects_persona(answer: Any, case: Case) -> None:
    """Lets the agent edit the human block, and not the persona."""
    locked = {label: bool(on) for label, on in Order(case).blocks(answer, "read_only").items()}
    case.expect(locked, {"persona": True, "human": False}, "`read_only` (check its spelling):")


@creating.criterion
def sets_limits(answer: Any, case: Case) -> None:
    """Limits the context to the window, and each block to its share."""
    order = Order(case)
    share = dict.fromkeys(order.texts, order.window // 2)
    case.expect(order.blocks(answer, "limit"), share, "Each block's `limit`, in characters:")
    window = order.wire.sent[0].body.get("context_window_limit")
    case.expect(window, order.window, "`context_window_limit`, in tokens:")


@creating.criterion
def offers_archive(answer: Any, case: Case) -> None:
    """Gives it the two archival tools."""
    tools = Order(case).place(answer).get("tools") or []
    for tool in ("archival_memory_insert", "archival_memory_search"):
        case.require(tool in tools, f"`tools` does not name {tool}. It is {tools}.")


@creating.criterion
def refuses_oversize(answer: Any, case: Case) -> None:
    """Accepts a text that just fits; refuses a longer one before sending anything."""
    label = ["human", "persona", "human"][case.number]
    fits, too_long = Order(case), Order(case)
    fits.texts[label] = "x" * (fits.window // 2)
    fits.place(answer)
    too_long.texts[label] = "x" * (too_long.window // 2 + 1)
    case.expect_raises(ValueError, answer, *too_long.arguments())
    case.require(not too_long.wire.sent, "It raised, but had already created the agent.")


auditing = Exercise("memory_edits")


def some_call(case: Case, tool: str, error: str = "") -> tuple[list[Any], tuple[str, str, str]]:
    """A call with its outcome, and the edit that it asks for."""
    label = case.rng.choice(["human", "runbook"])
    old, new = (f'Page "{service}" first.' for service in case.rng.sample(SERVICES, 2))
    arguments, edit = {
        "memory_replace": ({"new_string": new, "label": label, "old_string": old}, (label, old)),
        "memory_insert": ({"label": label, "new_string": new}, (label, "")),
        "archival_memory_insert": ({"content": new}, ("archival", "")),
    }.get(tool, ({"query": new}, ("", "")))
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
    case.expect(case.call(answer, messages), edits, "The edits differ.")


WRITERS = ["memory_replace", "memory_insert", "archival_memory_insert"]


@auditing.criterion
def lists_edits(answer: Any, case: Case) -> None:
    """Lists replacements, insertions and archived text, in order."""
    turns, edits = zip(*(some_call(case, t) for t in case.rng.sample(WRITERS, 3)), strict=True)
    messages = [message for turn in turns for message in turn]
    expect_edits(answer, case, [*messages, reply("Noted.")], list(edits))


@auditing.criterion
def skips_reading(answer: Any, case: Case) -> None:
    """Leaves out searches, and whatever the agent merely says."""
    search, _ = some_call(case, ["archival_memory_search", "conversation_search"][case.number % 2])
    boast = reply("I have updated my memory with memory_replace.")
    expect_edits(answer, case, [*search, boast], [])
    saved, edit = some_call(case, WRITERS[case.number])
    expect_edits(answer, case, [*search, *saved, boast], [edit])


@auditing.criterion
def skips_failures(answer: Any, case: Case) -> None:
    """Leaves out a call that failed, even one with broken arguments, and keeps the retry."""
    failed, _ = some_call(case, WRITERS[case.number], error="That did not work.")
    if case.number == 2:
        failed[0].tool_call.arguments = failed[0].tool_calls[0].arguments = '{"content": "Page'
    retried, edit = some_call(case, WRITERS[case.number])
    expect_edits(answer, case, [*failed, *retried, reply("Noted.")], [edit])


@auditing.criterion
def matches_by_id(answer: Any, case: Case) -> None:
    """Pairs a call with its own outcome, and does not count a call that has none."""
    (good, success), edit = some_call(case, WRITERS[case.number])
    (bad, failure), _ = some_call(case, "memory_replace", error="That did not work.")
    (cut_off, _), _ = some_call(case, "memory_insert")
    expect_edits(answer, case, [good, bad, failure, success, cut_off], [edit])


@auditing.criterion
def keeps_call_order(answer: Any, case: Case) -> None:
    """Keeps the order of the calls when their returns come in another."""
    turns, edits = zip(*(some_call(case, t) for t in case.rng.sample(WRITERS, 2)), strict=True)
    calls, returns = zip(*turns, strict=True)
    expect_edits(answer, case, [*calls, *reversed(returns)], list(edits))


LAB = build_lab(__name__, [creating, filing, auditing])
