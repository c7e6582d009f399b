"""An agent that pages its own memory, based on MemGPT (arXiv 2310.08560)."""

from collections.abc import Callable, Sequence

from agentlab.core import (
    AgentlabError,
    Message,
    Model,
    Request,
    Tool,
    ToolCall,
    ToolError,
    count_tokens,
    system,
    tool_result,
    user,
)
from agentlab.memory import window
from agentlab.memory.store import MemoryStore
from agentlab.memory.tools import CoreTools, SearchTools

INSTRUCTIONS = (
    "Old messages leave this prompt. Unasked, keep facts about the user in the human block and "
    "other lasting facts in archival memory. Search before you say that you do not know."
)
WARNING = "Memory pressure: old messages will soon be evicted. Save what matters now."
WARNING_AT = 0.7
SUMMARY_TOKENS = 160
LEAST_ROOM = 200

Evict = Callable[[list[Message], int], tuple[list[Message], list[Message]]]
Slide = Callable[[str, list[Message], int, Model], tuple[str, list[Message]]]


class PagingAgent:
    """An agent whose prompts never exceed `limit` tokens. All its state is in the store."""

    def __init__(
        self,
        model: Model,
        store: MemoryStore,
        limit: int = 8_192,
        *,
        tools: Sequence[Tool] | None = None,
        evict: Evict = window.evict,
        slide_window: Slide = window.slide_window,
        max_steps: int = 10,
    ) -> None:
        self.model, self.store, self.limit, self.max_steps = model, store, limit, max_steps
        if tools is None:
            tools = [*CoreTools(store).tools(), *SearchTools(store).tools()]
        self.tools = tuple(tools)
        self._evict, self._slide_window = evict, slide_window

    def send(self, text: str, sender: str | None = None) -> str:
        """Send the agent a message or an event, and return its answer."""
        self.store.log(user(text, sender))
        for _ in range(self.max_steps):
            reply = self.model.chat(self._prompt(), tools=self.tools).message
            with self.store.transaction():  # a call, its edit and its result are kept together
                self.store.log(reply)
                for call in reply.tool_calls:
                    self.store.log(tool_result(call, self._run(call)))
            if not reply.tool_calls:
                return reply.content
        raise AgentlabError(
            f"The model was still calling tools after {self.max_steps} steps. Its messages are "
            "saved. Send another, or raise max_steps."
        )

    def _run(self, call: ToolCall) -> str:
        tools = {tool.name: tool for tool in self.tools}
        if call.name not in tools:
            return f"Error: there is no tool {call.name!r}. Use one of: {', '.join(tools)}."
        try:
            return str(tools[call.name].run(call.arguments))
        except ToolError as error:
            return f"Error: {error}"

    def _prompt(self) -> list[Message]:
        blocks = [f"<{label}>\n{text}\n</{label}>" for label, text in self.store.blocks().items()]
        head = "\n".join([INSTRUCTIONS, *blocks])
        room = self._room_beside(head)
        # At four characters a token, no message takes more than half of the room.
        queue = [window.clip(message, 2 * room) for message in self.store.queue()]
        evicted, queue = self._evict(queue, room)
        if evicted:
            self._page_out(evicted, room)
        summary = f"<summary>\n{self.store.summary()}\n</summary>"
        warning = [WARNING] if window.tokens_in(queue) > WARNING_AT * room else []
        return [system("\n".join([head, summary, *warning])), *window.squeeze(queue, room)]

    def _room_beside(self, head: str) -> int:
        """The tokens left for the queue, with space kept for a full summary and the warning."""
        frame = system(f"{head}\n<summary>\n\n</summary>\n{WARNING}")
        fixed = Request([frame], self.tools).tokens + SUMMARY_TOKENS
        if self.limit - fixed < LEAST_ROOM:
            raise AgentlabError(
                f"Core memory, tools and summary need {fixed:,} tokens, which leaves no room for "
                f"messages under a limit of {self.limit:,}. Move text from core to archival "
                f"memory, or raise the limit to {fixed + LEAST_ROOM:,} or more."
            )
        return self.limit - fixed

    def _page_out(self, evicted: list[Message], room: int) -> None:
        """Summarise in batches that fit, because the limit also applies to these prompts."""
        start = used = 0
        for end, message in enumerate(evicted):
            size = count_tokens(str(message)) + 1
            if used + size > room and end > start:
                self._summarise(evicted[start:end], room, 0)
                start, used = end, 0
            used += size
        self._summarise(evicted[start:], room, len(evicted))

    def _summarise(self, batch: list[Message], room: int, leaving: int) -> None:
        said = [window.clip(Message(m.role, str(m)), 3 * room) for m in batch]
        summary, _ = self._slide_window(self.store.summary(), said, 0, self.model)
        self.store.page_out(leaving, summary[: 4 * SUMMARY_TOKENS])
