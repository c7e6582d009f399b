"""Lab 09's exercises: four ways to pass work between agents."""

import json
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import user
from agentlab.course.shared.async_running import expect_seconds, run
from agentlab.course.shared.blog.agents import Team
from agentlab.course.shared.blog.stand_ins import StandIn, expect_error, some_task, text_of

parallel = Exercise("parallel")


def run_parallel(answer: Any, case: Case) -> tuple[list[str], list[StandIn], int]:
    """Require the editor's post. Return the parts, the agents, and the least time possible."""
    parts = [f"part {n}" for n in case.rng.sample(range(100, 1000), case.number + 2)]
    research = {part: len(parts) - n for n, part in enumerate(parts)}
    writing = dict.fromkeys(parts, 1) | {parts[-1]: len(parts) - 0.5}
    case.given(f"seconds to research: {research}; to write: {writing}; to edit: 1")

    def agent(name: str, makes: str, seconds: dict[str, Any]) -> StandIn:
        return StandIn(
            case,
            name,
            lambda shown: f"{makes} for {shown[0].content if shown else 'nothing'}",
            lambda shown: seconds.get(shown[0].content, 1) if shown else 1,
        )

    agents = [agent("researcher", "facts", research), agent("writer", "section", writing)]
    agents.append(editor := StandIn(case, "editor"))
    post = text_of(case, run(case, answer, [user(part) for part in parts], *agents))
    case.expect([post], editor.said, "Call the editor once, and return its reply.")
    return parts, agents, len(parts) + 2


@parallel.criterion
def joins_in_order(answer: Any, case: Case) -> None:
    """Returns the editor's reply to all the sections, in the parts' order."""
    parts, (_, _, editor), _ = run_parallel(answer, case)
    editor.expect_shown([[f"section for {part}" for part in parts]])


@parallel.criterion
def keeps_parts_apart(answer: Any, case: Case) -> None:
    """Shows the researcher one part, and the writer that part and its facts."""
    parts, (researcher, writer, _), _ = run_parallel(answer, case)
    for agent, expected in (
        (researcher, [[part] for part in parts]),
        (writer, [[part, f"facts for {part}"] for part in parts]),
    ):
        case.expect(sorted(agent.shown), sorted(expected), f"The {agent.name}'s calls had these.")


@parallel.criterion
def no_part_waits(answer: Any, case: Case) -> None:
    """Lets no part wait for another."""
    *_, best = run_parallel(answer, case)
    message = "It should take as long as the slowest part, plus the edit."
    expect_seconds(case, case.clock.now(), best, message)


supervise = Exercise("supervise")


class Shift:
    """Three workers, and a supervisor who names `turns` of them and then says `ending`."""

    def __init__(self, case: Case, turns: int, ending: list[str], max_turns: int) -> None:
        names = case.rng.sample(["scout", "drafter", "checker", "designer", "translator"], 3)
        self.task, self.choices = some_task(case), case.rng.choices(names, k=turns)
        endless = "The supervisor never says DONE"
        self.workers = {name: StandIn(case, name, runaway=endless) for name in names}
        self.boss = StandIn(case, "supervisor", self.choices + ending, runaway=endless)
        self.arguments = (self.task, self.boss, dict(self.workers), max_turns)
        then = "" if ending else ", over and over"
        case.given(f"max_turns={max_turns}; the supervisor says {self.choices + ending}{then}")

    def history(self) -> list[str]:
        """Require the turns that were ordered, and return what they should have left."""
        for name, worker in self.workers.items():
            turns = self.choices.count(name)
            worker.case.expect(len(worker.said), turns, f"This is how many turns {name} had.")
        said = {name: iter(worker.said) for name, worker in self.workers.items()}
        return [self.task.content, *(next(said[name]) for name in self.choices)]


@supervise.criterion
def follows_the_supervisor(answer: Any, case: Case) -> None:
    """Calls the workers that the supervisor names, and returns the last message at DONE."""
    shift = Shift(case, [3, 5, 0][case.number], ["DONE"], max_turns=8)
    result = text_of(case, run(case, answer, *shift.arguments))
    case.expect(result, shift.history()[-1], "Return the last message of the history.")


@supervise.criterion
def shares_the_history(answer: Any, case: Case) -> None:
    """Shows everyone the task and all the workers' replies so far."""
    shift = Shift(case, case.number + 2, ["DONE"], max_turns=8)
    run(case, answer, *shift.arguments)
    history = shift.history()
    shift.boss.expect_shown([history[: n + 1] for n in range(len(history))])
    for name, worker in shift.workers.items():
        worker.expect_shown([history[: n + 1] for n, c in enumerate(shift.choices) if c == name])


@supervise.criterion
def refuses_a_stranger(answer: Any, case: Case) -> None:
    """Raises ValueError when the supervisor names nobody on the team."""
    shift = Shift(case, case.number, [["lawyer", "not DONE yet", ""][case.number]], max_turns=8)
    expect_error(case, ValueError, answer, *shift.arguments)
    shift.history()


@supervise.criterion
def limits_the_turns(answer: Any, case: Case) -> None:
    """Allows `max_turns` turns, and raises RuntimeError if the supervisor wants more."""
    turns = case.rng.randint(2, 5)
    shift = Shift(case, turns, [] if case.number else ["DONE"], max_turns=turns)
    if case.number:
        expect_error(case, RuntimeError, answer, *shift.arguments)
    else:
        try:
            run(case, answer, *shift.arguments)
        except RuntimeError as error:
            if type(error) is not RuntimeError:  # such as an untouched stub's
                raise
            case.fail(
                "It gave up too soon. After the last turn, the supervisor may still say DONE."
            )
    shift.history()


