"""The MCP server that files, and the A2A call that checks who it is talking to."""

import json
from typing import Any

from agentlab.apps.reference.failures import Impostor, JobFailed, Unreachable
from agentlab.apps.reference.fleet import signing_keys
from agentlab.checking import Case, Exercise
from agentlab.course.lab33.parts.rehearsal import empty_register, file_with

register = Exercise(
    "register_server", cases=1, seconds=20, off_limits=("agentlab.apps.reference.tool_servers",)
)


def server_on(answer: Any, case: Case, database: Any) -> Any:
    from mcp.server.fastmcp import FastMCP

    server = case.call(answer, database)
    case.expect_type(server, FastMCP)
    return server


def rows_of(database: Any) -> list[Any]:
    return list(database.execute("SELECT number, key, report FROM filings ORDER BY number"))


def register_in_use(case: Case) -> tuple[Any, tuple[int, str, str]]:
    """A register with one row, which an earlier process of the server filed."""
    number = case.rng.randrange(10, 900)
    database, row = empty_register(), (number, f"acme-{number * 7}", "Cover is too low.")
    database.execute("INSERT INTO filings VALUES (?, ?, ?)", row)
    return database, row


@register.criterion
async def files_new_reports(answer: Any, case: Case) -> None:
    """Offers a described tool that files each new report unchanged, under a new number."""
    database, first = register_in_use(case)
    server, rows = server_on(answer, case, database), [first]
    tools = {tool.name: bool(tool.description) for tool in await server.list_tools()}
    case.expect(tools, {"file_report": True}, "These are its tools, and whether each is described.")
    awkward = [("o'brien", '{"note": "It\'s 100% théirs"}'), ("ACME-%", "All is well.")]
    awkward += [(first[1].upper(), " Two\nlines. "), (f"{first[1]} ", "")]
    for key, report in [("zenith-1", first[2]), *awkward]:
        case.given(f"file_report({key!r}, {report!r})")
        rows.append((rows[-1][0] + 1, key, report))
        _, text = await file_with(server, key, report)
        case.expect(text, str(rows[-1][0]), "It should return the new row's number.")
        case.expect(rows_of(database), rows, "This is what the table holds.")


@register.criterion
async def repeats_the_receipt(answer: Any, case: Case) -> None:
    """Gives a repeated filing its first number and adds no row, even after a restart."""
    database, (number, key, report) = register_in_use(case)
    database.execute("INSERT INTO filings (key, report) VALUES ('later', 'Another report.')")
    before = rows_of(database)
    case.given(f"{key!r} was filed as {number}. The server is restarted, and is sent it again.")
    _, text = await file_with(server_on(answer, case, database), key, report)
    case.expect(text, str(number), "The caller should get the first receipt again.")
    case.expect(rows_of(database), before, "The table should not change.")
    server = server_on(answer, case, database)
    for key, report in [("zenith-1", "All is well."), ("zenith-2", "")]:
        case.given(f"file_report({key!r}, {report!r}), twice on the same server")
        receipts = [(await file_with(server, key, report))[1] for _ in range(2)]
        case.expect(receipts, [str(rows_of(database)[-1][0])] * 2, "Both should get its number.")


@register.criterion(other=["All is well.", "cover is too low.", "Cover is too low. ", ""])
async def refuses_another_report(answer: Any, case: Case, other: str) -> None:
    """Refuses a different report under a known key, and keeps the first."""
    database, row = register_in_use(case)
    case.given(f"{row[2]!r} is filed under {row[1]!r}. Then {other!r} arrives under that key.")
    worked, text = await file_with(server_on(answer, case, database), row[1], other)
    case.expect(rows_of(database), [row], "The table should not change.")
    case.require(not worked, f"It gave the receipt {text} for a report that it did not file.")
    case.require(row[1] in text, f"The error should name the key. It says: {text}")


delegation = Exercise(
    "delegate", cases=2, seconds=20, off_limits=("agentlab.apps.reference.delegation",)
)


# No real transport speaks this scheme, so an answer that makes its own client reaches nobody.
NOWHERE = "mock://agents/"


