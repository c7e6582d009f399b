"""Choose a tool by the words that it shares with the task."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from agentlab.core import ToolSpec
from agentlab.mock.skills.mentions import arithmetic_in
from agentlab.mock.text import keywords, words

# A description outweighs a name, which outweighs the parameters.
DESCRIPTION, NAME, PARAMETERS = 2.0, 1.0, 0.4
EMPTY_WORDS = keywords(
    "get give given return use using tool function call need want like one two no not only when "
    "specific specified based current name answer question final task result information make "
    "provide expected criteria actual complete content must summary"
)
SAME_MEANING = [
    keywords(group)
    for group in (
        "book reserve reservation",
        "weather forecast rain sunny",
        "calculate calculator compute arithmetic math maths",
        "search find look lookup retrieve fetch research",
        "available availability free vacant",
        "email mail",
        "delete remove erase",
        "price cost",
        "add plus sum",
        "multiply multiplied product",
        "subtract minus",
        "divide divided",
        "renew extend",
        "people person guest party",
    )
]
ONE_WORD = {word: min(group) for group in SAME_MEANING for word in group}
SEARCHING = {ONE_WORD["search"]}
# A tool whose name starts with one of these changes something, and is called only when asked.
ACTIONS = {
    ONE_WORD.get(verb, verb)
    for verb in keywords(
        "book cancel delete renew waive send create update change move buy refund transfer save "
        "close approve"
    )
}
# So does one whose description opens with any verb but these, as in "Mark a loan as returned".
OPENING_VERB = re.compile(r"(?m)^(\w+) (?:an?|the|one|some|all) ")
READING = keywords(
    "get return find search check list fetch retrieve read show give tell say count calculate "
    "compute convert suggest recommend evaluate ask describe provide report query "
    "add multiply subtract divide raise"
)
ASKS_ABOUT = re.compile(r"(?i)\W*(?:was|were|has|have|did|when|why|who|how|should)\b")
SIGNS = {"+": "add", "-": "subtract", "/": "divide"}  # any other sign multiplies
SIGN = re.compile(r"(?<=[\d)])(?: ?[+*×] ?| (?:[-/]|times) |/(?!\d{1,2}/|\d{4}\b))(?=[\d(])")


def choose_tool(task: str, tools: Sequence[ToolSpec]) -> ToolSpec | None:
    """The tool that fits best, or None if no name or description shares a word with the task."""
    return best_for(topics(task), tools)


def fitting_tool(task: str, tools: Sequence[ToolSpec]) -> ToolSpec | None:
    """`choose_tool`, among the tools that the task says enough about to justify a call."""
    wanted = topics(task)

    def is_justified(tool: ToolSpec) -> bool:
        if verbs := action_of(tool):
            # "Was it renewed?" and "I renewed it" do not ask for a renewal.
            said = (word for word in words(spelled_out(task)) if not word.endswith("ed"))
            asked = {ONE_WORD.get(word, word) for word in keywords(" ".join(said))}
            return bool(asked & verbs) and not ASKS_ABOUT.match(task)
        # "The population of the city" is not about the weather in a city.
        weak = topics(" ".join(parameters_of(tool))) - topics(tool.name)
        if not {"query", "q", "question", "topic"} & set(words(" ".join(parameters_of(tool)))):
            weak |= SEARCHING if topics(tool.name) != SEARCHING else set()
        return bool(wanted & vocabulary(tool) - weak)

    return best_for(wanted, [tool for tool in tools if is_justified(tool)])


def action_of(tool: ToolSpec) -> set[str]:
    """The verbs that ask for a tool that changes something. Empty for one that only reads."""
    named = " ".join(words(tool.name)[:1])
    opening = OPENING_VERB.search(tool.description[:300])
    described = (
        keywords(opening[1]) - READING if opening and not keywords(named) & READING else set()
    )
    if is_handoff(tool) or not (topics(named) & ACTIONS or described or named == "return"):
        return set()
    return {ONE_WORD.get(verb, verb) for verb in keywords(named) | described}


def is_handoff(tool: ToolSpec) -> bool:
    return tool.name.startswith("transfer_to_") and not tool.parameters.get("required")


def spelled_out(text: str) -> str:
    """ "6 multiply 7" for "6 * 7"."""
    return SIGN.sub(lambda sign: f" {SIGNS.get(sign[0].strip(), 'multiply')} ", text)


def parameters_of(tool: ToolSpec) -> dict[str, dict[str, Any]]:
    fields = tool.parameters.get("properties")
    fields = fields if isinstance(fields, dict) else {}
    return {name: field if isinstance(field, dict) else {} for name, field in fields.items()}


def best_for(wanted: set[str], tools: Sequence[ToolSpec]) -> ToolSpec | None:
    weights = [_weights(tool) for tool in tools]
    sharers = Counter(word for weight in weights for word in weight)
    scores = [
        (sum(weight[word] / sharers[word] for word in sorted(wanted & weight.keys())), -number)
        for number, weight in enumerate(weights)
        if any(weight.get(word, 0) >= NAME for word in wanted)
    ]
    return tools[-max(scores)[1]] if scores else None


def topics(text: str) -> set[str]:
    found = keywords(spelled_out(text)) | keywords("calculate" if arithmetic_in(text) else "")
    return {ONE_WORD.get(word, word) for word in found - EMPTY_WORDS if not word.isdigit()}


def vocabulary(tool: ToolSpec) -> set[str]:
    return topics(f"{tool.name} {tool.description}")


def _weights(tool: ToolSpec) -> dict[str, float]:
    fields = parameters_of(tool).items()
    parameters = " ".join(f"{name} {field.get('description', '')}" for name, field in fields)
    weights: dict[str, float] = {}
    parts = ((tool.description, DESCRIPTION), (tool.name, NAME), (parameters, PARAMETERS))
    for text, weight in parts:
        for word in topics(text):
            weights[word] = weights.get(word, 0) + weight
    return weights
