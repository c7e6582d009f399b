"""The reservation scenario, with no framework: the host works from its request alone."""

import pytest

from agentlab.core import tool, tool_result, user
from agentlab.course.shared.reservations import ROLES, Restaurant
from agentlab.mock import Mock


def converse(functions, wish):
    tools = {function.__name__: tool(function) for function in functions}
    model, messages = Mock(ROLES).model("mock-host"), [user(wish)]
    while (reply := model.chat(messages, tools=list(tools.values()))).message.tool_calls:
        (call,) = reply.message.tool_calls
        messages += [reply.message, tool_result(call, tools[call.name].run(call.arguments))]
    return reply.text


@pytest.mark.parametrize("seed", range(12))
def test_a_guest_gets_a_table_that_fits(seed):
    restaurant = Restaurant(seed)
    guest = restaurant.guest()
    free = restaurant.free_tables(guest.party_size, guest.date, guest.time)
    reply = converse(restaurant.tools, str(guest))
    (booking,) = restaurant.bookings
    assert (booking.guest_name, booking.date, booking.time) == (guest.name, guest.date, guest.time)
    assert booking.table_number == free[0]
    assert booking.reference in reply
    assert [run.name for run in restaurant.log] == ["find_table", "book_table"]


def test_a_full_restaurant_books_nothing():
    restaurant = Restaurant()
    assert "Other times" in converse(restaurant.tools, str(restaurant.guest(fits=False)))
    assert restaurant.bookings == []


def test_the_host_cannot_book_without_the_tool_or_the_facts():
    restaurant = Restaurant()
    assert "nothing is booked" in converse(restaurant.tools[:1], str(restaurant.guest()))
    assert "date" in converse(restaurant.tools, "A table for 2 people at 19:00, please.")
    assert restaurant.bookings == []
