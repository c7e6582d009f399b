"""A check's verdict, its hints, and the lab's success checklist."""

from collections.abc import Collection, Mapping
from html import escape
from textwrap import indent

from agentlab.checking import Exercise, Lab, Outcome, Status, Verdict
from agentlab.display import markup
from agentlab.display.view import View

# A symbol and a word as well as a colour, so that colour is never the only sign.
LOOKS: dict[Status, tuple[str, str, str]] = {
    "passed": ("✓", "Passed", markup.GOOD),
    "failed": ("✗", "Not yet", markup.BAD),
    "error": ("!", "Error", markup.WARNING),
    "timeout": ("!", "Out of time", markup.WARNING),
    "not_attempted": ("○", "Not attempted", markup.QUIET),
}


def verdict_view(exercise: Exercise, verdict: Verdict, is_example: bool = False) -> View:
    """An example is a demonstration's verdict: it comes without hints, and does not count."""
    text, html = verdict_text(exercise, verdict), _verdict_html(exercise, verdict)
    if is_example:
        caption = "An example, not your answer. It does not count."
        text, html = f"{caption}\n{text}", markup.line(caption, "opacity:.8") + html
    elif not verdict.passed:
        text += f'\n  For a hint, run lab.hint("{exercise.id}").'
        html += _hints_html(exercise)
    return View(text, markup.card(LOOKS[verdict.status][2], html))


def verdict_text(exercise: Exercise, verdict: Verdict) -> str:
    symbol, word, _ = LOOKS[verdict.status]
    lines = [f"{symbol} {word}: {exercise.title}{_tally(verdict)}"]
    first = _first_unmet(verdict)
    for outcome in verdict.criteria:
        lines.append(f"  {LOOKS[outcome.status][0]} {outcome.label}")
        if outcome is first:
            details = [f"{label}: {value}" for label, value in _details(outcome)]
            lines.append(indent("\n".join([outcome.message, *details]), " " * 6))
    return "\n".join(lines + [f"  {note}" for note in _notes(exercise, verdict)])


def hint_view(exercise: Exercise, count: int) -> View:
    """The first `count` hints."""
    hints = [f"Hint {n}: {hint}" for n, hint in enumerate(exercise.hints[:count], 1)]
    more = count < len(exercise.hints)
    text = "\n\n".join([*hints, "Run this again for the next hint." if more else _last(exercise)])
    return View(text, markup.card(markup.INFO, markup.paragraphs(text)))


def checklist_view(
    lab: Lab,
    verdicts: Mapping[str, Verdict],
    assisted: Collection[str],
    ever_passed: Collection[str] = (),
) -> View:
    """A verdict from an earlier kernel has a status, but no criteria."""
    passed = {*ever_passed, *(id_ for id_, verdict in verdicts.items() if verdict.passed)}
    done = sum(exercise.id in passed for exercise in lab.exercises)
    heading = f"Lab {lab.id}: {done} of {len(lab.exercises)} exercises passed"
    lines, html = [heading], markup.line(f"<b>{heading}</b>")
    for exercise in lab.exercises:
        verdict = verdicts.get(exercise.id) or Verdict(exercise.id, "not_attempted")
        statuses = {outcome.id: outcome.status for outcome in verdict.criteria}
        state = LOOKS[verdict.status][1].lower()
        if exercise.id in passed and not verdict.passed:
            state = f"passed earlier; the latest check says: {state}"
        state += ", assisted" if exercise.id in assisted else ""
        lines.append(f"{exercise.title} ({state})")
        html += markup.line(f"<b>{escape(exercise.title)}</b> ({state})", "margin-top:8px")
        for criterion in exercise.criteria:
            status = statuses.get(criterion.id, "passed" if verdict.passed else "not_attempted")
            lines.append(f"  {LOOKS[status][0]} {criterion.label}")
            html += _criterion_html(criterion.label, status)
    colour = markup.GOOD if done == len(lab.exercises) else markup.QUIET
    return View("\n".join(lines), markup.card(colour, html))


def note_view(text: str, colour: str = markup.QUIET) -> View:
    return View(text, markup.card(colour, markup.paragraphs(text)))


def _verdict_html(exercise: Exercise, verdict: Verdict) -> str:
    symbol, word, colour = LOOKS[verdict.status]
    heading = f"<b>{word}: {escape(exercise.title)}</b>{_tally(verdict)}"
    html = markup.line(markup.mark(symbol, colour) + heading)
    first = _first_unmet(verdict)
    for outcome in verdict.criteria:
        html += _criterion_html(outcome.label, outcome.status)
        if outcome.message:
            why = markup.line(markup.prose(outcome.message)) + markup.labelled(_details(outcome))
            # One failure at a time: the later ones often have the same cause.
            why = why if outcome is first else markup.folded("Why", why)
            html += markup.line(why, "margin-left:2.6em")
    return html + "".join(markup.line(markup.prose(note)) for note in _notes(exercise, verdict))


def _criterion_html(label: str, status: Status) -> str:
    symbol, _, colour = LOOKS[status]
    return markup.line(markup.mark(symbol, colour) + markup.prose(label), "margin:0 0 0 1.3em")


def _hints_html(exercise: Exercise) -> str:
    """Each hint folds inside the one before. It needs no kernel, so it works in a saved file."""
    html = markup.paragraphs(_last(exercise))
    for number, hint in reversed(list(enumerate(exercise.hints, 1))):
        html = markup.folded(f"Hint {number}", markup.paragraphs(hint) + html)
    return html


def _last(exercise: Exercise) -> str:
    if not exercise.has_solution:
        return "If you are still stuck, ask your instructor."
    return (
        f'If you are still stuck, `lab.solution("{exercise.id}")` shows an answer and explains it.'
    )


def _tally(verdict: Verdict) -> str:
    met = sum(outcome.status == "passed" for outcome in verdict.criteria)
    shown = verdict.criteria and verdict.status != "not_attempted"
    return f" ({met} of {len(verdict.criteria)})" if shown else ""


def _first_unmet(verdict: Verdict) -> Outcome | None:
    return next((outcome for outcome in verdict.criteria if outcome.message), None)


def _details(outcome: Outcome) -> list[tuple[str, str]]:
    details = {
        "Case": outcome.case,
        "Expected": outcome.expected,
        "Got": outcome.actual,
        "Where": outcome.where,
        "Printed": outcome.printed.rstrip(),
    }
    return [(label, value) for label, value in details.items() if value]


def _notes(exercise: Exercise, verdict: Verdict) -> list[str]:
    notes = [f"Note: {note}" for note in verdict.notes]
    if verdict.status == "not_attempted":
        raises = any(outcome.where for outcome in verdict.criteria)
        how = ", with no `raise NotImplementedError` left" if raises else ""
        notes.insert(0, f"Write `{exercise.name}` in its cell{how}. Run it, then check again.")
    return notes
