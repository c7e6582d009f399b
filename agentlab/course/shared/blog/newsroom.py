"""The newsroom's staff, and the prompt of each."""

from collections.abc import Callable, Mapping, Sequence

from agentlab.core import Model, Trace, user
from agentlab.course.shared.blog.agents import Agent, Team
from agentlab.course.shared.blog.briefs import BEES, Brief
from agentlab.course.shared.blog.pages import REPORT_ON, bullets, roster

RESEARCH = 'Copy the notes that answer the questions, each on a line that starts with "- ".'
WRITE = 'Write a blog post that answers the questions from the facts given. Start with "# Title".'
CLEAN = "Remove hearsay."
EDIT = f"Join the drafts into one post under one title. {CLEAN}"
REVIEW = "Reply APPROVED if the post answers each question and has no hearsay. If not, say why."
SUPERVISE = "Get a post researched, written and edited. Reply with the next worker's name, or DONE."
LEAD = (
    "Share out the questions: reply with only a JSON object from member's name to task. "
    f"Once you have their drafts: {EDIT}"
)
JOBS = {"researcher": "finds facts", "writer": "writes a draft", "editor": "edits a draft"}
DESKS = {
    "office": {"money": "costs and prices", "law": "permits and rules"},
    "field": {"safety": "stings and clothing", "harvest": "honey and wax"},
}
BALLOT = user("Vote for the best latest draft but your own. Reply with its author's name.", "chair")


class Newsroom:
    """`models` gives a model by name: `mock.model`, or `lab.model`."""

    def __init__(self, models: Callable[[str], Model], brief: Brief = BEES) -> None:
        self.models, self.brief, self.task, self.trace = models, brief, brief.task, Trace()
        self.researcher = self.hire("researcher", "researcher", RESEARCH, notes=brief.notes)
        self.writer = self.hire("writer", "writer", WRITE)
        self.editor = self.hire("editor", "editor", EDIT)
        self.reviewer = self.hire("reviewer", "reviewer", REVIEW)
        self.supervisor = self.hire("supervisor", "supervisor", SUPERVISE, colleagues=JOBS)
        self.workers = {agent.name: agent for agent in (self.researcher, self.writer, self.editor)}
        self.soloist = self._reporter("soloist")

    def hire(
        self,
        name: str,
        role: str,
        prompt: str,
        notes: Sequence[str] = (),
        colleagues: Mapping[str, str] | None = None,
    ) -> Agent:
        parts = [f"You are {name}. {prompt}", roster(colleagues or {}), bullets(notes)]
        parts += [f"{REPORT_ON}{note}" for note in self.brief.new_notes if note in notes]
        model = self.models(f"mock-blog-{role}")
        return Agent(name, "\n".join(filter(None, parts)), model, self.trace)

    @property
    def company(self) -> Team:
        """A chief who manages two leads. Each lead manages two reporters."""
        desks = {
            desk: Team(
                self.hire(desk, "lead", LEAD, colleagues=subjects),
                {name: self._reporter(name) for name in subjects},
            )
            for desk, subjects in DESKS.items()
        }
        jobs = {desk: ", ".join(subjects.values()) for desk, subjects in DESKS.items()}
        return Team(self.hire("chief", "lead", LEAD, colleagues=jobs), desks)

    @property
    def peers(self) -> list[Agent]:
        """Three peers. Each has a third of the notes, and its own writing style."""
        habits = {"chatty": "Use everything.", "terse": "Use at most 30 words.", "careful": CLEAN}
        return [
            self.hire(name, "writer", f"{WRITE} {habit}", notes=self.brief.notes[number::3])
            for number, (name, habit) in enumerate(habits.items())
        ]

    def _reporter(self, name: str) -> Agent:
        return self.hire(name, "writer", f"{WRITE} {CLEAN}", notes=self.brief.notes)
