"""Lab 11's exercises in the back office: the supervisor and the coder, and the ported job."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab11.checks.running import FUSE, SECONDS, Trial
from agentlab.course.lab11.parts.back_office import COLUMNS, Bills, never_satisfied, question_about
from agentlab.mock import Fault

SUPERVISOR, CODER = "mock-bills-supervisor", "mock-bills-coder"
MOST_CALLS = 12


class Evening(Trial):
    """A file of bills, and a question about it."""

    def __init__(self, case: Case, *faults: Fault, declined: bool = False, note: str = "") -> None:
        super().__init__(case)
        self.bills, self.column = Bills(self.seed, declined), case.rng.choice(COLUMNS)
        self.task = f"{question_about(self.column)} {note}".strip()
        self.supervisor, self.coder = self.client(SUPERVISOR, *faults), self.client(CODER)
        remarks = [
            "One row says NOT APPROVED, so the first script fails." * declined,
            "The supervisor never approves." * bool(faults),
        ]
        case.given(" ".join(filter(None, [f"“{self.task}”", *remarks])))

    def expect_figure(self, said: str) -> None:
        """The run ended on the supervisor's first statement of a figure that a script printed."""
        final = f"The median of {self.column} is {self.bills.median(self.column):g}"
        replies = [call.reply.text for call in self.mock.calls if call.reply]
        finals = sum(reply.startswith(final) for reply in replies)
        self.case.require(
            finals == 0 or (finals == 1 and replies[-1].startswith(final)),
            "The supervisor gave its final answer, and the team went on. Does its system message "
            "name the word that the condition waits for? Is its exact name in `sources`?",
        )
        if not said.startswith(final):
            message = "The run must end on the supervisor's answer. What stopped it, or did not?"
            self.case.fail(message, final, said)
        self.case.require(bool(self.bills.scripts), "The given run_python ran no script.")


analysts = Exercise("make_analysts", cases=1, max_calls=FUSE, seconds=SECONDS)


async def analyse(answer: Any, evening: Evening) -> str:
    clients = evening.supervisor, evening.coder
    team = await evening.case.acall(answer, *clients, evening.bills.run_python)
    return await evening.last_message(team, evening.task)


@analysts.criterion
async def answers(answer: Any, case: Case) -> None:
    """Runs the coder's script, and stops when the supervisor approves the figure."""
    evening = Evening(case)
    evening.expect_figure(await analyse(answer, evening))


@analysts.criterion
async def ignores_the_task(answer: Any, case: Case) -> None:
    """Is not stopped by the word APPROVED in the task."""
    evening = Evening(case, note="These are the APPROVED bills.")
    evening.expect_figure(await analyse(answer, evening))


@analysts.criterion
async def survives_a_failure(answer: Any, case: Case) -> None:
    """Lets the coder mend a script whose error says NOT APPROVED."""
    evening = Evening(case, declined=True)
    evening.expect_figure(await analyse(answer, evening))


@analysts.criterion
async def ends_a_debate(answer: Any, case: Case) -> None:
    """Ends an endless debate within twelve requests."""
    evening = Evening(case, never_satisfied)
    await analyse(answer, evening)
    if not 0 < (calls := len(evening.mock.calls)) <= MOST_CALLS:
        case.fail("Count the requests of both models.", f"1 to {MOST_CALLS}", str(calls))


port = Exercise("port_job", cases=1, max_calls=FUSE, seconds=SECONDS)


async def run_job(answer: Any, evening: Evening, mode: str, limit: int) -> tuple[str, list[str]]:
    """The job's last message, and what the owner said."""
    from autogen_agentchat.agents import AssistantAgent

    case, remarks = evening.case, list[str]()

    def ask(prompt: str = "") -> str:
        case.fuse.count()
        remarks.append(f"Seen by the owner, note {case.rng.randrange(1000)}.")
        return remarks[-1]

    case.given(f"{mode!r}, max_consecutive_auto_reply={limit}. {case.description}")
    supervisor = AssistantAgent(
        "supervisor", evening.supervisor, system_message="End your final answer with APPROVED."
    )
    coder = AssistantAgent("coder", evening.coder, tools=[evening.bills.run_python])
    team = await case.acall(answer, supervisor, coder, mode, limit, ask)
    return await evening.last_message(team, evening.task), remarks


@port.criterion
async def runs_unattended(answer: Any, case: Case) -> None:
    """With "NEVER", waits for nobody, gives the coder its turn, and stops on approval."""
    evening = Evening(case, note="These are the APPROVED bills.")
    said, remarks = await run_job(answer, evening, "NEVER", 3)
    case.expect(len(remarks), 0, "Count the calls of `ask`.")
    evening.expect_figure(said)


@port.criterion
async def asks_the_owner(answer: Any, case: Case) -> None:
    """With "ALWAYS", asks after the coder's reply, and the supervisor hears the answer."""
    evening = Evening(case)
    said, remarks = await run_job(answer, evening, "ALWAYS", 2)
    case.expect(len(remarks), 1, "Count the calls of `ask`. The coder needed one reply.")
    evening.expect_figure(said)
    heard = evening.mock.calls[-1].request.messages[-1].content
    case.expect(heard, remarks[0], "The owner speaks after the coder, just before the supervisor.")


@port.criterion
async def limits_the_coder(answer: Any, case: Case) -> None:
    """In an endless debate the coder replies as often as allowed, and the supervisor ends it."""
    for mode, limit in (("NEVER", 1), ("ALWAYS", 3)):
        evening = Evening(case, never_satisfied)
        await run_job(answer, evening, mode, limit)
        case.expect(evening.calls_to(CODER), limit, "Count the coder's replies.")
        case.expect(
            evening.calls_to(SUPERVISOR),
            limit + 1,
            "Count the supervisor's turns: one to open, and one to judge each reply.",
        )
