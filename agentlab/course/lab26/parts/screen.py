"""The approval screen: one card for each session. All of its state is stored in the tray."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape
from typing import Any

from agentlab.course.lab26.parts.office import SHELVES
from agentlab.course.lab26.parts.tray import Tray, Waiting
from agentlab.display import View, markup
from agentlab.graph import Graph, GraphError, Run
from agentlab.graph.state import Update

Submit = Callable[[Update], None]
Form = Callable[[Update, Submit], list[Any]]  # the state and a way to answer → the controls
TOO_LATE = "That question had already been answered. Your click changed nothing."


def approve_or_decline(state: Update, submit: Submit) -> list[Any]:
    return [
        _button("Approve", lambda: submit({"approved": True})),
        _button("Decline", lambda: submit({"approved": False})),
    ]


def edit_letter(state: Update, submit: Submit) -> list[Any]:
    import ipywidgets as widgets

    # Continuous updates are throttled, so a click on Send could arrive before the last letters.
    box = widgets.Textarea(
        state.get("letter", ""), rows=3, continuous_update=False, layout={"width": "98%"}
    )
    return [
        box,
        _button("Send", lambda: submit({"letter": box.value, "approved": True})),
        _button("Discard", lambda: submit({"letter": box.value, "approved": False})),
    ]


def choose_shelf(state: Update, submit: Submit) -> list[Any]:
    return [_button(shelf, partial(submit, {"shelf": shelf, "by": "person"})) for shelf in SHELVES]


def tray_screen(
    tray: Tray, graph: Graph[Any], form: Form, cases: Mapping[str, Update], in_turn: bool = False
) -> View:
    """Start or resume each case, and show it. With `in_turn`, a case waits for the one before."""
    screen = _TrayScreen(tray, graph, form, cases, in_turn)
    try:
        lines = [f"{session} · {_status(run)}" for session, run in screen.runs().items()]
    except GraphError as error:
        lines = [f"{error} To clear the tray, press Start again."]
    text = "\n".join([*lines, *screen.sent_lines()])
    return View(text, markup.plain(markup.verbatim(text)), screen.widget)


class _TrayScreen:
    def __init__(
        self, tray: Tray, graph: Graph[Any], form: Form, cases: Mapping[str, Update], in_turn: bool
    ) -> None:
        self.tray, self.graph, self.form = tray, graph, form
        self.cases, self.in_turn = cases, in_turn
        self.cards: dict[str, _TrayCard] = {}

    def runs(self) -> dict[str, Run[Any]]:
        runs = {}
        for session, given in self.cases.items():
            runs[session] = self.tray.run(self.graph, session, given)
            if self.in_turn and runs[session].question is not None:
                break
        return runs

    def sent_lines(self) -> list[str]:
        return [f"Posted to {to}: {what}" for what, to in self.tray.sent()]

    def widget(self) -> Any:
        import ipywidgets as widgets

        self.pile, self.footer = widgets.VBox(), widgets.HTML()
        again = _button("Start again", lambda: self._after(self._start_again))
        self._after(lambda: "")
        box = widgets.VBox([self.pile, self.footer, again], layout={"max_width": "60em"})
        return box.add_class("agentlab-tray")

    def _start_again(self) -> str:
        self.tray.clear()
        self.cards.clear()
        return ""

    def _submit(self, session: str, answer: Update) -> None:
        def send() -> str:
            shown = self.cards[session].shown
            if not (shown and self.tray.answer(self.graph, shown, answer)):
                return TOO_LATE
            is_back = any(waiting.session == session for waiting in self.tray.waiting())
            return f"{session} needs another answer from you. Read its card." if is_back else ""

        self._after(send)

    def _after(self, act: Callable[[], str]) -> None:
        """Call `act`, then redraw. Errors are shown here, since Jupyter only logs a callback's."""
        try:
            note = act()
            self._draw_cards()
            lines = [note, *self.sent_lines()]
        except Exception as error:
            lines = [f"{type(error).__name__}: {error} To clear the tray, press Start again."]
        self.footer.value = markup.plain("".join(markup.line(escape(n)) for n in lines if n))

    def _draw_cards(self) -> None:
        runs = self.runs()
        waiting = {question.session: question for question in self.tray.waiting()}
        for session, run in runs.items():
            if session not in self.cards:
                controls = self.form(run.state, partial(self._submit, session))
                self.cards[session] = _TrayCard(controls if session in waiting else [])
            self.cards[session].draw(session, run, waiting.get(session))
        self.pile.children = [self.cards[session].box for session in runs]


class _TrayCard:
    """Its controls stay where they are, so that a double click cannot land on the next card's."""

    def __init__(self, controls: list[Any]) -> None:
        import ipywidgets as widgets

        self.shown: Waiting | None = None
        self.controls, self.label = controls, widgets.HTML()
        row = widgets.HBox(controls, layout={"flex_flow": "row wrap"})
        self.box = widgets.VBox([self.label, row]).add_class("agentlab-tray-card")

    def draw(self, session: str, run: Run[Any], waiting: Waiting | None) -> None:
        self.shown = waiting
        said = f"{session} · {waiting.question if waiting else _status(run)}"
        words = markup.line(escape(said), "white-space:pre-wrap")
        self.label.value = markup.card(markup.WARNING if waiting else markup.GOOD, words)
        for control in self.controls:
            control.disabled = waiting is None


def _status(run: Run[Any]) -> str:
    if run.question is not None:
        return f"Waiting: {run.question}"
    state = run.state
    if "shelf" in state:
        return f"Done: {state['item']} → {state['shelf']}, by the {state['by']}."
    return "Done: approved." if state.get("approved") else "Done: declined."


def _button(label: str, act: Callable[[], None]) -> Any:
    import ipywidgets as widgets

    button = widgets.Button(description=label, layout={"width": "8em"})
    button.on_click(lambda _: act())
    return button
