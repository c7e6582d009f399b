"""Keep a conversation within a token limit by evicting, summarising and shortening messages."""

from collections.abc import Sequence
from dataclasses import replace

from agentlab.core import AgentlabError, Message, Model, count_tokens

CUT = "\n[Cut to fit. conversation_search can find the rest of what was said.]"
SHORTEST_CUT = 2 * len(CUT)


def tokens_in(messages: Sequence[Message]) -> int:
    """The sum of the messages' tokens, plus one token for the separator after each."""
    return sum(count_tokens(str(message)) + 1 for message in messages)


def slide_window(
    summary: str, messages: list[Message], n: int, model: Model
) -> tuple[str, list[Message]]:
    """Return (the new summary, the last `n` messages). `n` may be 0.

    The new summary is the reply to one `model.ask(text, system=instruction)` call. The model must
    see the old summary and all the older messages, one on each line, but none of the last `n`.
    It must be asked to summarise them in at most 80 words, and to keep the key facts.
    If there are no older messages, the summary stays the same and the model is not called.
    """
    cut = max(len(messages) - n, 0)
    if cut:
        text = "\n".join([summary, *map(str, messages[:cut])])
        summary = model.ask(text, system="Summarise in at most 80 words. Keep the key facts.")
    return summary, messages[cut:]


def evict(queue: list[Message], room: int) -> tuple[list[Message], list[Message]]:
    """Split the queue into (evicted, kept), both in order. Measure with `tokens_in(messages)`.

    If the queue has at most `room` tokens, nothing is evicted. Otherwise evict the oldest turns:
    as few as possible, so that at most `room // 2` tokens remain. A turn is a message whose role is
    "user", and everything after it until the next such message. Never split a turn. Always keep
    the last turn, even if it is too long.
    """
    cut = 0
    if tokens_in(queue) > room:
        for position, message in enumerate(queue):
            if message.role == "user":
                cut = position
                if tokens_in(queue[cut:]) <= room // 2:
                    break
    return queue[:cut], queue[cut:]


def clip(message: Message, characters: int) -> Message:
    """Shorten a message for the prompt. The store keeps the full text."""
    if len(str(message)) <= characters:
        return message
    text = message.content
    if len(text) > characters:
        text = text[: max(characters - len(CUT), 0)] + CUT
    calls = tuple(
        replace(call, arguments='{"cut": true}') if len(call.arguments) > characters else call
        for call in message.tool_calls
    )
    return replace(message, content=text, tool_calls=calls)


def squeeze(messages: Sequence[Message], room: int) -> list[Message]:
    """Shorten the longest messages until all of them fit in `room` tokens."""
    shown, characters = list(messages), 2 * room
    while tokens_in(shown) > room:
        if characters < SHORTEST_CUT:
            raise AgentlabError(
                f"{len(shown)} messages cannot be cut to {room} tokens. Raise the agent's limit."
            )
        shown = [clip(message, characters) for message in messages]
        characters = characters * 3 // 4
    return shown
