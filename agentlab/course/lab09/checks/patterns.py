"""Lab 09's exercises: four ways to pass work between agents."""

import json
from collections.abc import Sequence
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Message, user
from agentlab.course.shared.async_running import expect_seconds, run
from agentlab.course.shared.blog.agents import Team
from agentlab.course.shared.blog.stand_ins import ScriptedAgent, expect_error, some_task, text_of

parallel = Exercise("parallel")


def part_in(shown: Sequence[Message]) -> str:
    """The part that a call is about. Facts alone count, so that the editor is not blamed."""
    return shown[0].content.removeprefix("facts for ") if shown else "nothing"


def run_parallel(answer: Any, case: Case) -> tuple[list[str], list[ScriptedAgent], float]:
    """Require the editor's post. Return the parts, the agents, and the least time possible."""
    parts = [f"part {n}" for n in case.rng.sample(range(100, 1000), case.pick(2, 3, 12))]
    research = {part: len(parts) - n for n, part in enumerate(parts)}
    writing = dict.fromkeys(parts, 1) | {parts[-1]: len(parts) - 0.5}
    parts += case.pick([], parts[:1], [])  # two parts may be equal
    seconds = [(part, research[part], writing[part]) for part in parts]
    case.given(f"each part, with its seconds to research and to write: {seconds}; to edit: 1")

    def agent(name: str, makes: str, seconds: dict[str, Any]) -> ScriptedAgent:
        return ScriptedAgent(
            case,
            name,
            lambda shown: f"{makes} for {part_in(shown)}",
            lambda shown: seconds.get(part_in(shown), 1),
        )

    agents = [agent("researcher", "facts", research), agent("writer", "section", writing)]
    agents.append(editor := ScriptedAgent(case, "editor"))
    post = text_of(case, run(case, answer, [user(part) for part in parts], *agents))
    case.expect([post], editor.said, "Call the editor once, and return its reply.")
    return parts, agents, max(first + second for _, first, second in seconds) + 1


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
        case.expect(sorted(agent.shown), sorted(expected), f"The {agent.name}'s input is wrong.")


@parallel.criterion
def no_part_waits(answer: Any, case: Case) -> None:
    """Works on all the parts concurrently, so that none waits for another."""
    *_, best = run_parallel(answer, case)
    message = "It should take as long as the slowest part, plus the edit."
    expect_seconds(case, case.clock.now(), best, message)


supervise = Exercise("supervise")


class SupervisedTeam:
    """Three workers, and a supervisor who names `turns` of them and then says `ending`.

    In `ending`, {name} is a worker's key. With None, the supervisor keeps naming workers.
    """

    def __init__(self, case: Case, turns: int, ending: str | None, max_turns: int = 8) -> None:
        names = case.rng.sample(["scout", "drafter", "checker", "designer", "translator"], 3)
        self.task, self.choices = some_task(case), case.rng.choices(names, k=turns)
        last = ("{name}" if ending is None else ending).format(name=names[0], Name=names[0].title())
        endless = "The supervisor never says DONE"
        self.workers = {name: ScriptedAgent(case, f"the {name}", runaway=endless) for name in names}
        script = [*self.choices, last, *([] if ending is None else ["DONE"])]
        self.boss = ScriptedAgent(case, "the supervisor", script, runaway=endless)
        self.arguments = (self.task, self.boss, dict(self.workers), max_turns)
        then = ", again and again" if ending is None else ""
        says = f"the supervisor says {[*self.choices, last]}{then}"
        case.given(f"max_turns={max_turns}; the keys of workers are {names}; {says}")

    def expect_turns(self) -> list[str]:
        """Require the turns that the supervisor chose, and return the history that they make."""
        for name, worker in self.workers.items():
            message = f"The {name} had the wrong number of turns."
            worker.case.expect(len(worker.said), self.choices.count(name), message)
        said = {name: iter(worker.said) for name, worker in self.workers.items()}
        return [self.task.content, *(next(said[name]) for name in self.choices)]


