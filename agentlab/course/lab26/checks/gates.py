"""The checks of the two graphs. Each step builds the graph afresh, as a restart would."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab26.parts.office import Outbox
from agentlab.course.shared.ticket_service import Crash
from agentlab.graph import Checkpoints, Graph, GraphError, Run

THINGS = ("violin", "tweed cap", "camera", "teddy bear", "briefcase", "walking stick")


class _ClaimTrial:
    """One claim, and a model that never says the same thing twice, unless `repeats` is set."""

    def __init__(
        self, answer: Any, case: Case, checkpoints: Checkpoints, outbox: Outbox, *more: Any
    ) -> None:
        self.answer, self.case, self.checkpoints = answer, case, checkpoints
        self.outbox, self.more = outbox, more
        self.address = f"{case.rng.randint(1, 99)} Station Road"
        self.given = {
            "claim_id": f"C-{case.rng.randint(100, 999)}",
            "claim": f"I lost my {case.rng.choice(THINGS)}.",
            "address": self.address,
        }
        self.proposed: list[str] = []
        self.repeats = False

    def propose(self, claim: str) -> str:
        self.case.expect(claim, self.given["claim"], "The model should be given the claim's text.")
        if not (self.repeats and self.proposed):
            self.proposed.append(f"{self.case.rng.choice(THINGS)} no. {len(self.proposed) + 1}")
        return self.proposed[-1]

    def step(self, answer: dict[str, Any] | None = None) -> Run[Any]:
        try:
            graph = self.case.call(self.answer, self.propose, *self.more, self.outbox.send)
            self.case.expect_type(graph, Graph)
            run: Run[Any] = graph.run(
                self.given,
                checkpoints=self.checkpoints,
                session=self.given["claim_id"],
                answer=answer,
            )
        except GraphError as error:
            self.case.fail(f"The graph did not run. {error}")
        return run

    def question(self, answer: dict[str, Any] | None = None) -> str:
        before = list(self.outbox.sent)
        question = self.step(answer).question
        self.case.expect(self.outbox.sent, before, "It sent something when it should have asked.")
        if question is None:
            self.case.fail("The run reached END. It should be waiting, at a `Pause`.")
        self.case.require(bool(self.proposed), "It asks before the model has proposed anything.")
        return question

    def finish(self, answer: dict[str, Any] | None, *sent: str) -> Run[Any]:
        run = self.step(answer)
        self.case.expect(run.question, None, "The run should have ended, but it asks again.")
        expected = [(what, self.address) for what in sent]
        self.case.expect(self.outbox.sent, expected, "The post, as (what, to):")
        return run

    def expect_mention(self, question: str, words: str) -> None:
        if words not in question:
            self.case.fail("The question leaves something out.", f"has {words!r}", repr(question))


@contextmanager
def _claim(
    answer: Any, case: Case, story: str, *more: Any, crashes: bool = False
) -> Iterator[_ClaimTrial]:
    with Checkpoints() as checkpoints:
        trial = _ClaimTrial(answer, case, checkpoints, Outbox(crashes), *more)
        case.given(f"{trial.given}; {story}")
        yield trial


def _sends_once_for_each_claim(
    answer: Any, case: Case, approval: dict[str, Any], *more: Any
) -> None:
    story = "it is approved, the process dies just after `send`, and the run is resumed"
    with _claim(answer, case, story, *more, crashes=True) as trial:
        trial.question()
        with suppress(Crash):
            trial.step(approval)
        trial.step()
        case.expect(len(trial.outbox.sent), 1, "The number of things posted. Is the key stable?")
        case.given("a second claim, with another claim_id and all else the same, is approved")
        trial.given["claim_id"] += "b"
        trial.repeats = True
        trial.question()
        trial.step(approval)
        case.expect(len(trial.outbox.sent), 2, "Each claim needs a key of its own. Things posted:")


gate = Exercise("build_gate", cases=2)


@gate.criterion
def asks_first(answer: Any, case: Case) -> None:
    """Pauses before it sends, with a question that names the item and the address."""
    with _claim(answer, case, "nobody has answered yet") as trial:
        question = trial.question()
        trial.expect_mention(question, trial.proposed[0])
        trial.expect_mention(question, trial.address)


@gate.criterion
def sends_what_was_shown(answer: Any, case: Case) -> None:
    """After a restart and an approval, sends the very item that the person saw."""
    with _claim(answer, case, "a restart, then approval. `match` changes its mind") as trial:
        trial.question()
        trial.question()
        trial.finish({"approved": True}, trial.proposed[0])
        case.expect(len(trial.proposed), 1, "The number of calls to `match`:")


@gate.criterion
def obeys_a_refusal(answer: Any, case: Case) -> None:
    """Ends with nothing sent if the person declines."""
    with _claim(answer, case, "the person declines") as trial:
        trial.question()
        trial.finish({"approved": False})


@gate.criterion
def sends_one_parcel(answer: Any, case: Case) -> None:
    """Sends one parcel for each approved claim, even after a crash."""
    _sends_once_for_each_claim(answer, case, {"approved": True})


review = Exercise("build_review", cases=2)


def _rules(letter: str) -> list[str]:
    """Other rules than the notebook's: no word may start with #, and a draft has a number."""
    blanks = [f"Replace {word}." for word in letter.split() if word.startswith("#")]
    return blanks + ([f"Do not quote {letter!r}."] if " no. " in letter else [])


