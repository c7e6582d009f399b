"""Lab 06's check of plan validation."""

from typing import Any

from agentlab.builds.types import ChecklistItem
from agentlab.checking import Case, Exercise
from agentlab.course.shared.contracts.documents import KEYWORDS

# Areas of no policy in the course, so that an answer has to use the keywords that it is given.
OTHER_KEYWORDS = {"Publicity": ("logo", "press"), "Escrow": ("escrow", "deposit")}

validating = Exercise("check_plan")


class PlanCase:
    """A contract, and a correct plan for it: two areas that it has, and last, one that it lacks."""

    def __init__(self, case: Case) -> None:
        self.case = case
        areas = [case.rng.choice(list(OTHER_KEYWORDS)), *case.rng.sample(list(KEYWORDS), 2)]
        self.keywords = {area: (KEYWORDS | OTHER_KEYWORDS)[area] for area in areas}
        *self.ids, self.spare = map(str, case.rng.sample(range(1, 30), 3))
        self.contract = {self.spare: "Notices go by post."}
        for area, section in zip(areas, self.ids, strict=False):
            first, *_, last = self.keywords[area]
            self.contract[section] = f"On {case.pick(first, last.upper(), f'{first.title()}s')}."
        self.items = list(map(ChecklistItem, areas, [*self.ids, None]))

    def move(self, index: int, section: str | None) -> str:
        area = self.items[index].policy_area
        self.items[index] = ChecklistItem(area, section)
        return area

    def describe(self, area: str) -> str:
        """What the plan says about an area that has a problem."""
        named = [item.contract_section_id for item in self.items if item.policy_area == area]
        if len(named) != 1:
            return f"The plan has {len(named)} items for it, and should have exactly one."
        if named[0] is None:
            return "Its item names no section, although one is on the area."
        where = "on the area" if named[0] in self.contract else "in the contract"
        return f"Its item names section {named[0]!r}, which is not {where}."

    def expect(self, answer: Any, *areas: str) -> None:
        case, planned = self.case, [(i.policy_area, i.contract_section_id) for i in self.items]
        case.given(f"plan {planned}; contract {self.contract}; keywords {self.keywords}")
        problems = case.call(answer, self.items, self.contract, self.keywords)
        case.expect_type(problems, dict)
        missed = [area for area in areas if area not in problems]
        if missed:
            message = f"It does not report {missed[0]}. {self.describe(missed[0])}"
        else:
            message = "It reports an area that has no problem."
        case.expect(sorted(problems), sorted(areas), message)
        for area, why in problems.items():
            case.require(isinstance(why, str) and why != "", f"Describe the problem of {area}.")


@validating.criterion
def passes_a_sound_plan(answer: Any, case: Case) -> None:
    """Passes a correct plan, whatever the letter case of the contract."""
    plan = PlanCase(case)
    plan.expect(answer)
    plan.items.reverse()
    plan.expect(answer)
    plan.contract[plan.ids[0]] += " " + plan.contract.pop(plan.ids[1])
    plan.move(1, plan.ids[0])  # one section is on two areas
    plan.expect(answer)


@validating.criterion
def accepts_either_section(answer: Any, case: Case) -> None:
    """Accepts either section when two are on the area."""
    plan = PlanCase(case)
    plan.contract[plan.spare] = plan.contract[plan.ids[0]]
    plan.move(0, case.pick(plan.ids[0], plan.spare))
    plan.expect(answer)


@validating.criterion
def catches_wrong_sections(answer: Any, case: Case) -> None:
    """Reports every item whose section is about something else."""
    plan = PlanCase(case)
    moves = [{0: plan.spare}, {0: plan.ids[1], 1: plan.ids[0]}, {2: plan.ids[0]}]
    plan.expect(answer, *(plan.move(*move) for move in case.pick(*moves).items()))


@validating.criterion
def catches_invented_sections(answer: Any, case: Case) -> None:
    """Reports a section that the contract does not have."""
    plan = PlanCase(case)
    plan.expect(answer, plan.move(case.number, str(case.rng.randint(30, 99))))


@validating.criterion
def catches_false_absence(answer: Any, case: Case) -> None:
    """Reports a `None` when the contract does have a section on the area."""
    plan = PlanCase(case)
    plan.expect(answer, plan.move(case.pick(0, 1), None))


@validating.criterion(counts=[(0, 1, 1), (1, 2, 1), (1, 1, 0), (1, 1, 2), (1, 0, 2), (0, 0, 0)])
def catches_gaps_and_repeats(answer: Any, case: Case, counts: tuple[int, ...]) -> None:
    """Reports an area that the plan leaves out, or has twice, along with any other problem."""
    plan = PlanCase(case)
    areas = [area for area, count in zip(plan.keywords, counts, strict=True) if count != 1]
    if counts == (1, 0, 2):
        areas.append(plan.move(0, plan.spare))
    plan.items = [item for item, n in zip(plan.items, counts, strict=True) for _ in range(n)]
    plan.expect(answer, *areas)