@supervise.criterion(turns=[3, 5, 0, 12])
def follows_the_supervisor(answer: Any, case: Case, turns: int) -> None:
    """Calls the workers that the supervisor names, and returns the last message at DONE."""
    team = SupervisedTeam(case, turns, "DONE", max_turns=15)
    result = text_of(case, run(case, answer, *team.arguments))
    case.expect(result, team.expect_turns()[-1], "Return the last message of the history.")


@supervise.criterion(turns=[2, 3, 7])
def shares_the_history(answer: Any, case: Case, turns: int) -> None:
    """Shows everyone the task and all the workers' replies so far."""
    team = SupervisedTeam(case, turns, "DONE")
    run(case, answer, *team.arguments)
    history = team.expect_turns()
    team.boss.expect_shown([history[: n + 1] for n in range(len(history))])
    for name, worker in team.workers.items():
        worker.expect_shown([history[: n + 1] for n, c in enumerate(team.choices) if c == name])


@supervise.criterion(
    reply=["lawyer", "not DONE", "", "done", "DONE? No.", "{Name}", "not {name}", "lawyer"],
    turns=[0, 1, 2, 1, 1, 0, 1, 3],
)
def refuses_a_stranger(answer: Any, case: Case, reply: str, turns: int) -> None:
    """Raises ValueError unless the supervisor says exactly DONE or a key of `workers`."""
    team = SupervisedTeam(case, turns, reply, max_turns=3)
    with case.expect_no(RuntimeError, "After the last turn, a bad reply is still a ValueError."):
        expect_error(case, ValueError, answer, *team.arguments)
    team.expect_turns()


@supervise.criterion(ending=["DONE", None, None, None])
def limits_the_turns(answer: Any, case: Case, ending: str | None) -> None:
    """Allows `max_turns` turns, and raises RuntimeError if the supervisor wants more."""
    turns = case.pick(case.rng.randint(2, 5), case.rng.randint(4, 6), 1, 0)
    team = SupervisedTeam(case, turns, ending, max_turns=turns)
    if ending:
        too_soon = "It gave up too soon. After the last turn, the supervisor may still say DONE."
        with case.expect_no(RuntimeError, too_soon):
            run(case, answer, *team.arguments)
    else:
        expect_error(case, RuntimeError, answer, *team.arguments)
    team.expect_turns()


delegate = Exercise("delegate")


class Tree:
    """A unit with `depth` layers of leads. Each plan names the members in `plan`, out of "1234"."""

    def __init__(self, case: Case, depth: int, plan: str, name: str = "chief") -> None:
        depths = {"1": depth - 1, "2": 0, "3": 0, "4": 0} if depth else {}
        self.members = {n: Tree(case, below, plan, f"{name}.{n}") for n, below in depths.items()}
        self.tasks = {n: some_task(case).content + n for n in plan if depth}
        texts = {f"{name}.{n}": text for n, text in self.tasks.items()}
        script = [json.dumps(texts), f"{name}'s report {case.rng.randrange(1000)}"]
        self.agent = ScriptedAgent(case, name, script if depth else ())
        units = {member.agent.name: member.unit for member in self.members.values()}
        self.unit: ScriptedAgent | Team = Team(self.agent, units) if depth else self.agent

    def expect_work(self, task: str) -> str:
        """Require that each agent saw what it should, and return this unit's result."""
        self.agent.case.require(bool(self.agent.shown), f"{self.agent.name} was never asked.")
        for n in sorted(self.members.keys() - self.tasks.keys()):
            self.members[n].agent.expect_shown([])
        results = [self.members[n].expect_work(text) for n, text in self.tasks.items()]
        self.agent.expect_shown([[task], [task, *results]] if self.members else [[task]])
        return self.agent.said[-1]


def run_tree(answer: Any, case: Case, depth: int, plan: str = "213") -> None:
    tree, task = Tree(case, depth, plan), some_task(case)
    layers = f"{depth} layer(s) of teams of four; each plan names members {list(map(int, plan))}"
    case.given(f"{layers if depth else 'one agent'}; each call takes 1 s")
    result = text_of(case, run(case, answer, task, tree.unit))
    case.expect(result, tree.expect_work(task.content), "Return the top agent's last reply.")