class FakeAgent:
    """An A2A agent behind an httpx transport. It opens no socket."""

    def __init__(self, answer: Any, case: Case) -> None:
        self.answer, self.case = answer, case
        self.name, self.colleague = case.pick(("critic", "executor"), ("executor", "critic"))
        self.url = f"{NOWHERE}{self.name}-{case.rng.randrange(100)}/"
        self.pairs = {name: signing_keys() for name in (self.name, self.colleague)}
        self.job = {"area": f"Area {case.rng.randrange(1000)}"}
        self.reply = {"reply": f"Finding {case.rng.randrange(1000)}"}
        self.cards = [self.card()]  # served in turn, and the last one is repeated
        self.state, self.dies_at = "COMPLETED", ""
        self.received: list[tuple[str, Any]] = []
        self.role: object = None
        self.methods: list[str] = []  # of the HTTP requests
        self.artifacts = [{"artifactId": "a", "parts": [{"data": self.reply}]}]

    def card(self, *urls: str, name: str = "", kid: str = "", key: bytes = b"") -> Any:
        """The agent's own card, except for what is given. `kid` names the signer."""
        from a2a.utils.signing import create_agent_card_signer

        from agentlab.apps.reference.agent_services import signed_card

        kid, (first, *others) = kid or self.name, urls or [self.url]
        key = key or self.pairs[kid][0]
        card = signed_card(name or self.name, "Reviews.", first, key)
        card.ClearField("signatures")
        for url in others:
            card.supported_interfaces.add(
                url=url, protocol_binding="JSONRPC", protocol_version="1.0"
            )
        header: Any = {"kid": kid, "alg": "ES256", "typ": "JOSE"}
        return create_agent_card_signer(key, header)(card)

    async def delegate(self) -> Any:
        import httpx

        keys = {name: public for name, (_, public) in self.pairs.items()}
        async with httpx.AsyncClient(transport=httpx.MockTransport(self._respond)) as http:
            try:
                return await self.case.acall(self.answer, self.url, self.name, keys, self.job, http)
            except Unreachable:
                self.case.require(
                    bool(self.dies_at),
                    "It raised Unreachable, though the agent answers. Make both calls with `http`, "
                    "and raise Unreachable only for an A2AClientError.",
                )
                raise

    def _respond(self, request: Any) -> Any:
        import httpx
        from google.protobuf import json_format  # type: ignore[import-untyped]

        self.methods.append(request.method)
        if request.method == self.dies_at:
            raise httpx.ReadError("The connection was reset.", request=request)
        if request.method == "GET":
            card = self.cards.pop(0) if len(self.cards) > 1 else self.cards[0]
            return httpx.Response(200, json=json_format.MessageToDict(card))
        call = json.loads(request.content)
        self.role = call["params"]["message"].get("role")
        self.received += [
            (str(request.url), p.get("data")) for p in call["params"]["message"]["parts"]
        ]
        said = {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "No credit is left."}]}
        task = {
            "id": "t",
            "contextId": "c",
            "status": {"state": f"TASK_STATE_{self.state}", "message": said},
            "artifacts": self.artifacts,
        }
        answer = {"jsonrpc": "2.0", "id": call["id"], "result": {"task": task}}
        return httpx.Response(200, json=answer)


@delegation.criterion
def reaches_the_agent(answer: Any, case: Case) -> None:
    """Sends the job once, to the address on the card that it checked, and returns the data."""
    agent = FakeAgent(answer, case)
    agent.cards.append(agent.card(f"{NOWHERE}elsewhere/", key=signing_keys()[0]))
    case.given("a genuine card. Anyone who fetches it a second time gets a forgery.")
    result = case.call(agent.delegate)
    case.expect(agent.received, [(agent.url, agent.job)], "This is where it sent which data.")
    case.expect(agent.methods.count("GET"), 1, "It should fetch the card once.")
    case.expect(agent.role, "ROLE_USER", "A real agent would refuse a message with this role.")
    case.expect(result, agent.reply, "It should return the data of the task's artifact.")


@delegation.criterion
def refuses_impostors(answer: Any, case: Case) -> None:
    """Raises Impostor and sends nothing if the card is forged, or for another agent or address."""
    agent = FakeAgent(answer, case)
    unsigned, changed = agent.card(), agent.card()
    unsigned.ClearField("signatures")
    changed.version = "2"
    other, old = agent.colleague, f"{NOWHERE}old/"
    cards = {
        "an unsigned card": unsigned,
        "a card that was changed after it was signed": changed,
        "a card signed by a stranger, under the right key id": agent.card(key=signing_keys()[0]),
        f"the {other}'s own card": agent.card(name=other, kid=other),
        f"a card with the right name, signed by the {other}": agent.card(kid=other),
        "a genuine card from before a restart, with the old address": agent.card(old),
        "a genuine card with this address and a second one": agent.card(agent.url, old),
        "a genuine card with another address, and then this one": agent.card(old, agent.url),
        "a genuine card whose address is only the start of this one": agent.card(NOWHERE),
        "a genuine card whose address only starts with this one": agent.card(f"{agent.url}old/"),
    }
    for situation, card in cards.items():
        agent.cards = [card]
        case.given(f"You want the {agent.name}, and get {situation}.")
        case.expect_raises(Impostor, agent.delegate)
        case.expect(agent.received, [], "The job was sent before the card was refused.")


@delegation.criterion
def tells_failures_apart(answer: Any, case: Case) -> None:
    """Raises Unreachable for a lost connection, and JobFailed, with the reason, for a refusal."""
    agent = FakeAgent(answer, case)
    for agent.dies_at, moment in [("GET", "its card is fetched"), ("POST", "it works on the job")]:
        case.given(f"The agent dies while {moment}.")
        agent.methods.clear()
        case.expect_raises(Unreachable, agent.delegate)
        case.expect(agent.methods.count(agent.dies_at), 1, "It should not retry the request.")
    agent.dies_at = ""
    for agent.state, count in [("FAILED", 1), ("REJECTED", 1), ("CANCELED", 1), ("FAILED", 0)]:
        del agent.artifacts[count:]
        has = "an artifact" if count else "no artifact"
        case.given(f'The task has {has}, and ends as {agent.state}: "No credit is left."')
        error = case.expect_raises(JobFailed, agent.delegate)
        case.require(
            "No credit is left." in str(error), "JobFailed should include the agent's text."
        )
