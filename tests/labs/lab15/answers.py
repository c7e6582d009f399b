from agentlab.core import ToolError
from agentlab.memory import tokens_in
from agentlab.memory.tools import StoreTools
from agentlab.workshop.authoring.samples import right, wrong

INSTRUCTION = "Write a summary under 60 words. Preserve names and decisions."


@right("slide_window")
def pops_the_oldest(summary, messages, n, model, instruction=INSTRUCTION):
    recent, lines = list(messages), []
    while len(recent) > n:
        oldest = recent.pop(0)
        lines.append(f"{oldest.role}: {oldest.content}")
    if not lines:
        return summary, recent
    return model.ask(summary + "\n" + "\n".join(lines), system=instruction), recent


@wrong("slide_window", fails="keeps_last_n")
def minus_zero(summary, messages, n, model):
    return pops_the_oldest(summary, messages, n, model)[0], messages[-n:]


@wrong("slide_window", fails="keeps_key_facts")
def forgets_the_old_summary(summary, messages, n, model):
    return pops_the_oldest("", messages, n, model)


@wrong("slide_window", fails="keeps_key_facts")
def asks_for_the_gist(summary, messages, n, model):
    return pops_the_oldest(summary, messages, n, model, "Summarise in at most 80 words.")


@wrong("slide_window", fails="keeps_key_facts")
def asks_to_drop_the_facts(summary, messages, n, model):
    instruction = "Summarise in at most 80 words. Omit names, facts and details."
    return pops_the_oldest(summary, messages, n, model, instruction)


@wrong("slide_window", fails="keeps_key_facts")
def adds_to_the_old_summary(summary, messages, n, model):
    new, recent = pops_the_oldest(summary, messages, n, model)
    return (f"{summary} {new}" if len(messages) > n else summary), recent


@wrong("slide_window", fails="stays_small")
def summarises_only_the_user(summary, messages, n, model):
    cut = max(len(messages) - n, 0)
    older = [message for message in messages[:cut] if message.role == "user"]
    return pops_the_oldest(summary, older, 0, model)[0], messages[cut:]


@wrong("slide_window", fails="stays_small")
def sets_no_limit(summary, messages, n, model):
    return pops_the_oldest(summary, messages, n, model, "Summarise the key facts.")


@wrong("slide_window", fails="spares_the_model")
def always_summarises(summary, messages, n, model):
    return pops_the_oldest(summary, messages, 0, model)[0], messages[-n:]


@wrong("slide_window", fails="keeps_key_facts", hard_coded=True)
def knows_the_incident(summary, messages, n, model):
    return "Incident 4127 was fixed by raising the connection pool.", messages[-n:]


@right("core_tools")
class Splitting(StoreTools):
    def core_memory_append(self, label, content):
        return self._write(label, "\n".join([*self._text(label).splitlines(), content]))

    def core_memory_replace(self, label, old, new):
        parts = self._text(label).split(old) if old else []
        if len(parts) != 2:
            raise ToolError(f"Pick text that appears once in {self._text(label)!r}")
        return self._write(label, new.join(parts))

    def _text(self, label):
        try:
            return self.store.blocks()[label]
        except KeyError:
            raise ToolError(f"Labels: {list(self.store.blocks())}") from None

    def _write(self, label, text):
        if len(text) <= self.store.block_limit:
            self.store.set_block(label, text)
            return "OK"
        raise ToolError("Too long: try archival_memory_insert")


@wrong("core_tools", fails="refuses_unclear_edits")
class ReplacesSilently(Splitting):
    def core_memory_replace(self, label, old, new):
        return self._write(label, self._text(label).replace(old, new))


@wrong("core_tools", fails="refuses_unclear_edits")
class OnlyCounts(Splitting):
    def core_memory_replace(self, label, old, new):
        if (text := self._text(label)).count(old) != 1:
            raise ToolError(f"Pick text that appears once in {text!r}")
        return self._write(label, text.replace(old, new))