@delegate.criterion(depth=[1, 0, 1, 1], plan=["213", "", "3", ""])
def follows_the_plan(answer: Any, case: Case, depth: int, plan: str) -> None:
    """Gives each member in the plan its own task, and gives the lead their results."""
    run_tree(answer, case, depth, plan)


@delegate.criterion(depth=[2, 3, 4])
def goes_to_any_depth(answer: Any, case: Case, depth: int) -> None:
    """Handles teams inside teams."""
    run_tree(answer, case, depth)


@delegate.criterion(depth=[1, 2, 3])
def members_overlap(answer: Any, case: Case, depth: int) -> None:
    """Runs a team's members at the same time."""
    run_tree(answer, case, depth)
    message = "It should take 2 s for each layer of leads, and 1 s for the agents at the bottom."
    expect_seconds(case, case.clock.now(), 2 * depth + 1, message)


network = Exercise("debate")


class Panel:
    """Peers with scripted votes. A number, or {0} in a text, is the name at that position."""

    def __init__(self, case: Case, votes: list[int | str], rounds: int = 2) -> None:
        names = case.rng.sample(["ash", "birch", "cedar", "elm", "fir", "oak"], len(votes))
        cast = [
            names[vote] if isinstance(vote, int) else vote.format(*names, upper=names[0].upper())
            for vote in votes
        ]
        self.case, self.task, stamp = case, some_task(case), case.rng.randrange(100, 900)
        self.drafts = [[f"{name}'s draft {stamp + n}" for name in names] for n in range(rounds)]
        self.peers = [
            ScriptedAgent(
                case, name, [*(drafts[n] for drafts in self.drafts), cast[n]], len(names) - n
            )
            for n, name in enumerate(names)
        ]
        self.arguments = (self.task, list(self.peers), user("ballot"), rounds)
        case.given(f"rounds={rounds}; who votes for whom: {dict(zip(names, cast, strict=True))}")

    def expect_winner(self, answer: Any, position: int) -> None:
        result = text_of(self.case, run(self.case, answer, *self.arguments))
        self.case.expect(result, self.drafts[-1][position], "Return the winner's last draft.")


@network.criterion(votes=[[2, 2, 0], [1, 2, 1], [3, 3, 1, 1], [2, 0, 1]], winner=[2, 1, 1, 0])
def majority_wins(answer: Any, case: Case, votes: list[int | str], winner: int) -> None:
    """Returns the last draft of the peer with the most votes. A tie goes to the earlier peer."""
    Panel(case, votes, rounds=case.pick(2, 3, 1)).expect_winner(answer, winner)


@network.criterion(rounds=[1, 2, 3])
def everyone_hears_everyone(answer: Any, case: Case, rounds: int) -> None:
    """Shows each peer the drafts of all earlier rounds, and none of the current one."""
    panel = Panel(case, [1, 0, 0], rounds)
    run(case, answer, *panel.arguments)
    histories = [[panel.task.content]]
    for drafts in panel.drafts:
        histories.append(histories[-1] + drafts)
    for peer in panel.peers:
        peer.expect_shown([*histories[:-1], [*histories[-1], "ballot"]])


@network.criterion(rounds=[1, 2, 3])
def peers_overlap(answer: Any, case: Case, rounds: int) -> None:
    """Asks all the peers at once, in each round and in the vote."""
    Panel(case, [1, 0, 0], rounds).expect_winner(answer, 0)
    message = "Each round, and the vote, should take as long as the slowest peer: 3 s."
    expect_seconds(case, case.clock.now(), 3 * (rounds + 1), message)


@network.criterion(
    votes=[[0, 2, "pass"], ["all", "all", 1], [0, "pass", 2], [3, "not {0}", "{upper}", "{0}."]],
    winner=[2, 1, None, 3],
)
def counts_only_valid_votes(
    answer: Any, case: Case, votes: list[int | str], winner: int | None
) -> None:
    """Counts only votes that are exactly another peer's name, and raises ValueError if none is."""
    panel = Panel(case, votes)
    if winner is None:
        expect_error(case, ValueError, answer, *panel.arguments)
    else:
        panel.expect_winner(answer, winner)
