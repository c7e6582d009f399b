"""The tools with which an agent edits and searches its own memory."""

from dataclasses import dataclass

from agentlab.core import Tool, ToolError, tool
from agentlab.memory.store import MemoryStore


@dataclass
class StoreTools:
    """Each public method of a subclass is a tool, and its docstring is what the model reads."""

    store: MemoryStore

    def tools(self) -> list[Tool]:
        names = [name for name in dir(type(self)) if name[0] != "_" and name != "tools"]
        return [tool(getattr(self, name)) for name in names if callable(getattr(self, name))]


class CoreTools(StoreTools):
    """Edit core memory. `self.store.blocks()` is a dict of label to text, and
    `self.store.set_block(label, text)` saves a block. Each tool returns a short confirmation.

    In these cases a tool changes nothing, and raises a ToolError that helps the model to retry:
    - an unknown label: list the labels that exist;
    - a result longer than `self.store.block_limit` characters: name archival_memory_insert;
    - `old` is empty, or is not in the block exactly once: quote the block's text.
    """

    def core_memory_append(self, label: str, content: str) -> str:
        """Add a fact on a new line at the end of a core block. The block gets no blank line."""
        return self._save(label, f"{self._read(label)}\n{content}".strip("\n"))

    def core_memory_replace(self, label: str, old: str, new: str) -> str:
        """Replace the exact text `old` in a core block with `new`. An empty `new` deletes it."""
        text = self._read(label)
        if not old or text.count(old) != 1:
            raise ToolError(f"`old` must occur exactly once in the block, which says: {text}")
        return self._save(label, text.replace(old, new))

    def _read(self, label: str) -> str:
        blocks = self.store.blocks()
        if label not in blocks:
            raise ToolError(f"There is no block {label!r}. Use one of: {', '.join(blocks)}.")
        return blocks[label]

    def _save(self, label: str, text: str) -> str:
        if len(text) > self.store.block_limit:
            raise ToolError("The block is full. Shorten it, or use archival_memory_insert.")
        self.store.set_block(label, text)
        return "Saved."


class SearchTools(StoreTools):
    """Save to and search the memory that is outside the prompt. `self.store` has:

    archive(text)                  saves a passage
    search_archive(query, limit)   a list of texts, best first
    search_messages(query, limit)  a list of messages, each with .role and .content, best first

    Each tool returns text. A search gives its best three hits in order, one on each line, or
    exactly "Nothing found." Raise ToolError if `content` is empty or only whitespace.
    """

    def archival_memory_insert(self, content: str) -> str:
        """Save a fact or a document outside the prompt, to search for later."""
        if not content.strip():
            raise ToolError("`content` is blank. Give the text to save.")
        self.store.archive(content)
        return "Saved."

    def archival_memory_search(self, query: str) -> str:
        """Search the saved facts and documents."""
        return "\n".join(self.store.search_archive(query, 3)) or "Nothing found."

    def conversation_search(self, query: str) -> str:
        """Search every past message by its words. Each hit reads "role: content"."""
        hits = self.store.search_messages(query, 3)
        return "\n".join(f"{hit.role}: {hit.content}" for hit in hits) or "Nothing found."
