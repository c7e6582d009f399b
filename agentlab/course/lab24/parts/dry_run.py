"""Follow one item through a workflow without n8n, so that lab 24 needs no server.

This is not n8n: it knows the seven node types of `VERSIONS`, and reports any other.
tests/labs/lab24/test_n8n_real.py compares its results with real n8n's.
"""

import json
import re
from collections import deque
from collections.abc import Callable
from urllib.parse import urlencode

from agentlab.core import Model, Tool, ToolError, system, tool_result, user
from agentlab.course.lab24.parts import workflows as n8n
from agentlab.course.lab24.parts.expressions import Failed, Scope, as_text, unsupported
from agentlab.course.lab24.parts.import_rules import import_problems
from agentlab.course.lab24.parts.shop import SHOP, respond
from agentlab.course.lab24.parts.workflows import Json, Run
from agentlab.course.shared.calculator import calculate

MOST_STEPS = 100
TAKE_ITEMS = (n8n.NO_OP, n8n.IF, n8n.AGENT)


def dry_run(workflow: Json, item: Json, model: Model) -> Run:
    """Send `item` out of the workflow's trigger, with `model` behind its model nodes."""
    if problems := import_problems(workflow):
        return Run(refused="; ".join(problems))
    walk = _Walk(json.loads(json.dumps(workflow)), model)
    try:
        walk.follow(item)
    except Failed as failure:
        return Run(error=f"{walk.place}: {failure}")
    except KeyError as missing:
        return Run(error=f"{walk.place}: {missing} is missing or wrong in its parameters.")
    except (TypeError, AttributeError):
        return Run(error=f"{walk.place}: its parameters are not nested as the lab shows.")
    return walk.run


