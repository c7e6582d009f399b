"""The labs' demonstrations run through each provider's stand-in as they do through a plain one."""

import copy
import json
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell

from agentlab.course import catalog
from agentlab.workshop.authoring import notebooks
from agentlab.workshop.authoring.proofs import running
from agentlab.workshop.doctor.real_model import SCHEMA, TOOLS
from tests.labs.material import LABS, read
from tests.providers.stand_ins import PROVIDERS

IN_CI = {"01", "02", "04", "11"}
ROOT = Path(__file__).parents[2]


def uses_a_model(lab):
    source = catalog.lab_source(lab).read_text(encoding="utf-8")
    return "lab.model" in source or "lab.endpoint" in source


@pytest.mark.parametrize(
    "lab",
    [
        pytest.param(lab, id=lab.id, marks=() if lab.id in IN_CI else pytest.mark.on_demand)
        for lab in LABS
        if uses_a_model(lab) and lab.id != "16"  # there, only a real Letta server calls the model
    ],
)
def test_demonstrations_run_on_every_provider(lab, tmp_path):
    notebook, path = copy.deepcopy(read(catalog.solution_notebook(lab))), tmp_path / "summary.json"
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    sources = [f"import sys; sys.path.append({str(ROOT)!r})"]
    sources += ["from tests.providers import demonstrating"]
    for provider in PROVIDERS:
        begin = f"demonstrating.begin({provider!r}, {lab.id!r})"
        sources += [begin, *cells, f"demonstrating.end({str(path)!r})"]
    notebook.cells = [new_code_cell(source) for source in sources]
    with running.offline() as env:
        notebooks.execute(notebook, env | {"AGENTLAB_STRICT": "1"})

    summary = json.loads(path.read_bytes())
    plain = summary["plain"]
    for provider, seen in summary.items():
        assert seen["replies"] and not seen["errors"], provider
        assert seen["replies"] == plain["replies"] or plain["is random"], provider
    assert {need for need in (TOOLS, SCHEMA) if plain[need]} == set(lab.model_needs)
