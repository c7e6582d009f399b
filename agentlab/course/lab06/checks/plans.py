"""Lab 06's check of the check of a plan."""

from typing import Any

from agentlab.builds.types import ChecklistItem
from agentlab.checking import Case, Exercise
from agentlab.course.shared.contracts.documents import KEYWORDS

# Areas of no policy in the course, so that an answer has to use the keywords that it is given.
OTHER_KEYWORDS = {"Publicity": ("logo", "press"), "Escrow": ("escrow", "deposit")}

vetting = Exercise("check_plan")


class Sample:
    """A contract, and a sound plan for it: two areas that it has, and last, one that it lacks."""

    def __init__(self, case: Case) -> None:
        self.case = case
        areas = [case.rng.choice(list(OTHER_KEYWORDS)), *case.rng.sample(list(KEYWORDS), 2)]
        self.keywords = {area: (KEYWORDS | OTHER_KEYWORDS)[area] for area in areas}
        *self.ids, self.spare = map(str, case.rng.sample(range(1, 30), 3))
        self.contract = {self.spare: "Notices go by post."}
        for area, section in zip(areas, self.ids, strict=False):
            word = self.keywords[area][case.number % 2]
            self.contract[section] = f"On {word.upper() if case.number else word}."
        self.plan = list(map(ChecklistItem, areas, [*self.ids, None]))

    def move(self, index: int, section: str | None) -> str:
        area = self.plan[index].policy_area
        self.plan[index] = ChecklistItem(area, section)
        return area

    def expect(self, answer: Any, *areas: str) -> None:
        case, planned = self.case, [(i.policy_area, i.contract_section_id) for i in self.plan]
        case.given(f"plan {planned}; contract {self.contract}; keywords {self.keywords}")
        problems = case.call(answer, self.plan, self.contract, self.keywords)
        case.expect_type(problems, dict)
        case.expect(sorted(problems), sorted(areas), "The areas with a problem:")
        for area, why in problems.items():
            case.require(isinstance(why, str) and why != "", f"Say in words what ails {area}.")


@vetting.criterion
def passes_a_sound_plan(answer: Any, case: Case) -> None:
    """Passes a sound plan, whatever the letter case of the contract."""
    Sample(case).expect(answer)


@vetting.criterion
def accepts_either_section(answer: Any, case: Case) -> None:
    """Accepts either section when two are on the area."""
    sample = Sample(case)
    sample.contract[sample.spare] = sample.contract[sample.ids[0]]
    sample.move(0, [sample.ids[0], sample.spare][case.number % 2])
    sample.expect(answer)


@vetting.criterion
def catches_wrong_sections(answer: Any, case: Case) -> None:
    """Reports every item whose section is about something else."""
    sample = Sample(case)
    moves = [{0: sample.spare}, {0: sample.ids[1], 1: sample.ids[0]}, {2: sample.ids[0]}]
    sample.expect(answer, *(sample.move(*move) for move in moves[case.number].items()))


@vetting.criterion
def catches_invented_sections(answer: Any, case: Case) -> None:
    """Reports a section that the contract does not have."""
    sample = Sample(case)
    sample.expect(answer, sample.move(case.number, str(case.rng.randint(30, 99))))


@vetting.criterion
def catches_false_absence(answer: Any, case: Case) -> None:
    """Reports a `None` when the contract does have a section on the area."""
    sample = Sample(case)
    sample.expect(answer, sample.move(case.number % 2, None))


@vetting.criterion
def catches_gaps_and_repeats(answer: Any, case: Case) -> None:
    """Reports an area that the plan leaves out, or has twice."""
    sample = Sample(case)
    item = sample.plan.pop(case.number)
    if case.number == 1:
        sample.plan += [item, item]
    sample.expect(answer, item.policy_area)
