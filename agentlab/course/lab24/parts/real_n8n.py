"""Import workflows into real n8n and execute them, with its command line and a database apart."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from agentlab import servers
from agentlab.core import AgentlabError, Endpoint
from agentlab.course.lab24.parts.shop import SHOP, shop_address
from agentlab.course.lab24.parts.workflows import CHAT_MODEL, CREDENTIAL, TRIGGER, Json, Run
from agentlab.servers import n8n
from agentlab.servers.site import ProgramFailed

SECONDS = 600
FEEDER = "Run by agentlab"


def with_item(workflow: Json, item: Json, model: str) -> Json:
    """A copy that runs as it is: its trigger gives out `item`, and the shop's address is real."""
    copy: Json = json.loads(json.dumps(workflow).replace(SHOP, shop_address()))
    nodes, connections = copy.get("nodes", []), copy.get("connections")
    for node in nodes:
        if node.get("type") == CHAT_MODEL:
            node.setdefault("parameters", {})["model"] = {
                "__rl": True,
                "mode": "id",
                "value": model,
            }
    trigger = next((node for node in nodes if node.get("type") == TRIGGER), None)
    if trigger and isinstance(connections, dict):
        # The command line cannot pass an item in, so the trigger becomes a node that makes it.
        nodes.append({"name": FEEDER, "type": TRIGGER, "typeVersion": 1, "position": [-300, 0]})
        connections[FEEDER] = {"main": [[{"node": trigger["name"], "type": "main", "index": 0}]]}
        makes_item = {"mode": "raw", "jsonOutput": json.dumps(item)}
        trigger.update(type="n8n-nodes-base.set", typeVersion=3.4, parameters=makes_item)
    return copy


class RealN8n:
    """An n8n with an empty database in a temporary folder, for the length of a `with` block."""

    def __init__(self, endpoint: Endpoint) -> None:
        site = servers.installed("n8n")
        if site is None:
            raise AgentlabError(
                "n8n is not installed. In a terminal, run: agentlab setup n8n install"
            )
        self._site, self._endpoint = site, endpoint
        self._has_credential = False

    def __enter__(self) -> "RealN8n":
        self._scratch = tempfile.TemporaryDirectory(prefix="agentlab-n8n-")
        self._folder = Path(self._scratch.name)
        self._ids = 0
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def run(self, jobs: Sequence[tuple[Json, Json]]) -> list[Run]:
        """Execute each workflow on its item. n8n imports all of them or none."""
        ids = [str(self._ids + number) for number in range(1, len(jobs) + 1)]
        self._ids += len(jobs)
        workflows = [
            with_item(workflow, item, self._endpoint.model) | {"id": id_}
            for id_, (workflow, item) in zip(ids, jobs, strict=True)
        ]
        printed = self._import("workflow", workflows)
        if "Successfully imported" not in printed:
            reason = printed.rpartition("See log messages for details.")[2].strip()
            return [Run(refused=reason.partition("\n")[0] or printed) for _ in jobs]
        self._lend_model()
        report = self._folder / f"report-{ids[0]}.json"
        results = [f"--output={report}", f"--snapshot={self._folder}"]
        printed = self._command("execute-batch", f"--ids={','.join(ids)}", "--retries=0", *results)
        if not report.exists():
            raise AgentlabError(f"n8n could not execute the workflows:\n{printed}")
        executions = json.loads(report.read_bytes())["executions"]
        errors = {str(one["workflowId"]): one.get("error") for one in executions}
        return [Run(error=errors[id_]) if errors[id_] else self._read(id_) for id_ in ids]

    def _lend_model(self) -> None:
        data = {"apiKey": self._endpoint.api_key, "url": self._endpoint.base_url}
        if not self._has_credential:
            printed = self._import(
                "credentials", [CREDENTIAL | {"type": "openAiApi", "data": data}]
            )
            if "Successfully imported" not in printed:
                raise AgentlabError(f"n8n would not take the model's address:\n{printed}")
        self._has_credential = True

    def _import(self, what: str, records: list[Json]) -> str:
        path = self._folder / f"{what}.json"
        path.write_text(json.dumps(records), encoding="utf-8")
        return self._command(f"import:{what}", f"--input={path}")

    def _command(self, *arguments: str) -> str:
        """What it printed. Its exit code does not tell a refusal from a crash, or from success."""
        command = [*n8n.program(self._site), *arguments]
        try:
            return self._site.run(command, n8n.settings(self._folder), timeout=SECONDS)
        except ProgramFailed as failure:
            return str(failure)

    def _read(self, id_: str) -> Run:
        snapshot = json.loads((self._folder / f"{id_}-snapshot.json").read_bytes())
        run = Run()
        for name, tasks in snapshot["data"]["resultData"]["runData"].items():
            for task in tasks if name != FEEDER else ():
                data = task.get("data") or {}
                if "main" in data:
                    given = [item["json"] for output in data["main"] for item in output or ()]
                    run.items.setdefault(name, []).extend(given)
                else:
                    run.calls[name] = run.calls.get(name, 0) + 1
        return run
