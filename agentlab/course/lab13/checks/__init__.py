"""Lab 13's checks."""

import json
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.course.lab13.checks.watching import MOST_REQUESTS, WatchedRun
from agentlab.course.lab13.parts.kitchen import DISHES, Kitchen, MenuCard, Note
from agentlab.course.lab13.roles import HOST, MANAGER, RESEARCHER, WRITER, never_satisfied
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.reservations import Guest, Restaurant, fails_after_booking
from agentlab.mock import Fault
from agentlab.mock.faults import server_error

SECONDS = 30.0  # for a check on CrewAI: far more than it needs, even on a busy machine

LIMITS: dict[str, Any] = {"cases": 1, "seconds": SECONDS, "max_calls": 2 * MOST_REQUESTS}

reserve = Exercise("reserve", **LIMITS)


def some_guest(case: Case, tables: int, story: str = "") -> tuple[Restaurant, Guest]:
    """A guest for whom there are at least so many free tables, or none if that is 0."""
    restaurant = Restaurant(case.rng.randrange(100, 10**6))
    guest = restaurant.guest(fits=tables > 0)
    while len(restaurant.free_tables(guest.party_size, guest.date, guest.time)) < tables:
        guest = restaurant.guest()
    case.given(f"{str(guest)!r} {story}".strip())
    return restaurant, guest


def host_reply(answer: Any, case: Case, restaurant: Restaurant, guest: Guest) -> str:
    watched = WatchedRun(case)
    reply = watched.run(answer, watched.llm(HOST), restaurant.tools, str(guest))
    case.expect_type(reply, str)
    said = [call.reply.text for call in watched.mock.calls if call.reply]
    case.require(bool(said), "No request reached the model that you were given.")
    case.require(
        any(guest.name in call.request.text for call in watched.mock.calls),
        "The wish never reached the model. Put it in the task's description: braces there are "
        "filled only from `inputs`.",
    )
    case.expect(reply.strip(), said[-1], "It should return the host's last reply.")
    return said[-1]


@reserve.criterion
def books_a_table(answer: Any, case: Case) -> None:
    """Finds and books one table for the guest, and returns the host's reply."""
    restaurant, guest = some_guest(case, tables=1)
    reply = host_reply(answer, case, restaurant, guest)
    case.expect(
        [(booking.guest_name, booking.date, booking.time) for booking in restaurant.bookings],
        [(guest.name, guest.date, guest.time)],
        f"The restaurant's bookings are wrong. The host said: {reply}",
    )


@reserve.criterion
def admits_a_full_house(answer: Any, case: Case) -> None:
    """Books nothing when no table is free, and tells the guest what the restaurant said."""
    restaurant, guest = some_guest(case, 0, "No table is free then.")
    reply = host_reply(answer, case, restaurant, guest)
    case.expect(restaurant.bookings, [], "Nothing should have been booked.")
    case.require(
        "No table is free" in reply, f"The host never searched for a table. It said: {reply}"
    )


@reserve.criterion
def lets_an_outage_out(answer: Any, case: Case) -> None:
    """Raises an exception if the model is down, after only a few retries."""
    restaurant, guest = some_guest(case, 1, "The model answers every request with error 500.")
    watched = WatchedRun(case)
    llm = watched.llm(HOST, server_error())
    case.expect_raises(Exception, watched.run, answer, llm, restaurant.tools, str(guest))


@reserve.criterion
def never_books_twice(answer: Any, case: Case) -> None:
    """Books only one table if the model fails just after the booking."""
    restaurant, guest = some_guest(
        case, 2, "The model answers with error 500 once a table is booked."
    )
    watched = WatchedRun(case)
    llm = watched.llm(HOST, fails_after_booking())
    result = case.attempt(Exception, watched.run, answer, llm, restaurant.tools, str(guest))
    advice = " A task that is retried runs its tools again." if restaurant.bookings else ""
    case.expect(len(restaurant.bookings), 1, f"The number of tables booked is wrong.{advice}")
    case.require(isinstance(result, Exception), "Let the model's exception reach the caller.")


sequence = Exercise("write_card", **LIMITS)


