"""The coordinator's graph. The planner, the executor and the critic are one node of it."""

from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from agentlab.builds.types import Contract, Report


class FilingState(TypedDict, total=False):
    contract: Contract
    report: Report
    draft: dict[str, Any]  # the report's items, the covering note and the checks' results
    accepted: bool
    filing: int  # the register's number for it


def build_workflow(staff: Any, review: Any, checkpointer: Any) -> Any:
    """Return a StateGraph over FilingState, compiled with `checkpointer`. Its input is {}.

    A run gets these values, each from the ones before it:
        contract   from staff.read_contract()
        report     from `review`, a compiled graph that reads "contract" and writes "report"
        draft      from staff.write_up(contract, report), and then staff.check(contract, draft)

    It pauses with the checked draft as the value of an interrupt, and keeps the answer in
    "accepted". Only if the answer is exactly True, it sets "filing" to staff.file(draft).
    Either way, the run then ends.

    After a pause or a crash, nothing that had finished may run again, even in a new process.
    """

    def fetch(state: FilingState) -> FilingState:
        return {"contract": staff.read_contract()}

    def write_up(state: FilingState) -> FilingState:
        return {"draft": staff.write_up(state["contract"], state["report"])}

    def check(state: FilingState) -> FilingState:
        return {"draft": staff.check(state["contract"], state["draft"])}

    def ask(state: FilingState) -> FilingState:
        return {"accepted": interrupt(state["draft"]) is True}

    def file(state: FilingState) -> FilingState:
        return {"filing": staff.file(state["draft"])}

    steps: list[Any] = [fetch, ("review", review), write_up, check, ask]
    graph = StateGraph(FilingState).add_sequence(steps).add_node(file).add_edge(START, "fetch")
    graph.add_conditional_edges("ask", lambda s: "file" if s["accepted"] else END, ["file", END])
    return graph.compile(checkpointer=checkpointer)
