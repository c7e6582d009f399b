"""What lab 27's prose says about its models and its batch service."""

import pytest

from agentlab.core import ModelError
from agentlab.course.lab27.parts.batch_service import HOUR, batch_service
from agentlab.course.lab27.parts.print_shop import ORDERS, ROLES, quoters, read_total
from agentlab.mock import Mock


def test_the_large_model_is_always_right_and_the_small_one_fails_six_short_orders_silently():
    small, large = quoters(Mock(ROLES))
    assert [read_total(large(text)) for text, _ in ORDERS] == [truth for _, truth in ORDERS]
    short = [(read_total(small(text)), truth) for text, truth in ORDERS if len(text.split()) < 12]
    assert len(short) == 70
    assert sum(total not in (None, truth) for total, truth in short) == 6


def test_a_quote_comes_from_the_price_list_that_is_sent():
    model = Mock(ROLES).model("mock-large-quoter")
    assert read_total(model.ask("3 mugs", system="mugs: $4.00 each")) == 12
    with pytest.raises(ModelError, match="price list"):
        model.ask("200 flyers")


def test_a_batch_of_one_takes_a_day_and_costs_half():
    now, later = Mock(ROLES), Mock(ROLES)
    quote, service = quoters(now)[1]("200 flyers"), batch_service(later)
    assert service.collect(service.submit({"a": "200 flyers"})) == [("a", quote)]
    assert later.meter.total.dollars == pytest.approx(now.meter.total.dollars / 2)
    assert later.clock.now() == 24 * HOUR
