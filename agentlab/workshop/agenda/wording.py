"""A plan in words: for the terminal, for scripts, and for the pages."""

import textwrap
from typing import Any

from agentlab.checking import Lab
from agentlab.workshop.agenda.plan import Plan, Slot
from agentlab.workshop.authoring import outline

PAUSES = {
    "welcome": "Welcome: everyone opens JupyterLab and joins the board",
    "break": "Break",
    "lunch": "Lunch",
    "close": "Questions, catching up and saving work",
}


def clock(minutes: int) -> str:
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def heading(slot: Slot) -> str:
    if slot.lab is None:
        return PAUSES[slot.kind]
    part = f", part {slot.part} of {slot.parts}" if slot.parts > 1 else ""
    return f"Lab {slot.lab.id}: {slot.lab.title}{part}"


def notes(plan: Plan, lab: Lab) -> dict[str, str]:
    """The lab's exercises and teaching notes, in Markdown."""
    timed = outline.timings(lab)
    exercises = [
        "`{}` ({} min, {})".format(exercise.name, *timed[exercise.id])
        for exercise in lab.exercises
        if exercise.id in timed
    ]
    found = {"Exercises": f"{', '.join(exercises)}."} if exercises else {}
    found |= outline.teaching_notes(lab)
    if (given := plan.minutes_for(lab)) < lab.minutes:
        shortfall = f"This plan gives the lab {given} of its {lab.minutes} minutes"
        ending = (
            ", so you will probably need to shorten it as follows." if "If late" in found else "."
        )
        found["If late"] = f"{shortfall}{ending} {found.get('If late', '')}".strip()
    return found


def to_text(plan: Plan) -> str:
    lines = [plan.title]
    for number, day in enumerate(plan.days, 1):
        lines += ["", f"Day {number}"] if len(plan.days) > 1 else [""]
        for slot in day:
            lines.append(f"{clock(slot.start)}  {slot.minutes:3} min  {heading(slot)}")
            if slot.lab and slot.part == 1:
                details = {"Notebook": f"{slot.lab.name}.ipynb"} | notes(plan, slot.lab)
                for name, note in details.items():
                    text = " ".join(f"{name}: {note}".split())
                    lines += textwrap.wrap(
                        text, 96, initial_indent=" " * 16, subsequent_indent=" " * 18
                    )
        lines.append(f"{clock(day[-1].start + day[-1].minutes)}           End")
    return "\n".join(lines)


def to_json(plan: Plan) -> dict[str, Any]:
    def entry(slot: Slot) -> dict[str, Any]:
        lab = slot.lab
        return {
            "start": clock(slot.start),
            "minutes": slot.minutes,
            "kind": slot.kind,
            "title": heading(slot),
            "lab": lab and lab.id,
            "notebook": lab and f"{lab.name}.ipynb",
            "notes": notes(plan, lab) if lab and slot.part == 1 else {},
        }

    days = [[entry(slot) for slot in day] for day in plan.days]
    return {"format": 1, "title": plan.title, "days": days, "warnings": list(plan.warnings())}
