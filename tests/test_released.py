"""What a release offered is still there: exercise ids, names, mock models, commands and flags.

After a release, `python -m tests.test_released` adds what it offers to released.toml.
"""

import ast
import importlib
import json
import re
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
import typer

import agentlab
from agentlab.cli import build_app
from agentlab.course import catalog

ROOT = Path(agentlab.__file__).parents[1]
LIST = Path(__file__).with_name("released.toml")
RELEASED = tomllib.loads(LIST.read_text(encoding="utf-8"))


@pytest.mark.parametrize("lab_id", RELEASED["exercises"])
def test_exercises_keep_their_ids_and_their_answers_names(lab_id):
    assert set(RELEASED["exercises"][lab_id]) <= exercises_of(catalog.get_lab(lab_id))


@pytest.mark.xdist_group("released")  # one worker pays for importing the frameworks
@pytest.mark.parametrize("module", RELEASED["names"])
def test_names_can_still_be_imported(module):
    exec(f"from {module} import {', '.join(RELEASED['names'][module])}", {})


@pytest.mark.parametrize("lab_id", RELEASED["models"])
def test_labs_keep_their_mock_models(lab_id):
    assert set(RELEASED["models"][lab_id]) <= set(catalog.get_lab(lab_id).roles)


def test_commands_keep_their_flags():
    today = dict(commands_offered())
    for command, flags in RELEASED["commands"].items():
        assert set(flags) <= today[command], command


def exercises_of(lab):
    return {f"{exercise.id}:{exercise.name}" for exercise in lab.exercises}


def commands_offered():
    for name, command in typer.main.get_command(build_app()).commands.items():
        spellings = (word for p in command.params for word in (*p.opts, *p.secondary_opts))
        yield name, {word for word in spellings if word.startswith("-")}


def names_offered():
    imports = re.compile(r"^ *(from agentlab\S* import (?:\([^)]*\)|.*))", re.MULTILINE)
    for pattern in ("solutions/*.py", "docs/*.md", "README.md", "agentlab/**/templates/*.txt"):
        for source in ROOT.glob(pattern):
            for line in imports.findall(source.read_text(encoding="utf-8")):
                (node,) = ast.parse(line).body
                yield node.module, [alias.name for alias in node.names]
    for source in ROOT.glob("agentlab/**/*.py"):
        module = ".".join(source.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        if b"\n__all__ = " in source.read_bytes():
            yield module, importlib.import_module(module).__all__


if __name__ == "__main__":
    offered = {
        "exercises": [(lab.id, exercises_of(lab)) for lab in catalog.all_labs()],
        "names": names_offered(),
        "models": [(lab.id, lab.roles) for lab in catalog.all_labs() if lab.roles],
        "commands": commands_offered(),
    }
    lines = ["# Written by `python -m tests.test_released`. Never take a name out."]
    for table, rows in offered.items():
        merged = defaultdict(set)
        for key, names in [*RELEASED[table].items(), *rows]:
            merged[key].update(names)
        lines += ["", f"[{table}]"]
        lines += [f'"{key}" = {json.dumps(sorted(merged[key]))}' for key in sorted(merged)]
    LIST.write_text("\n".join(lines) + "\n", encoding="utf-8")
