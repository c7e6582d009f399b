import os
import secrets
import shlex
import subprocess
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentlab.core import AgentlabError, Model

if TYPE_CHECKING:
    from agentlab.apps.review.session import Session

SESSIONS = Path(".agentlab-reviews")


class Build(StrEnum):
    PSEUDOCODE = "pseudocode"
    DATACLASSES = "dataclasses"
    GRAPH = "graph"
    LANGGRAPH = "langgraph"
    REFERENCE = "reference"


def command(
    contract: Annotated[
        Path | None, typer.Argument(help="A plain-text contract of up to 400,000 characters.")
    ] = None,
    build: Annotated[
        Build, typer.Option(case_sensitive=False, help="Which build to run.")
    ] = Build.GRAPH,
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your policy, in place of the default.")
    ] = None,
    session: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Save each step under this id, or resume from it."),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    examples: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Copy sample contracts and the default policy here."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Approve the reference build's filing without asking.")
    ] = False,
) -> None:
    """Review a contract against a policy, with a planner, an executor and a critic."""
    from agentlab.apps.review.examples import copy_examples

    if examples is not None and contract is None:
        for path, is_new in copy_examples(examples):
            print(f"Wrote {path}" if is_new else f"Kept {path}, which was already there")
    elif contract is not None and examples is None and build is Build.REFERENCE:
        raise typer.Exit(_review_by_reference(contract, policy, session, json, yes))
    elif contract is not None and examples is None:
        _review(contract, build, policy, session, json)
    else:
        raise AgentlabError(
            "Name one contract to review, or get samples with: agentlab review --examples DIR"
        )


def _review(
    path: Path, build: Build, policy_path: Path | None, session_id: str | None, json: bool
) -> None:
    from agentlab.apps.review.contract import load_contract
    from agentlab.apps.review.policy import load_policy
    from agentlab.apps.review.report import as_json, as_text, items_of
    from agentlab.apps.review.running import RESUMABLE, run_build
    from agentlab.builds.agents import hire
    from agentlab.course.shared.contracts.roles import ROLES
    from agentlab.mock import Mock
    from agentlab.providers import real_model

    if session_id is not None and build not in RESUMABLE:
        raise AgentlabError(
            f"The {build} build does not save its progress, so it cannot resume. With --session, "
            "use graph or langgraph."
        )
    contract, policy = load_contract(path), load_policy(policy_path)
    real, mock = real_model(), Mock(ROLES)
    models = [real or mock.model(f"mock-{role}") for role in ("planner", "executor", "critic")]
    session = None
    if session_id is not None:
        session = _open(session_id, contract, policy, build, models[0])
    items = items_of(run_build(build, contract, hire(policy, *models), session), contract, policy)
    print(as_json(items, models[0]) if json else as_text(items, models[0], policy, path.name))
    if real:
        print(f"{real.name}: {real.meter.total}", file=sys.stderr)


def _review_by_reference(
    path: Path, policy_path: Path | None, session_id: str | None, json: bool, yes: bool
) -> int:
    from agentlab.apps.reference.coordinator import require_libraries
    from agentlab.apps.reference.terminal import review_at_terminal
    from agentlab.apps.review.contract import load_contract
    from agentlab.apps.review.policy import load_policy
    from agentlab.apps.review.report import Item, as_json, as_text
    from agentlab.course.lab33.roles import ROLES, cast_from
    from agentlab.mock import Mock
    from agentlab.providers import real_model

    contract, policy, real = load_contract(path), load_policy(policy_path), real_model()
    require_libraries()
    cast = cast_from(Mock(ROLES), real)
    if session_id is None:  # an approval may have to wait, so this build always saves
        session_id = f"review-{secrets.token_hex(4)}"
        print(f"Saving as --session {session_id}", file=sys.stderr)
    session = _open(session_id, contract, policy, Build.REFERENCE, cast.planner)
    words = ["agentlab", "review", str(path), "--build", "reference", "--session", session_id]
    words += ["--policy", str(policy_path)] * bool(policy_path) + ["--json"] * json
    again = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

    def show(items: list[Item]) -> None:
        model = cast.planner
        print(as_json(items, model) if json else as_text(items, model, policy, path.name))
        sys.stdout.flush()

    status = review_at_terminal(contract, policy, cast, session, show, yes, again)
    if real:
        print(f"{real.name}: {real.meter.total}", file=sys.stderr)
    return status


def _open(
    session_id: str, contract: object, policy: object, build: Build, model: Model
) -> "Session":
    from agentlab.apps.review.session import open_session

    inputs = {"contract": contract, "policy": policy, "build": build, "model": model.name}
    session = open_session(SESSIONS, session_id, inputs)
    if not session.is_new:
        print(f"Resuming session {session_id!r}.", file=sys.stderr)
    return session
