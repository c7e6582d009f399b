"""Draw a chat: as text, as HTML, and as a widget that is redrawn at every event."""

import json
from collections.abc import Callable
from html import escape
from itertools import groupby
from typing import Any

from agentlab.core import AgentlabError
from agentlab.course.lab23.parts.chat import Chat
from agentlab.course.lab23.parts.screen import Screen
from agentlab.display import View, markup

SPEAKERS = {"user": "you", "assistant": "agent", "tool": "result"}
# A fixed height keeps the buttons still, and the reversed column keeps the newest line in view.
PANE = (
    "height:20em;overflow:auto;display:flex;flex-direction:column-reverse;"
    "box-sizing:border-box;max-width:62em;padding:4px 8px;border:1px solid #8886"
)


def picture(chat: Chat) -> View:
    """The screen as it is now."""
    screen = chat.screen
    rows = [*_conversation(screen), *_state(screen), *_notices(screen)]
    return View("\n".join(f"{label:>8}: {text}" for label, text in rows), _html(screen))


def live(chat: Chat) -> View:
    """The screen, with a chat box and buttons to approve or decline."""
    still = picture(chat)
    return View(still.text, still.html, lambda: _widget(chat))


def _conversation(screen: Screen) -> list[tuple[str, str]]:
    rows = []
    for message in screen.messages:
        if "content" in message:
            role: str = message["role"]
            rows.append((SPEAKERS.get(role, role), str(message["content"])))
        for call in message.get("toolCalls", ()):
            rows.append(("call", "{name}({arguments})".format(**call["function"])))
    return rows


def _state(screen: Screen) -> list[tuple[str, str]]:
    return [] if screen.state is None else [("state", json.dumps(screen.state, ensure_ascii=False))]


def _notices(screen: Screen) -> list[tuple[str, str]]:
    asked = [("waiting", each.get("message") or each["reason"]) for each in screen.interrupts]
    return [*asked, ("error", screen.error)] if screen.error else asked


def _html(screen: Screen) -> str:
    html = markup.plain(markup.labelled(_conversation(screen) + _state(screen)))
    for label, text in _notices(screen):
        colour = markup.BAD if label == "error" else markup.WARNING
        html += markup.card(colour, f"<b>{label.title()}:</b> {escape(text)}")
    return html


def _event_log(screen: Screen) -> str:
    runs = [(kind, len(list(same))) for kind, same in groupby(e["type"] for e in screen.events)]
    log = " → ".join(kind if count == 1 else f"{kind} ×{count}" for kind, count in runs)
    return markup.plain(escape(log), "font-size:.85em;opacity:.8")


def _widget(chat: Chat) -> Any:
    import ipywidgets as widgets

    from agentlab.display.chat_box import ChatBox

    page, log = widgets.HTML(), widgets.HTML()
    approve, decline = widgets.Button(description="Approve"), widgets.Button(description="Decline")

    def draw(running: bool) -> None:
        page.value = f'<div style="{PANE}"><div>{_html(chat.screen)}</div></div>'
        log.value = _event_log(chat.screen)
        approve.disabled = decline.disabled = running or not chat.screen.interrupts

    def during(run: Callable[[], None]) -> None:
        draw(running=True)
        try:
            run()
        finally:
            draw(running=False)

    def say(text: str) -> None:
        if chat.screen.interrupts:
            raise AgentlabError("The agent is waiting for you. Press Approve or Decline first.")
        during(lambda: chat.say(text))

    def decide(button: Any) -> None:
        if not button.disabled:  # the second half of a double click arrives after the run
            during(lambda: chat.decide(approved=button is approve))

    chat.on_event = lambda: draw(running=True)
    approve.on_click(decide)
    decline.on_click(decide)
    draw(running=False)
    box = ChatBox(say, "Type to the agent, then press Enter")
    parts = [page, widgets.HBox([approve, decline]), box, log]
    return widgets.VBox(parts, layout={"max_width": "62em"}).add_class("agentlab-chat")
