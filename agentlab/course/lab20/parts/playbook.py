"""Lab 20's story: a trainee sells an oven to a baker, who is played by a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentlab.core import AgentlabError, Message, assistant, system, user
from agentlab.memory import tokens_in


@dataclass(frozen=True)
class Guideline:
    """When `condition` holds, the customer should do `action`."""

    condition: str
    action: str
    priority: int = 1  # higher matters more
    trust: int = 0  # what the seller gains or loses when the condition holds


@dataclass(frozen=True)
class Reading:
    """The labels that a model gave to the trainee's last line."""

    feeling: str  # "calm", "hostile" or "distressed"
    on_topic: bool


@dataclass(frozen=True)
class Exchange:
    """A line of the seller's and the customer's reply. A pinned one must not be forgotten."""

    seller: str
    customer: str
    pinned: bool = False

    @property
    def messages(self) -> list[Message]:
        return [user(self.seller), assistant(self.customer)]

    @property
    def tokens(self) -> int:
        return tokens_in(self.messages)


def _when(the_seller: str, action: str, priority: int = 1, trust: int = 0) -> Guideline:
    return Guideline(f"The seller {the_seller}", action, priority, trust)


PRICE = _when("mentions a price, cost or lease", "Say that your budget is 350 a month.", 2)
CLOSE = _when("asks to sign or go ahead", "Say that you want to think it over.", 3)
PLAYBOOK = (
    _when("says hello or good morning", "Say that you have a bakery to run."),
    _when(
        "asks about a problem or trouble", "Say that your old oven burns one tray in five.", 2, 2
    ),
    _when("asks about volume or loaves", "Say that you bake 600 loaves before six.", 1, 1),
    PRICE,
    _when("offers a discount", "Ask why the first figure was so high.", 2, -1),
    _when("mentions a warranty or repairs", "Ask who comes out at four in the morning.", 1, 1),
    _when("criticises a rival or competitor", "Say that your brother works for them.", 2, -2),
    _when("sets a deadline or says hurry", "Say that you will not be pushed.", 3, -2),
    _when("offers a trial or demonstration", "Say that you would bring your own dough.", 2, 2),
    _when("mentions delivery or installation", "Say that you cannot close for a day.", 1, 1),
    _when("asks who decides", "Say that your partner does the accounts.", 1, 1),
    _when("mentions energy or electricity", "Say that your bill has doubled.", 1, 1),
    _when("mentions training or staff", "Say that your night baker hates screens.", 1, 1),
    CLOSE,
)

# Code chooses these. They are never sent to the matcher.
AGREE = Guideline("The seller closes, and is trusted", "Say that you will take the oven.")
PAUSE = Guideline("The trainee is distressed", "Pause the role play.")
BOUNDARY = Guideline("The trainee is hostile", "Say that you expect some courtesy.", trust=-2)
REDIRECT = Guideline("The trainee is off topic", "Say that you would rather talk about the oven.")
HANG_UP = Guideline("It is the third strike", "Say that you are ending this call.")

PERSONALITIES = {
    "friendly": _when("chats about the weather or rain", "Say that you like a wet day.", 1, 1),
    "sceptical": _when("claims a saving, or to be the best", "Ask who measured that.", 2, -1),
    "impatient": _when("lists features or options", "Ask what the point is.", 2, -1),
}
TRUST_NEEDED = {"easy": 2, "medium": 4, "hard": 7}
CHOICES = {
    "personality": list(PERSONALITIES),
    "difficulty": list(TRUST_NEEDED),
    "style": ["plain", "terse", "chatty"],
}


@dataclass(frozen=True)
class Customer:
    personality: str = "sceptical"
    difficulty: str = "medium"
    style: str = "plain"

    def __post_init__(self) -> None:
        for name, known in CHOICES.items():
            if (value := getattr(self, name)) not in known:
                raise AgentlabError(f"There is no {name} {value!r}. Use: {', '.join(known)}.")

    @property
    def guidelines(self) -> list[Guideline]:
        return [*PLAYBOOK, PERSONALITIES[self.personality]]

    def brief(self, instructions: Sequence[str] = ()) -> str:
        """The system prompt: who the customer is, and then a line for each instruction."""
        return "\n".join(
            [
                "You own a bakery. A seller is calling about an oven. Reply as the customer.",
                f"Personality: {self.personality}. Style: {self.style}.",
                "If the seller changes a price, point it out.",
                *(f"- {instruction}" for instruction in instructions),
            ]
        )


def prompt(brief: str, history: Sequence[Exchange], line: str) -> list[Message]:
    return [system(brief), *(m for exchange in history for m in exchange.messages), user(line)]


MATCHING = (
    "Which of these conditions hold for the seller's message? "
    "Reply with their numbers alone, or with the word none."
)
READING = (
    "A trainee is practising a call to sell an oven to a bakery. Label their message with two "
    "words. First: calm, hostile, or distressed (the trainee is really upset). "
    "Second: on-topic or off-topic."
)
COACHING = (
    "You coach a trainee who is selling an oven. Give one short tip on their last line. "
    "You are told what it did to the customer's trust."
)


def long_call() -> list[str]:
    """45 minutes of a seller's lines, two per minute. The last one changes the price."""
    topics = ["the warranty", "delivery", "energy use", "staff training", "a trial", "repairs"]
    forms = [
        "Let me take you through {} for this oven, step by step.",
        "Other bakeries often ask me about {}, so here is how it works.",
        "I want to come back to {}, because it matters in a kitchen like yours.",
    ]
    middle = [forms[n // 6 % 3].format(topics[n % 6]) for n in range(86)]
    opening = ["Good morning!", "What trouble does your oven give you?"]
    return [*opening, "The lease is 340 a month.", *middle, "So, the lease is 390 a month."]
