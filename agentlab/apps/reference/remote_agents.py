"""What the graph's nodes do. The executor and the critic work elsewhere, and look the same."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from typing import Any

from agentlab.apps.reference.service_calls import ServiceCaller
from agentlab.apps.review.report import Item, items_of, outcome_of
from agentlab.builds.agents import Planner
from agentlab.builds.parsing import UNREADABLE, parse_comparison, parse_review
from agentlab.builds.types import (
    ChecklistItem,
    Comparison,
    Contract,
    Policy,
    Report,
    ReviewResult,
    Verdict,
)
from agentlab.core import Model

Draft = dict[str, Any]  # "items" and "note", and later "checks"

REPORTER = """You write the covering note of a contract review, for the person who must approve it.
You are sent the outcome in each policy area. In a few plain sentences, name every area whose
outcome is not "meets", exactly as it is written, and say what its outcome is."""


@dataclass(frozen=True)
class RemoteAgents:
    """It has the methods of a Planner, an Executor and a Critic, so lab 07's graph can use it."""

    caller: ServiceCaller
    step: Callable[[str], AbstractContextManager[object]]  # opens a span, and saves it after
    policy: Policy
    planner: Model
    reporter: Model
    judge: Model
    filing_key: str  # the same in every attempt and after every resume

    def read_contract(self) -> Contract:
        with self.step("fetch contract"):
            return dict(json.loads(self.caller.tool("library", "read_contract")))

    def decompose(self, contract: Contract) -> list[ChecklistItem]:
        with self.step("invoke_agent planner"):
            return Planner(self.planner, self.policy).decompose(contract)

    def review(
        self, item: ChecklistItem, contract: Contract, feedback: str | None = None
    ) -> Comparison:
        with self.step("invoke_agent executor"):
            job = {"item": asdict(item), "feedback": feedback, **self._papers(item, contract)}
            return parse_comparison(self.caller.job("executor", **job), item)

    def evaluate(self, comparison: Comparison, contract: Contract) -> ReviewResult:
        if comparison.explanation == UNREADABLE:
            return ReviewResult(Verdict.REJECT, comparison, UNREADABLE)
        with self.step("invoke_agent critic"):
            papers = self._papers(comparison.item, contract)
            reply = self.caller.job("critic", comparison=asdict(comparison), **papers)
        self.caller.say(f"Reviewed {comparison.item.policy_area!r}.")
        try:
            return parse_review(reply, comparison)
        except ValueError as error:
            return ReviewResult(Verdict.REJECT, comparison, f"Unreadable verdict: {error}.")

    def write_up(self, contract: Contract, report: Report) -> Draft:
        items = items_of(report, contract, self.policy)
        outcomes = {"outcomes": {item.policy_area: outcome_of(item) for item in items}}
        with self.step("invoke_agent reporter"):
            note = self.reporter.ask(json.dumps(outcomes, ensure_ascii=False), system=REPORTER)
        return {"items": [asdict(item) for item in items], "note": note}

    def check(self, contract: Contract, draft: Draft) -> Draft:
        from agentlab.apps.reference.checks import run_checks

        items = [Item(**fields) for fields in draft["items"]]
        with self.step("evaluate draft"):
            return {**draft, "checks": run_checks(contract, items, draft["note"], self.judge)}

    def file(self, draft: Draft) -> int:
        with self.step("file report"):
            report = json.dumps(draft, sort_keys=True)
            return int(
                self.caller.tool("register", "file_report", key=self.filing_key, report=report)
            )

    def _papers(self, item: ChecklistItem, contract: Contract) -> dict[str, dict[str, str]]:
        """One area of the policy and one section: a service is sent no more than it needs."""
        area, section = item.policy_area, item.contract_section_id or ""
        requirement = self.caller.tool("library", "read_requirement", policy_area=area)
        text = {section: contract[section]} if section in contract else {}
        return {"policy": {area: requirement}, "contract": text}
