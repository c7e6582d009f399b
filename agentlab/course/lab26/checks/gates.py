"""The checks of the two graphs. Each step builds a new graph, in a simulated new process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab26.parts.office import Outbox
from agentlab.course.shared.new_process import as_in_a_new_process
from agentlab.course.shared.ticket_service import Crash
from agentlab.graph import Checkpoints, Graph, GraphError, Run

THINGS = ("violin", "tweed cap", "camera", "teddy bear", "briefcase", "walking stick")


class _ClaimRun:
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
        model, send = self.case.spy("model", self.propose), self.case.spy("send", self.outbox.send)
        with (
            as_in_a_new_process(self.answer),
            self.case.expect_no(GraphError, "The graph did not run. {error}"),
        ):
            graph: Graph[Any] = self.case.call(self.answer, model, *self.more, send)
            self.case.expect_type(graph, Graph)
            session = self.given["claim_id"]
            return graph.run(
                self.given, checkpoints=self.checkpoints, session=session, answer=answer
            )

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
        self.case.expect(
            self.outbox.sent, expected, "The wrong things were sent, shown as (what, to)."
        )
        return run

    def expect_mention(self, question: str, words: str) -> None:
        if words not in question:
            self.case.fail(
                "The question leaves something out.",
                f"a question that contains {words!r}",
                repr(question),
            )


@contextmanager
def _claim(
    answer: Any, case: Case, situation: str, *more: Any, crashes: bool = False
) -> Iterator[_ClaimRun]:
    with Checkpoints() as checkpoints:
        claim = _ClaimRun(answer, case, checkpoints, Outbox(crashes), *more)
        case.given(f"{claim.given}; {situation}")
        yield claim


def _sends_once_for_each_claim(
    answer: Any, case: Case, approval: dict[str, Any], *more: Any
) -> None:
    situation = "it is approved, the process dies just after `send`, and a new process resumes it"
    with _claim(answer, case, situation, *more, crashes=True) as claim:
        claim.question()
        crash = case.attempt(Crash, claim.step, approval)
        case.require(bool(claim.outbox.sent), "Nothing was sent after the approval.")
        case.require(isinstance(crash, Crash), "It caught the Crash. Real kills cannot be caught.")
        claim.step()
        message = (
            "It was sent twice. The key must be the same in a new process, where hash(), id(), "
            "the time and global variables are different."
        )
        case.expect(len(claim.outbox.sent), 1, message)
        case.given("a second claim, with another claim_id and all else the same, is approved")
        claim.given["claim_id"] += "b"
        claim.repeats = True
        claim.question()
        claim.step(approval)
        case.expect(len(claim.outbox.sent), 2, "Both should be sent. Give each claim its own key.")


gate = Exercise("build_gate", cases=2)


@gate.criterion
def asks_first(answer: Any, case: Case) -> None:
    """Pauses before it sends, with a question that names the item and the address."""
    with _claim(answer, case, "nobody has answered yet") as claim:
        question = claim.question()
        claim.expect_mention(question, claim.proposed[0])
        claim.expect_mention(question, claim.address)


@gate.criterion
def sends_what_was_shown(answer: Any, case: Case) -> None:
    """After a restart and an approval, sends the same item that the person saw."""
    with _claim(answer, case, "a restart, then approval. A second `match` differs") as claim:
        claim.question()
        claim.question()
        claim.finish({"approved": True}, claim.proposed[0])
        case.expect(len(claim.proposed), 1, "It should call `match` only once.")


@gate.criterion
def obeys_a_refusal(answer: Any, case: Case) -> None:
    """Ends with nothing sent if the person declines."""
    with _claim(answer, case, "the person declines") as claim:
        claim.question()
        claim.finish({"approved": False})


@gate.criterion
def sends_one_parcel(answer: Any, case: Case) -> None:
    """Sends one parcel for each approved claim, even after a crash."""
    _sends_once_for_each_claim(answer, case, {"approved": True})


review = Exercise("build_review", cases=2)


def _rules(letter: str) -> list[str]:
    """Other rules than the notebook's: no word may start with #, and a draft has a number."""
    blanks = [f"Replace {word}." for word in letter.split() if word.startswith("#")]
    return blanks + ([f"Do not quote {letter!r}."] if " no. " in letter else [])


def _no_rules(letter: str) -> list[str]:
    return []


def _edit(case: Case, ending: str = "", approved: bool = True) -> dict[str, Any]:
    letter = f"Come to Window {case.rng.randint(1, 99)},\n  please. {ending}"
    return {"letter": letter, "approved": approved}


@review.criterion
def offers_the_draft(answer: Any, case: Case) -> None:
    """Pauses with the draft as the letter, and names its problems, if it has any."""
    rules = case.pick(_rules, _no_rules)
    with _claim(answer, case, "nobody has answered yet", rules) as claim:
        question = claim.question()
        letter = claim.step().state.get("letter")
        case.expect(letter, claim.proposed[0], 'state["letter"] should start as the draft.')
        for problem in rules(letter):
            claim.expect_mention(question, problem)


@review.criterion
def sends_the_edit(answer: Any, case: Case) -> None:
    """Sends the edited letter exactly as written, and keeps the model's draft beside it."""
    with _claim(answer, case, "the person rewrites the letter and approves", _rules) as claim:
        claim.question()
        edit = _edit(case)
        run = claim.finish(edit, edit["letter"])
        case.expect(
            run.state.get("draft"), claim.proposed[0], 'state["draft"] should never change.'
        )
    with _claim(answer, case, "the draft has no problems", _no_rules) as claim:
        claim.question()
        edit = {"letter": case.pick(claim.proposed[0], ""), "approved": True}
        case.given(f"{case.description}; the answer is {edit}")
        claim.finish(edit, edit["letter"])


@review.criterion
def checks_each_edit(answer: Any, case: Case) -> None:
    """Asks again while an edit has problems, naming them and keeping the edit."""
    with _claim(answer, case, "the draft has a problem", _rules) as claim:
        claim.question()
        unchanged: dict[str, Any] = {"letter": claim.proposed[0], "approved": True}
        endings = case.pick(["#name #date", "#time"], ["#a", "#b", "#c", "#d", "#e"])
        for number, edit in enumerate([unchanged, *(_edit(case, end) for end in endings)], 1):
            case.given(f"answer {number} is {edit}, and that letter still has problems")
            question = claim.question(edit)
            kept = claim.step().state.get("letter")
            case.expect(kept, edit["letter"], "The person's edit was lost.")
            for problem in _rules(edit["letter"]):
                claim.expect_mention(question, problem)
        edit = _edit(case)
        case.given(f"after several letters with problems, the answer is {edit}, which has none")
        claim.finish(edit, edit["letter"])
        case.expect(len(claim.proposed), 1, "It should call `write` only once.")


@review.criterion
def discards(answer: Any, case: Case) -> None:
    """Ends with nothing sent if the person discards the letter, even one with problems."""
    edit = _edit(case, case.pick("", "#name"), approved=False)
    with _claim(answer, case, f"the answer is {edit}", _rules) as claim:
        claim.question()
        claim.finish(edit)


@review.criterion
def sends_one_letter(answer: Any, case: Case) -> None:
    """Sends one letter for each approved claim, even after a crash."""
    _sends_once_for_each_claim(answer, case, _edit(case), _rules)