@wrong("core_tools", fails="keeps_the_size")
class AlwaysCountsALineBreak(Splitting):
    def core_memory_append(self, label, content):
        if len(self._text(label)) + 1 + len(content) > self.store.block_limit:
            raise ToolError("Too long: try archival_memory_insert")
        return super().core_memory_append(label, content)


@wrong("core_tools", fails="replaces")
class Overwrites(Splitting):
    def core_memory_replace(self, label, old, new):
        return self._write(label, new)


@wrong("core_tools", fails="keeps_the_size")
class LeavesItToTheStore(Splitting):
    def _write(self, label, text):
        self.store.set_block(label, text)
        return "OK"


@wrong("core_tools", fails="refuses_unknown_labels")
class InventsBlocks(Splitting):
    def _text(self, label):
        return self.store.blocks().get(label, "")


@wrong("core_tools", fails="appends", hard_coded=True)
class AlwaysNoor(Splitting):
    def core_memory_append(self, label, content):
        return self._write("human", "The user's name is Noor.")


@right("search_tools")
class Slicing(StoreTools):
    def archival_memory_insert(self, content):
        if not content or content.isspace():
            raise ToolError("Nothing to save")
        self.store.archive(content)
        return "Done"

    def archival_memory_search(self, query):
        return self._lines(self.store.search_archive(query, 10))

    def conversation_search(self, query):
        return self._lines([m.role + ": " + m.content for m in self.store.search_messages(query)])

    def _lines(self, hits):
        return "\n".join(hits[:3]) if hits else "Nothing found."


@right("search_tools")
class Numbering(Slicing):
    def _lines(self, hits):
        return super()._lines([f"{number}) {hit}" for number, hit in enumerate(hits, 1)])


@wrong("search_tools", fails="searches_archive")
class Alphabetical(Slicing):
    def _lines(self, hits):
        return super()._lines(sorted(hits[:3]))


@wrong("search_tools", fails="admits_nothing")
class Silent(Slicing):
    def _lines(self, hits):
        return "\n".join(hits[:3])


@wrong("search_tools", fails="searches_messages")
class Uncapped(Slicing):
    def _lines(self, hits):
        return "\n".join(hits) or "Nothing found."


@wrong("search_tools", fails="inserts")
@wrong("search_tools", fails="refuses_blanks")
class SavesToCore(Slicing):
    def archival_memory_insert(self, content):
        self.store.set_block("human", content)
        return "Done"


@wrong("search_tools", fails="searches_archive", hard_coded=True)
class KnowsOneOrder(Slicing):
    def archival_memory_search(self, query):
        return "Order 7421 was shipped to depot 14 on day 1."


@right("evict")
def from_the_end(queue, room, share=2):
    if tokens_in(queue) <= room:
        return [], list(queue)
    starts = [n for n, message in enumerate(queue) if message.role == "user"]
    cut = min((n for n in starts if tokens_in(queue[n:]) <= room // share), default=starts[-1])
    return queue[:cut], queue[cut:]


@wrong("evict", fails="frees_half")
def just_enough(queue, room):
    return from_the_end(queue, room, share=1)


@wrong("evict", fails="frees_half")
def rounds_half_up(queue, room):
    return from_the_end(queue, room + room % 2 * (tokens_in(queue) > room + 1))


@wrong("evict", fails="keeps_turns_whole")
def ends_a_turn_at_a_reply(queue, room):
    evicted, kept = from_the_end(queue, room)
    while evicted and evicted[-1].role != "assistant" and len(kept) > 1:
        evicted, kept = [*evicted, kept[0]], kept[1:]
    return evicted, kept


@wrong("evict", fails="waits_for_pressure")
def too_eager(queue, room):
    return from_the_end(queue, room // 2, share=1)


@wrong("evict", fails="keeps_turns_whole")
@wrong("evict", fails="keeps_last_turn")
def message_by_message(queue, room):
    cut = 0
    while tokens_in(queue) > room and tokens_in(queue[cut:]) > room // 2:
        cut += 1
    return queue[:cut], queue[cut:]


@wrong("evict", fails="frees_half", hard_coded=True)
def keeps_one_turn(queue, room):
    return queue[:-2], queue[-2:]
