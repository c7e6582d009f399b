"""A box to type a message in. Enter and the Send button send the message; nothing else does."""

from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as widgets

from agentlab.display import markup

# A Text widget sends its value and the Enter key separately, so the kernel can get Enter before
# the last letters. This form runs in the browser: it adds the whole line to a hidden text area,
# and clears the box at once. The text area keeps every line, because the browser merges the
# changes that it makes while the kernel is busy.
_SUBMIT = """
event.preventDefault();
const lines = this.closest('.agentlab-chat-box').querySelector('textarea');
lines.value += this.elements.line.value + '\\n';
lines.dispatchEvent(new Event('input', {bubbles: true}));
this.reset();
this.elements.line.focus();
"""
_FORM = """<form onsubmit="{submit}" style="display:flex;align-items:center;gap:4px">
<div class="widget-text widget-inline-hbox" style="flex:1">
<input name="line" type="text" autocomplete="off" placeholder="{prompt}" aria-label="{prompt}"
 onkeydown="event.stopPropagation()"></div>
<button class="jupyter-button widget-button">Send</button></form>"""


class ChatBox(widgets.VBox):  # type: ignore[misc]
    """Calls `send` with each line. If that raises, it shows the error and offers to try again."""

    def __init__(self, send: Callable[[str], None], prompt: str) -> None:
        self._deliver, self._unsent = send, ""
        self.lines = widgets.Textarea(layout={"display": "none"})
        self.problem = widgets.HTML()
        self.retry = widgets.Button(description="Try again")
        form = widgets.HTML(_FORM.format(submit=_SUBMIT, prompt=escape(prompt)))
        super().__init__([form, self.lines, self.problem, self.retry])
        self.add_class("agentlab-chat-box")
        self.lines.observe(self._send_new_lines, "value")
        self.retry.on_click(lambda _: self._send_line(self._unsent))
        self._clear_problem()

    def _clear_problem(self) -> None:
        self._unsent = self.problem.value = ""
        self.retry.layout.display = "none"

    def _send_new_lines(self, change: Any) -> None:
        for line in change.new.removeprefix(change.old).split("\n"):
            self._send_line(line.strip())

    def _send_line(self, line: str) -> None:
        if not line:
            return
        self._clear_problem()
        try:
            self._deliver(line)
        except Exception as error:  # raised in a callback, it would reach only Jupyter's log
            self._unsent = line
            reason = markup.line(f"<b>This message was not sent.</b> {escape(str(error))}")
            self.problem.value = markup.card(markup.BAD, reason + markup.verbatim(line))
            self.retry.layout.display = None