class _Walk:
    def __init__(self, workflow: Json, model: Model) -> None:
        self.nodes: dict[str, Json] = {node["name"]: node for node in workflow["nodes"]}
        for kinds in workflow["connections"].values():
            for targets in filter(None, kinds.get("main", ())):
                # These nodes have one input. n8n drops an item that is sent to any other.
                targets[:] = [target for target in targets if not target.get("index")]
        self.links = list(n8n.links_of(workflow))
        self.model, self.run, self.place = model, Run(), "The workflow"

    def follow(self, item: Json) -> None:
        triggers = [name for name, node in self.nodes.items() if node["type"] == n8n.TRIGGER]
        if not triggers:
            raise Failed("there is no trigger to start from.")
        waiting = deque([(triggers[0], item)])
        for _ in range(MOST_STEPS):
            if not waiting:
                return
            name, item = waiting.popleft()
            output, item = self._step(name, item)
            self.run.items.setdefault(name, []).append(item)
            for link in self.links:
                if (link.source, link.kind, link.output) == (name, "main", output):
                    if self.nodes[link.target]["type"] not in TAKE_ITEMS:
                        raise unsupported(f"sending an item to {link.target!r} by a `main` link")
                    waiting.append((link.target, item))
        raise Failed(f"still going after {MOST_STEPS} steps. Do the connections form a loop?")

    def _open(self, name: str) -> tuple[str, Json]:
        self.place, node = name, self.nodes[name]
        version = node.get("typeVersion", 1)
        if int(version) != int(n8n.VERSIONS.get(node["type"], 0)) or node.get("disabled"):
            raise unsupported(f"{node['type']} in version {version}, or a disabled node")
        return node["type"], node.get("parameters", {})

    def _step(self, name: str, item: Json) -> tuple[int, Json]:
        """The output that the item leaves by, and the item as it leaves."""
        kind, parameters = self._open(name)
        scope = Scope(item, self.run.items)
        if kind == n8n.IF:
            loose = parameters.get("looseTypeValidation", False)
            return (0 if scope.holds(parameters["conditions"], loose) else 1), item
        if kind == n8n.AGENT:
            return 0, {"output": self._converse(name, parameters, scope)}
        return 0, item

    def _plugged_into(self, agent: str, kind: str) -> list[str]:
        return [link.source for link in self.links if (link.target, link.kind) == (agent, kind)]

    def _converse(self, agent: str, parameters: Json, scope: Scope) -> str:
        model = self._model_of(agent)
        tools = [self._tool(name, scope) for name in self._plugged_into(agent, "ai_tool")]
        self.place, options = agent, parameters.get("options", {})
        is_defined = parameters.get("promptType") == "define"
        prompt = scope.value(parameters.get("text") if is_defined else "={{ $json.chatInput }}")
        if prompt is None:
            raise Failed("no prompt. It needs promptType='define', and a `text` that has a value.")
        brief = as_text(scope.value(options.get("systemMessage")))
        messages = [system(brief)] * bool(brief) + [user(as_text(prompt))]
        for _ in range(most := options.get("maxIterations", 10)):
            self._count(model)
            reply = self.model.chat(messages, tools=tools)
            if not reply.message.tool_calls:
                return reply.text
            messages.append(reply.message)
            for call in reply.message.tool_calls:
                messages.append(tool_result(call, _result(tools, call.name, call.arguments)))
        raise Failed(f"it reached maxIterations ({most}) with no answer.")

    def _model_of(self, agent: str) -> str:
        models = self._plugged_into(agent, "ai_languageModel")
        if len(models) != 1:
            raise Failed("it needs one chat model, linked from the model as ai_languageModel.")
        kind, parameters = self._open(models[0])
        is_ready = self.nodes[models[0]].get("credentials", {}).get("openAiApi") == n8n.CREDENTIAL
        if kind != n8n.CHAT_MODEL or not is_ready or parameters.get("responsesApiEnabled", True):
            raise Failed("this cannot reach the lab's model. Make the node with model_node().")
        return models[0]

    def _tool(self, name: str, outer: Scope) -> Tool:
        kind, parameters = self._open(name)
        work: Callable[[Json], Json]
        if kind == n8n.CALCULATOR:
            about, asked = (
                "Calculate the value of a math expression.",
                {"input": {"type": "string"}},
            )
            work = _calculate
        elif kind == n8n.HTTP_TOOL:
            probe = Scope(outer.item, outer.earlier, {})
            _url(parameters, probe)  # to find its $fromAI calls
            about, asked = parameters.get("toolDescription", ""), probe.asked

            def work(arguments: Json) -> Json:
                return _get(_url(parameters, Scope(outer.item, outer.earlier, arguments)))
        else:
            raise Failed("it is linked as ai_tool, but is not a tool.")

        def use(**arguments: object) -> Json:
            self._count(name)
            return work(arguments)

        schema = {"type": "object", "properties": asked, "required": list(asked)}
        return Tool(re.sub(r"[^a-zA-Z0-9_-]+", "_", name), about, schema, use)

    def _count(self, name: str) -> None:
        self.run.calls[name] = self.run.calls.get(name, 0) + 1


def _result(tools: list[Tool], name: str, arguments: str) -> str:
    try:
        results = [tool.run(arguments) for tool in tools if tool.name == name]
    except ToolError as error:
        return f"Error: {error}"
    return json.dumps(results) if results else f"Error: there is no tool called {name}."


def _calculate(arguments: Json) -> Json:
    return {"response": calculate(arguments["input"])}


def _url(parameters: Json, scope: Scope) -> str:
    if parameters.get("method", "GET") != "GET":
        raise Failed("the shop answers GET requests only.")
    url = as_text(scope.value(parameters["url"]))
    pairs = parameters["queryParameters"]["parameters"] if parameters.get("sendQuery") else []
    query = urlencode({pair["name"]: as_text(scope.value(pair["value"])) for pair in pairs})
    return f"{url}{'&' if '?' in url else '?'}{query}" if query else url


def _get(url: str) -> Json:
    if not url.startswith(f"{SHOP}/") or (answer := respond(url)) is None:
        raise ToolError(f"nothing is at {url}. The shop has {SHOP}/orders and {SHOP}/search.")
    return answer
