"""Make a `Lab` from its folder: lab.toml, its checks and its roles."""

import importlib
import importlib.util
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agentlab.checking import Exercise, Lab, Question
from agentlab.core import AgentlabError

COURSE = Path(__file__).parent


def outline(lab_id: str) -> Lab:
    """What lab.toml says. It imports nothing, so the lab has no criteria and no roles."""
    return _read(lab_id)[0]


def build_lab(checks_module: str, checked: Sequence[Exercise]) -> Lab:
    """The whole lab, for its checks to keep as `LAB`. Give `__name__` and their exercises."""
    lab_id = checks_module.split(".")[2].removeprefix("lab")
    lab, also_has_models_of = _read(lab_id)
    described, given = [e.id for e in lab.exercises], [e.id for e in checked]
    if described != given:
        raise AgentlabError(
            f"Lab {lab_id}'s lab.toml has the exercises {described}, but its checks give {given} "
            "to build_lab. Use the same ids in the same order."
        )
    for exercise, text in zip(checked, lab.exercises, strict=True):
        exercise.name, exercise.title, exercise.hints = text.name, text.title, text.hints
    roles = {}
    for module in (f"{__package__}.lab{owner}.roles" for owner in (lab_id, *also_has_models_of)):
        if importlib.util.find_spec(module):
            roles.update(importlib.import_module(module).ROLES)
    preload = (*lab.preload, f"{__package__}.lab{lab_id}.scenario")
    return replace(lab, exercises=checked, roles=roles, preload=preload)


def _read(lab_id: str) -> tuple[Lab, Sequence[str]]:
    path = COURSE / f"lab{lab_id}" / "lab.toml"
    try:
        data = _with_tuples(tomllib.loads(path.read_text(encoding="utf-8")))
        exercises = [Exercise(**{"name": e["id"]} | _with_tuples(e)) for e in data.pop("exercise")]
        quiz = [_question(**question) for question in data.pop("quiz")]
        others = data.pop("also_has_models_of", ())
        lab = Lab(**data, exercises=exercises, quiz=quiz)
    except KeyError as error:
        raise AgentlabError(f"{path} lacks the key {error}. Add it.") from None
    except (TypeError, tomllib.TOMLDecodeError) as error:
        raise AgentlabError(f"{path} has a mistake: {error}. See docs/authoring.md.") from None
    if lab.id != lab_id:  # or generating a copy of a lab would overwrite the original
        raise AgentlabError(f'In {path}, `name` must start with "{lab_id}_". It is "{lab.name}".')
    return lab, others


def _question(prompt: str, right: dict[str, str], wrong: list[dict[str, str]]) -> Question:
    return Question(prompt, (right["option"], right["why"]), {w["option"]: w["why"] for w in wrong})


def _with_tuples(table: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