delegate = Exercise("delegate")


class Tree:
    """A unit with `depth` layers of leads. Each plan skips one member and reverses the rest."""

    def __init__(self, case: Case, depth: int, name: str = "chief") -> None:
        self.branches: dict[str, Tree] = {}
        self.unit: StandIn | Team
        if not depth:
            self.agent = self.unit = StandIn(case, name)
            return
        depths = {f"{name}.1": depth - 1, f"{name}.2": 0, f"{name}.idle": 0}
        members = {member: Tree(case, below, member) for member, below in depths.items()}
        self.idle = members[f"{name}.idle"].agent
        self.branches = {some_task(case).content + n: members[f"{name}.{n}"] for n in "21"}
        plan = json.dumps({branch.agent.name: text for text, branch in self.branches.items()})
        self.agent = StandIn(case, name, [plan, f"{name}'s report {case.rng.randrange(1000)}"])
        self.unit = Team(self.agent, {member: tree.unit for member, tree in members.items()})

    def expect_work(self, task: str) -> str:
        """Require that each agent saw what it should, and return this unit's result."""
        if self.branches:
            self.agent.case.require(bool(self.agent.shown), f"{self.agent.name} was never asked.")
            self.idle.expect_shown([])
        results = [branch.expect_work(text) for text, branch in self.branches.items()]
        self.agent.expect_shown([[task], [task, *results]] if results else [[task]])
        return self.agent.said[-1]


def run_tree(answer: Any, case: Case, depth: int) -> None:
    tree, task = Tree(case, depth), some_task(case)
    layers = f"a team with {depth} layer(s) of leads, whose plans each leave one member out"
    case.given(f"{layers if depth else 'one agent'}; each call takes 1 s")
    result = text_of(case, run(case, answer, task, tree.unit))
    case.expect(result, tree.expect_work(task.content), "Return the last reply of the one on top.")


@delegate.criterion
def follows_the_plan(answer: Any, case: Case) -> None:
    """Gives each member in the plan its own task, and the lead their results."""
    run_tree(answer, case, depth=[1, 0, 1][case.number])


@delegate.criterion
def goes_to_any_depth(answer: Any, case: Case) -> None:
    """Handles teams inside teams."""
    run_tree(answer, case, depth=case.number + 2)


@delegate.criterion
def members_overlap(answer: Any, case: Case) -> None:
    """Has a team's members work at the same time."""
    run_tree(answer, case, depth := case.number + 1)
    message = "It should take two calls for each layer of leads, and one for the agents below."
    expect_seconds(case, case.clock.now(), 2 * depth + 1, message)


network = Exercise("debate")


class Panel:
    """Peers who vote for the given positions. Any other vote is said as it stands."""

    def __init__(self, case: Case, votes: list[int | str], rounds: int = 2) -> None:
        names = case.rng.sample(["ash", "birch", "cedar", "elm", "fir", "oak"], len(votes))
        cast = [names[vote] if isinstance(vote, int) else vote for vote in votes]
        self.case, self.task, stamp = case, some_task(case), case.rng.randrange(100, 900)
        self.drafts = [[f"{name}'s draft {stamp + n}" for name in names] for n in range(rounds)]
        self.peers = [
            StandIn(case, name, [*(drafts[n] for drafts in self.drafts), cast[n]], len(names) - n)
            for n, name in enumerate(names)
        ]
        self.arguments = (self.task, list(self.peers), user("ballot"), rounds)
        case.given(f"rounds={rounds}; who votes for whom: {dict(zip(names, cast, strict=True))}")

    def expect_winner(self, answer: Any, position: int) -> None:
        result = text_of(self.case, run(self.case, answer, *self.arguments))
        self.case.expect(result, self.drafts[-1][position], "Return the winner's last draft.")


@network.criterion
def majority_wins(answer: Any, case: Case) -> None:
    """Returns the last draft of the peer with most votes; in a tie, of the earliest."""
    votes: list[list[int | str]] = [[2, 2, 0], [1, 2, 1], [3, 3, 1, 1]]
    Panel(case, votes[case.number]).expect_winner(answer, [2, 1, 1][case.number])


@network.criterion
def everyone_hears_everyone(answer: Any, case: Case) -> None:
    """Shows each peer the drafts of all earlier rounds, and none of the current one."""
    panel = Panel(case, [1, 0, 0], rounds=case.number + 1)
    run(case, answer, *panel.arguments)
    histories = [[panel.task.content]]
    for drafts in panel.drafts:
        histories.append(histories[-1] + drafts)
    for peer in panel.peers:
        peer.expect_shown([*histories[:-1], [*histories[-1], "ballot"]])


@network.criterion
def peers_overlap(answer: Any, case: Case) -> None:
    """Asks all the peers at once, in each round and in the vote."""
    Panel(case, [1, 0, 0], rounds=case.number + 1).expect_winner(answer, 0)
    message = "Each round, and the vote, should take as long as the slowest peer: 3 s."
    expect_seconds(case, case.clock.now(), 3 * (case.number + 2), message)


@network.criterion
def counts_only_valid_votes(answer: Any, case: Case) -> None:
    """Ignores votes for oneself or for nobody, and raises ValueError if none is left."""
    votes: list[list[int | str]] = [[0, 2, "pass"], ["all", "all", 1], [0, "pass", 2]]
    panel = Panel(case, votes[case.number])
    if case.number == 2:
        expect_error(case, ValueError, answer, *panel.arguments)
    else:
        panel.expect_winner(answer, 2 - case.number)
