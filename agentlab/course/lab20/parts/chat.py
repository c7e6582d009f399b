"""The sales-training chat: a live widget, with a transcript for readers who cannot run it."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from agentlab.course.lab20.parts.playbook import CHOICES, PAUSE, Customer
from agentlab.course.lab20.parts.simulator import SalesCall, Turn
from agentlab.display import markup
from agentlab.display.view import View


def sales_chat(new_call: Callable[[Customer], SalesCall], opening: Sequence[str] = ()) -> View:
    """A chat with the default customer, which starts with the `opening` lines."""
    call = new_call(Customer())
    for line in opening:
        call.say(line)
    rows = [row for turn in call.turns for row in _rows(turn)]
    rows += [("Coach", _tip(call)), ("State", _state(call))]
    return View(
        "\n".join(f"{who}: {words}" for who, words in rows),
        markup.plain(markup.labelled(rows)),
        lambda: ChatWidget(new_call, call).widget,
    )


class ChatWidget:
    def __init__(self, new_call: Callable[[Customer], SalesCall], call: SalesCall) -> None:
        import ipywidgets as widgets

        from agentlab.display.chat_box import ChatBox

        self._new_call, self.call = new_call, call
        self.settings = {
            name: widgets.Dropdown(
                options=options,
                value=getattr(call.customer, name),
                description=name.capitalize(),
                layout={"width": "15em"},
            )
            for name, options in CHOICES.items()
        }
        self.transcript, self.coach, self.state = (widgets.HTML() for _ in range(3))
        self.transcript.add_class("sales-transcript")
        self.box = ChatBox(self._send, "Type to the customer, then press Enter")
        self.again = widgets.Button(description="New call")

        for setting in self.settings.values():
            setting.observe(self._restart, "value")
        self.again.on_click(self._restart)
        top = widgets.HBox([*self.settings.values(), self.again], layout={"flex_flow": "row wrap"})
        parts = [top, self.transcript, self.box, self.coach, self.state]
        self.widget = widgets.VBox(parts, layout={"max_width": "60em"}).add_class("sales-chat")
        self._draw()

    def _restart(self, _: Any) -> None:
        chosen = {name: setting.value for name, setting in self.settings.items()}
        self.call = self._new_call(Customer(**chosen))
        self._draw()

    def _send(self, line: str) -> None:
        try:
            self.call.say(line, lambda so_far: self._draw_transcript(Turn(line, so_far, [])))
        finally:
            self._draw()

    def _draw(self) -> None:
        self._draw_transcript()
        self.coach.value = markup.card(markup.INFO, f"<b>Coach</b> {escape(_tip(self.call))}")
        followed = self.call.turns[-1].followed if self.call.turns else []
        why = "".join(markup.line(escape(f"{g.condition} → {g.action}")) for g in followed)
        self.state.value = markup.card(markup.QUIET, f"<b>{escape(_state(self.call))}</b>{why}")

    def _draw_transcript(self, *unfinished: Turn) -> None:
        rows = [row for turn in (*self.call.turns, *unfinished) for row in _rows(turn)]
        # A reversed column stays scrolled to its end.
        style = "max-height:16em;overflow:auto;display:flex;flex-direction:column-reverse"
        self.transcript.value = markup.plain(markup.labelled(rows), style)


def _rows(turn: Turn) -> list[tuple[str, str]]:
    return [("You", turn.line), ("Trainer" if PAUSE in turn.followed else "Customer", turn.reply)]


def _tip(call: SalesCall) -> str:
    if not call.turns:
        return "The baker has answered the phone. Say hello."
    return call.turns[-1].tip or "That turn was not scored."


def _state(call: SalesCall) -> str:
    size = next((turn.prompt_tokens for turn in reversed(call.turns) if turn.prompt_tokens), 0)
    parts = [
        f"Trust {call.trust} of {call.trust_needed}",
        f"Strikes {call.strikes}",
        f"Prompt about {size} of {call.cap} tokens",
        call.outcome.capitalize(),
    ]
    return " · ".join(filter(None, parts))