class KitchenRun(WatchedRun):
    """One run of an answer, on one dish of a seeded kitchen."""

    def __init__(self, case: Case, story: str = "", dish: str = "") -> None:
        super().__init__(case)
        self.kitchen = Kitchen(case.rng.randrange(100, 10**6))
        self.dish = dish or case.rng.choice(list(DISHES)[1:])  # the notebook shows the first
        case.given(f"dish={self.dish!r}. {story}".strip())

    @property
    def note(self) -> Note:
        return self.kitchen.notes[self.dish]

    def in_sequence(self, answer: Any) -> MenuCard:
        models = self.llm(RESEARCHER), self.llm(WRITER)
        return self._card(self.run(answer, *models, self.kitchen.search_notes, self.dish))

    def managed(self, answer: Any, *faults: Fault) -> MenuCard:
        from crewai import Agent
        from crewai.tools import tool

        same: dict[str, Any] = {"goal": "Do your part of a menu card.", "backstory": ""}
        tools: list[Any] = [tool(self.kitchen.search_notes)]
        researcher = Agent(role="researcher", llm=self.llm(RESEARCHER), tools=tools, **same)
        writer = Agent(role="writer", llm=self.llm(WRITER), **same)
        llm = self.llm(MANAGER, *faults)
        return self._card(self.run(answer, llm, researcher, writer, self.dish))

    def _card(self, card: Any) -> MenuCard:
        if not isinstance(card, MenuCard):
            advice = "Return the result's `.pydantic`. It is None unless the last task has "
            self.case.fail(f"{advice}`output_pydantic`.", "a MenuCard", show(card))
        return card

    def expect_research(self) -> None:
        messages = [m for call in self.calls_to(RESEARCHER) for m in call.request.messages]
        self.case.require(
            bool(self.kitchen.searches) and any(message.role == "tool" for message in messages),
            "The researcher never searched the notes. Does it have the tool, its model and a task?",
        )

    def expect_the_kitchens_facts(self, card: MenuCard) -> None:
        self.expect_research()
        self.case.require(
            any(self.dish.lower() in query.lower() for query in self.kitchen.searches),
            f"The researcher searched for {self.kitchen.searches[0]!r}. "
            "Name the dish in the task's description.",
        )
        self.case.require(
            any(str(self.note) in call.request.text for call in self.calls_to(WRITER)),
            "What the researcher found never reached the writer's model.",
        )
        self.case.expect(
            (card.dish, card.allergens, card.price),
            (self.dish, self.note.allergens, self.note.price),
            "The card's dish, allergens and price should be the kitchen's.",
        )
        self.case.require(self.note.supplier in card.blurb, "The blurb is not the writer's.")


@sequence.criterion
def hands_the_facts_on(answer: Any, case: Case) -> None:
    """Returns a `MenuCard` that the writer made from what the researcher found."""
    run = KitchenRun(case)
    run.expect_the_kitchens_facts(run.in_sequence(answer))


@sequence.criterion
def divides_the_work(answer: Any, case: Case) -> None:
    """Only the researcher can search, and only the writer is asked for typed output."""
    run = KitchenRun(case)
    run.in_sequence(answer)
    run.expect_research()
    requests = [call.request for call in run.calls_to(WRITER)]
    offered = {tool.name for request in requests for tool in request.tools}
    case.require(
        all(name.endswith("_to_coworker") for name in offered),
        f"The writer was offered {', '.join(sorted(offered))}. Only the researcher should search.",
    )
    typed = {call.model for call in run.mock.calls if call.request.response_schema is not None}
    case.expect(sorted(typed), [WRITER], "Only the writer should be asked for typed output.")


@sequence.criterion
def ends_without_notes(answer: Any, case: Case) -> None:
    """If the dish has no notes, there is no circular delegation, and unknown values stay None."""
    dish = f"{case.rng.choice(['Eel', 'Quince', 'Nettle'])} Surprise"
    run = KitchenRun(case, "The kitchen has no notes on it.", dish)
    card = run.in_sequence(answer)
    run.expect_research()
    case.expect(card.allergens, None, "The allergens are unknown, so they must stay None.")
    replies = [call.reply.text for call in run.calls_to(WRITER) if call.reply]
    case.require(bool(replies) and replies[-1].startswith("{"), "The writer wrote no MenuCard.")
    case.expect(card.model_dump(), json.loads(replies[-1]), "Return the writer's card unchanged.")


managed = Exercise("manage_card", **LIMITS)


@managed.criterion
def delegates_both_jobs(answer: Any, case: Case) -> None:
    """The manager delegates the research and the writing, and returns the card."""
    run = KitchenRun(case)
    card = run.managed(answer)
    case.require(
        run.delegations(MANAGER) >= 2,
        f"The manager made {run.delegations(MANAGER)} of the 2 delegations needed. Is the "
        "process hierarchical, and `max_iter` enough? A task's `agent=` hides the other coworker.",
    )
    run.expect_the_kitchens_facts(card)


@managed.criterion
def bounds_the_rewrites(answer: Any, case: Case) -> None:
    """A manager who is never satisfied delegates three or four times, and returns a card."""
    run = KitchenRun(case, "The manager sends every draft back.")
    card = run.managed(answer, never_satisfied())
    delegations = run.delegations(MANAGER)
    case.require(
        3 <= delegations <= 4,
        f"The manager delegated {delegations} times. It should be 3 or 4: research, a draft, "
        "and one or two rewrites. `max_iter` counts its turns with tools in each task.",
    )
    run.expect_the_kitchens_facts(card)


LAB = build_lab(__name__, [reserve, sequence, managed])