def _edit(case: Case, ending: str = "", approved: bool = True) -> dict[str, Any]:
    letter = f"Come to Window {case.rng.randint(1, 99)},\n  please. {ending}"
    return {"letter": letter, "approved": approved}


@review.criterion
def offers_the_draft(answer: Any, case: Case) -> None:
    """Pauses with the draft as the letter, and names its problems, if it has any."""
    rules: Callable[[str], list[str]] = (lambda letter: []) if case.number else _rules
    with _claim(answer, case, "nobody has answered yet", rules) as trial:
        question = trial.question()
        letter = trial.step().state.get("letter")
        case.expect(letter, trial.proposed[0], 'state["letter"] fills the box. At first it is:')
        for problem in rules(letter):
            trial.expect_mention(question, problem)


@review.criterion
def sends_the_edit(answer: Any, case: Case) -> None:
    """Sends the edited letter exactly as written, and keeps the model's draft beside it."""
    with _claim(answer, case, "the person rewrites the letter and approves", _rules) as trial:
        trial.question()
        edit = _edit(case)
        run = trial.finish(edit, edit["letter"])
        case.expect(run.state.get("draft"), trial.proposed[0], 'state["draft"] at the end:')


@review.criterion
def checks_each_edit(answer: Any, case: Case) -> None:
    """Asks again while an edit has problems, naming them and keeping the edit."""
    with _claim(answer, case, "two edits with problems, then a sound one", _rules) as trial:
        trial.question()
        for ending in ("#name #date", "#time"):
            edit = _edit(case, ending)
            question = trial.question(edit)
            kept = trial.step().state.get("letter")
            case.expect(kept, edit["letter"], "The person's edit was lost.")
            for problem in _rules(edit["letter"]):
                trial.expect_mention(question, problem)
        edit = _edit(case)
        trial.finish(edit, edit["letter"])
        case.expect(len(trial.proposed), 1, "The number of calls to `write`:")


@review.criterion
def discards(answer: Any, case: Case) -> None:
    """Ends with nothing sent if the person discards the letter, sound or not."""
    edit = _edit(case, ["", "#name"][case.number], approved=False)
    with _claim(answer, case, f"the answer is {edit}", _rules) as trial:
        trial.question()
        trial.finish(edit)


@review.criterion
def sends_one_letter(answer: Any, case: Case) -> None:
    """Sends one letter for each approved claim, even after a crash."""
    _sends_once_for_each_claim(answer, case, _edit(case), _rules)
