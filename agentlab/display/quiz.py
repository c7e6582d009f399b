"""Multiple-choice questions. Every option, right or wrong, has its own explanation."""

from collections.abc import Callable, Sequence
from string import ascii_lowercase
from typing import Any

from agentlab.checking import Question
from agentlab.display import markup
from agentlab.display.view import View

# Called with the index of a question and the index of the chosen option.
OnChoice = Callable[[int, int], None]
HOW_TO_USE = "Click an option, or move to it with the arrow keys and press Space."


def quiz_view(questions: Sequence[Question], on_choice: OnChoice | None = None) -> View:
    lines, key, html = [], [], ""
    for number, question in enumerate(questions, 1):
        lines.append(f"{number}. {question.prompt}")
        folds = ""
        for letter, option in zip(ascii_lowercase, question.options, strict=False):
            lines.append(f"   {letter}) {option}")
            folds += markup.folded(option.replace("`", ""), _response_html(question, option))
            if option == question.right[0]:
                key.append(f"{number}{letter}. {question.explain(option)}")
        html += _prompt_html(number, question) + markup.with_arrow_keys(folds)
    text = "\n".join([*lines, "", "Answers", *key])
    return View(text, markup.plain(html), lambda: _quiz_widget(questions, on_choice))


def _quiz_widget(questions: Sequence[Question], on_choice: OnChoice | None) -> Any:
    import ipywidgets as widgets

    from agentlab.display.saved_copy import advice

    def ask(number: int, question: Question) -> Any:
        options = widgets.RadioButtons(
            options=[(option.replace("`", ""), option) for option in question.options],
            value=None,
            layout={"width": "auto", "max_width": "60em"},
        )
        response = widgets.HTML()

        def respond(change: Any) -> None:
            response.value = _response_html(question, change.new)
            if on_choice:
                on_choice(number - 1, question.options.index(change.new))

        options.observe(respond, "value")
        prompt = widgets.HTML(markup.plain(_prompt_html(number, question)))
        return widgets.VBox([prompt, options, response])

    asked = [ask(number, question) for number, question in enumerate(questions, 1)]
    return widgets.VBox([*asked, advice(HOW_TO_USE)])


def _prompt_html(number: int, question: Question) -> str:
    return markup.line(f"<b>{number}.</b> {markup.prose(question.prompt)}", "margin-top:12px")


def _response_html(question: Question, option: str) -> str:
    is_right = option == question.right[0]
    word, colour = ("✓ Yes.", markup.GOOD) if is_right else ("✗ No.", markup.BAD)
    return markup.card(colour, f"<b>{word}</b> {markup.prose(question.explain(option))}")
