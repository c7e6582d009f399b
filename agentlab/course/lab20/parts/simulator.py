"""One practice call: it combines the learner's functions for matching, steering and history."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass

from agentlab.core import AgentlabError, Model, ModelError
from agentlab.course.lab20.parts.playbook import (
    AGREE,
    CLOSE,
    COACHING,
    HANG_UP,
    PAUSE,
    PRICE,
    READING,
    TRUST_NEEDED,
    Customer,
    Exchange,
    Guideline,
    Reading,
    prompt,
)
from agentlab.memory import tokens_in

LONGEST_LINE = 600
PAUSED = (
    "Let's pause the role play. Nothing is lost. Take your time, and go on only if you want to."
)

Match = Callable[[Model, list[Guideline], str], list[Guideline]]
Steer = Callable[[Reading, list[Guideline], int], tuple[list[Guideline], int]]
Fit = Callable[[list[Exchange], int], list[Exchange]]


def read(model: Model, line: str) -> Reading:
    reply = model.ask(line, system=READING).lower()
    feelings = set(re.findall(r"calm|hostile|distressed", reply))
    topics = set(re.findall(r"\b(on|off)[- ]topic", reply))
    if len(feelings) != 1 or len(topics) != 1:
        raise ModelError(f"The reader's reply is unclear: {reply[:80]!r}. Send the line again.")
    return Reading(feelings.pop(), topics.pop() == "on")


@dataclass(frozen=True)
class Turn:
    line: str
    reply: str
    followed: list[Guideline]
    tip: str = ""
    prompt_tokens: int = 0


class SalesCall:
    """`models` gives a model by name, as `lab.model` does. `cap` limits the customer's prompt."""

    def __init__(
        self,
        models: Callable[[str], Model],
        customer: Customer,
        match: Match,
        steer: Steer,
        fit: Fit,
        cap: int = 400,
    ) -> None:
        self.customer, self.cap = customer, cap
        self._match, self._steer, self._fit = match, steer, fit
        self._reader, self._matcher = (
            models("mock-trainee-reader"),
            models("mock-guideline-matcher"),
        )
        self._actor, self._coach = models("mock-sales-customer"), models("mock-sales-coach")
        self.turns: list[Turn] = []
        self._history: list[Exchange] = []
        self.trust = self.strikes = 0
        self.outcome = ""  # "sold" or "hung up", once the call is over

    @property
    def trust_needed(self) -> int:
        return TRUST_NEEDED[self.customer.difficulty]

    def say(self, line: str, show: Callable[[str], None] = lambda so_far: None) -> Turn:
        """Play one turn. If anything fails, the call stays as it was.

        `show` gets the customer's reply so far, each time that the model sends more of it.
        """
        line = " ".join(line.split())
        if self.outcome:
            raise AgentlabError(f"This call is over ({self.outcome}). Start a new one.")
        if not 0 < len(line) <= LONGEST_LINE:
            raise AgentlabError(f"A line has 1 to {LONGEST_LINE} characters, not {len(line):,}.")
        matched = self._match(self._matcher, self.customer.guidelines, line)
        followed, strikes = self._steer(read(self._reader, line), matched, self.strikes)
        if PAUSE in followed:  # fixed words: a model must not improvise with an upset person
            self.turns.append(Turn(line, PAUSED, [PAUSE]))
            return self.turns[-1]
        change = self._trust_change(followed)
        if CLOSE in followed and self.trust + change >= self.trust_needed:
            followed = [AGREE]
        reply, size = self._reply(line, followed, show)
        report = f"Seller: {line}\nCustomer: {reply}\nChange in trust: {change:+}"
        tip = "Sold. Now stop selling." if AGREE in followed else self._coach.ask(report, COACHING)

        self.trust, self.strikes = self.trust + change, strikes
        self.outcome = "sold" if AGREE in followed else "hung up" if HANG_UP in followed else ""
        self._history.append(Exchange(line, reply, pinned=PRICE in matched))
        self.turns.append(Turn(line, reply, followed, tip, size))
        return self.turns[-1]

    def _trust_change(self, followed: list[Guideline]) -> int:
        """A good move earns trust once. A bad one costs it every time."""
        used = {guideline for turn in self.turns for guideline in turn.followed}
        return sum(g.trust for g in followed if g.trust < 0 or g not in used)

    def _reply(
        self, line: str, followed: list[Guideline], show: Callable[[str], None]
    ) -> tuple[str, int]:
        brief = self.customer.brief([guideline.action for guideline in followed])
        room = self.cap - tokens_in(prompt(brief, [], line))
        if room < 0:
            raise AgentlabError(
                f"The prompt is over the cap of {self.cap} tokens. Write less, or raise the cap."
            )
        messages = prompt(brief, self._fit(list(self._history), room), line)
        stream = self._actor.stream(messages)
        for so_far in itertools.accumulate(stream):
            show(so_far)
        return stream.reply.text, tokens_in(messages)
