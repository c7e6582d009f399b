"""Answers to lab 15 that were written from the learner's notebook alone."""

from agentlab.core import ToolError
from agentlab.memory import tokens_in
from agentlab.memory.tools import StoreTools
from agentlab.workshop.authoring.samples import right, wrong


@right("slide_window")
def slide_by_index(summary, messages, n, model):
    cut = max(len(messages) - n, 0)
    if not cut:
        return summary, messages
    text = "\n".join([summary, *(m.content for m in messages[:cut])])
    return model.ask(
        text, system="Summarise this in at most 80 words. Keep the key facts."
    ), messages[cut:]


@right("slide_window")
def slide_with_roles(summary, messages, n, model):
    recent, lines = list(messages), [f"Summary so far: {summary}"]
    if len(recent) <= n:
        return summary, recent
    while len(recent) > n:
        message = recent.pop(0)
        lines.append(f"{message.role}: {message.content}")
    instruction = "Write a summary (80 words max) that preserves every important fact."
    return model.ask("\n".join(lines), system=instruction), recent


@right("slide_window")
def slide_in_other_words(summary, messages, n, model):
    if len(messages) <= n:
        return summary, messages
    cut = len(messages) - n
    text = summary + "\n" + "\n".join(str(m) for m in messages[:cut])
    return model.ask(text, system="Condense this to an 80-word recap of the key facts."), messages[
        cut:
    ]


@wrong("slide_window", fails="keeps_last_n")
def slide_minus_zero(summary, messages, n, model):
    if not messages[:-n]:
        return summary, messages
    text = "\n".join([summary, *(m.content for m in messages[:-n])])
    return model.ask(text, system="Summarise the key facts in 80 words."), messages[-n:]


@wrong("slide_window", fails="spares_the_model")
def slide_negative_cut(summary, messages, n, model):
    cut = len(messages) - n
    if not messages[:cut]:
        return summary, messages
    text = "\n".join([summary, *(m.content for m in messages[:cut])])
    return model.ask(text, system="Summarise the key facts in 80 words."), messages[cut:]


@wrong("slide_window", fails="keeps_key_facts")
def slide_grows_the_summary(summary, messages, n, model):
    cut = max(len(messages) - n, 0)
    if not cut:
        return summary, messages
    text = "\n".join(m.content for m in messages[:cut])
    return summary + " " + model.ask(text, system="Summarise the key facts in 80 words."), messages[
        cut:
    ]


@right("core_tools")
class CoreWithHelpers(StoreTools):
    def _read(self, label):
        blocks = self.store.blocks()
        if label not in blocks:
            raise ToolError(f"No block {label!r}. Use one of: {', '.join(blocks)}")
        return blocks[label]

    def _write(self, label, text):
        if len(text) > self.store.block_limit:
            raise ToolError("Too long. Use archival_memory_insert.")
        self.store.set_block(label, text)
        return "Saved."

    def core_memory_append(self, label: str, content: str) -> str:
        """Add a fact."""
        text = self._read(label)
        return self._write(label, f"{text}\n{content}" if text else content)

    def core_memory_replace(self, label: str, old: str, new: str) -> str:
        """Replace text."""
        text = self._read(label)
        if not old or text.count(old) != 1:
            raise ToolError(f"`old` must occur exactly once in {text!r}")
        return self._write(label, text.replace(old, new))


@right("core_tools")
class CoreByLines(CoreWithHelpers):
    def _write(self, label, text):
        return super()._write(label, "\n".join(line for line in text.splitlines() if line))

    def core_memory_append(self, label, content):
        return self._write(label, self._read(label) + "\n" + content)


@wrong("core_tools", fails="appends")
class CoreEditsTheDict(CoreWithHelpers):
    def _write(self, label, text):
        if len(text) > self.store.block_limit:
            raise ToolError("Too long. Use archival_memory_insert.")
        self.store.blocks()[label] = text
        return "Saved."


@wrong("core_tools", fails="keeps_the_size")
class CoreReplaceHasNoLimit(CoreWithHelpers):
    def core_memory_replace(self, label, old, new):
        text = self._read(label)
        if not old or text.count(old) != 1:
            raise ToolError(f"`old` must occur exactly once in {text}")
        self.store.set_block(label, text.replace(old, new))
        return "Saved."


@wrong("core_tools", fails="appends")
class CoreConfirmsNothing(CoreWithHelpers):
    def _write(self, label, text):
        super()._write(label, text)


@right("search_tools")
class SearchByJoining(StoreTools):
    def archival_memory_insert(self, content: str) -> str:
        """Save."""
        if not content.strip():
            raise ToolError("Give some content.")
        self.store.archive(content)
        return "Archived."

    def archival_memory_search(self, query: str) -> str:
        """Search."""
        return "\n".join(self.store.search_archive(query, 3)) or "Nothing found."

    def conversation_search(self, query: str) -> str:
        """Search."""
        hits = self.store.search_messages(query, limit=3)
        return "\n".join(f"{m.role}: {m.content}" for m in hits) or "Nothing found."


@right("search_tools")
class SearchByLooping(SearchByJoining):
    def archival_memory_search(self, query):
        text = ""
        for hit in self.store.search_archive(query, limit=10)[:3]:
            text += hit + "\n"
        return text if text else "Nothing found."


@wrong("search_tools", fails="searches_archive")
class SearchReturnsAList(SearchByJoining):
    def archival_memory_search(self, query):
        return self.store.search_archive(query, 3) or "Nothing found."


@wrong("search_tools", fails="refuses_blanks")
class SearchSavesSpaces(SearchByJoining):
    def archival_memory_insert(self, content):
        if not content:
            raise ToolError("Give some content.")
        self.store.archive(content)
        return "Archived."


@right("evict")
def evict_by_starts(queue, room):
    if tokens_in(queue) <= room:
        return [], queue
    starts = [i for i, m in enumerate(queue) if m.role == "user"]
    cut = next((i for i in starts if tokens_in(queue[i:]) <= room // 2), starts[-1])
    return queue[:cut], queue[cut:]


@right("evict")
def evict_by_turns(queue, room):
    turns, gone = [], []
    for message in queue:
        if message.role == "user":
            turns.append([])
        turns[-1].append(message)
    if tokens_in(queue) > room:
        while len(turns) > 1 and sum(map(tokens_in, turns)) > room // 2:
            gone += turns.pop(0)
    return gone, [m for turn in turns for m in turn]


@wrong("evict", fails="bears_repeats")
def evict_finds_by_value(queue, room):
    if tokens_in(queue) <= room:
        return [], queue
    starts = [queue.index(m) for m in queue if m.role == "user"]
    cut = next((i for i in starts if tokens_in(queue[i:]) <= room // 2), starts[-1])
    return queue[:cut], queue[cut:]


@wrong("evict", fails="frees_half")
def evict_strictly_below_half(queue, room):
    if tokens_in(queue) <= room:
        return [], queue
    starts = [i for i, m in enumerate(queue) if m.role == "user"]
    cut = next((i for i in starts if tokens_in(queue[i:]) < room // 2), starts[-1])
    return queue[:cut], queue[cut:]


@wrong("evict", fails="waits_for_pressure")
def evict_swapped(queue, room):
    return evict_by_starts(queue, room)[::-1]
