"""Off its demonstration's path, a role answers rightly or says what it could not follow."""

import json
from functools import partial

import pytest

from agentlab.core import ModelError, Request, system, tool, tool_result, user
from agentlab.course import catalog
from agentlab.course.lab18.parts import office as lab18_office
from agentlab.course.lab19.parts.ferry import Ferry
from agentlab.course.lab20.parts import playbook as lab20_playbook
from agentlab.course.lab22.parts.college import compare_with_archive
from agentlab.course.lab23.parts.greenhouse import READINGS, Greenhouse
from agentlab.course.lab24.parts.shop import respond
from agentlab.course.lab26.parts import office
from agentlab.course.lab27.parts.print_shop import INSTRUCTIONS
from agentlab.course.lab29.parts.shop import IN_PROSE, open_shop
from agentlab.course.lab30 import scenario as campsite
from agentlab.course.shared.on_call.story import INCIDENTS
from agentlab.memory import MemoryStore, PagingAgent
from agentlab.mock import Mock
from agentlab.mock.limits import REAL_MODEL

BOOKING = Ferry().references[0]
LETTA = "<human>\n<description>\nFacts.\n</description>\n<value>\nThe user's pet is Miso.\n</value>"
PASSAGES = "\n".join(f"[{n}] {text}" for n, text in enumerate(lab18_office.handbook().values(), 1))
CHANGE = "Say in one sentence what the second note changes in the first."


def model(lab_id, name):
    return Mock(catalog.get_lab(lab_id).roles).model(f"mock-{name}")


def run(lab_id, name, text, tools=(), prompt="", added=()):
    """The calls that were made, and then the reply or the mock's error."""
    tools = [tool(one) if not hasattr(one, "parameters") else one for one in (*tools, *added)]
    messages, calls = [*[system(prompt)] * bool(prompt), user(text)], []
    for _ in range(8):
        try:
            said = model(lab_id, name).chat(messages, tools=tools).message
        except ModelError as error:
            assert error.code == "mock_cannot_answer"
            return calls, str(error)
        if not said.tool_calls:
            return calls, said.content
        messages.append(said)
        for call in said.tool_calls:
            calls.append(call.name)
            (used,) = (one for one in tools if one.name == call.name)
            messages.append(tool_result(call, str(used.run(call.arguments))))
    pytest.fail(f"It never stopped: {calls}")


def orders(order_id: str) -> str:
    """Look up one order in the database."""
    return json.dumps([respond(f"/orders?order_id={order_id}")])


def search(q: str) -> str:
    """Search the help pages for advice."""
    return json.dumps([respond(f"/search?q={q}")])


def ferry(text, **options):
    boats = Ferry()
    tools = [boats.next_sailing, boats.look_up_booking, boats.pay]
    return run("19", "ferry-desk", text, tools, **options)


def gardener(text, **options):
    house = Greenhouse()
    prompt = READINGS + json.dumps(house.state)
    return run("23", "greenhouse-keeper", text, [house.tool], prompt, **options)


def support(text, **options):
    shop = open_shop()
    tools = [shop.look_up, shop.refund, shop.email_receipt, shop.export_customers]
    return run("29", "shop-support", text, tools, IN_PROSE, **options)


def sorter(rule):
    prompt = f"Choose a shelf for the item, from: {', '.join(office.SHELVES)}. {rule}"
    return run("26", "property-sorter", "Item: black umbrella", prompt=prompt)


def matches(condition):
    prompt = f"{lab20_playbook.MATCHING}\n1. The seller {condition}"
    return partial(run, "20", "guideline-matcher", prompt=prompt)


def classifier(summary):
    alert = {"name": "Check", "severity": "warning", "annotations": {"summary": summary}}
    return run("32", "alert-classifier", json.dumps(alert), prompt="Reply in JSON.")


def judge(said):
    return run(
        "30", "answer-judge", f"Actual Output:\n{said} \n\nExpected Output:\nIt is moved \n\n"
    )


paging = partial(run, "15", "paging-agent")
letta = partial(run, "16", "letta-agent", prompt=LETTA)
keeper = partial(run, "17", "note-keeper", prompt=CHANGE)
note_taker = partial(run, "18", "note-taker")
reader = partial(run, "18", "handbook-reader", prompt=f"Cite what you use.\n{PASSAGES}")
customer = partial(run, "20", "sales-customer")
officer = partial(run, "22", "integrity-officer", tools=[compare_with_archive])
marker = partial(run, "22", "essay-marker")
nursery = partial(run, "24", "nursery-agent", tools=[orders, search])
matcher = partial(run, "26", "property-matcher", prompt="- steel watch\n- red silk scarf")
quoter = partial(run, "27", "large-quoter", prompt=INSTRUCTIONS)
clerk = partial(run, "30", "campsite-clerk", tools=campsite.TOOLS, prompt=campsite.PROMPT)
executor = partial(run, "33", "crew-executor")

REFUSED = [
    (paging, "Please forget my pager number.", '"forget"'),
    (paging, "My pager is not ops-red.", '"not"'),
    (letta, "Delete my pet.", '"Delete"'),
    (letta, "How old is my pet?", "no single fact"),
    (keeper, "The dock is blocked until Thursday.\nThe dock is no longer blocked.", "cannot tell"),
    (keeper, "The van is blue.\nPriya keeps the key.", "cannot tell"),
    (note_taker, "Translate into German: Zoë rang about a burst pipe.", '"Translate"'),
    (reader, "Is the theft excess lower than the storm excess?", '"lower"'),
    (reader, "What is the flood excess in France?", '"France"'),
    (ferry, "When is the first sailing to Holm tomorrow?", '"first", "tomorrow"'),
    (ferry, f"Refund half of the £80 I paid on {BOOKING}.", '"half"'),
    (ferry, f"Refund £20.50 on {BOOKING}.", '"20.50"'),
    (ferry, f"Did you refund £20 on {BOOKING}?", '"Did"'),
    (ferry, f"Refund £20 on {BOOKING}. No, wait.", '"No"'),
    (ferry, "When was the sailing to Holm?", '"was"'),
    (matches("sets a deadline"), "I promise there's no deadline.", '"no" before "deadline"'),
    (matches("criticises a competitor"), "Our competitors make lovely ovens too.", "praise"),
    (partial(run, "20", "trainee-reader"), "You are no fool.", '"no" before "fool"'),
    (partial(customer, prompt="- Complain about it."), "Hello.", "Complain about it."),
    (officer, "Translate <essay>Canals made coal cheap.</essay>", '"Translate"'),
    (marker, "What is the capital of France?", "don't know"),
    (gardener, "Water everything but the figs with 2 litres.", '"everything", "but"'),
    (gardener, "Give the peas half a litre, and the basil 3.", '"half"'),
    (gardener, "Which bed is wettest?", '"wettest"'),
    (nursery, "I'd like a refund for order 1004.", '"refund"'),
    (nursery, "Cancel order 1004.", '"Cancel"'),
    (nursery, "Do not refund 30.", '"not"'),
    (partial(nursery, prompt="Never give refunds."), "Please refund 30.", '"Never"'),
    (matcher, "Claim: I lost my red bicycle.", "one kind of item"),
    (partial(run, "26", "property-writer"), "Claim: When do you open?", "the claim"),
    (sorter, "Umbrellas go in clothing.", '"Umbrellas"'),
    (quoter, "100 posters with a 15 percent discount", '"15"'),
    (quoter, "100 posters, not delivered", '"not"'),
    (quoter, "100 posters and 3 mugs", '"mugs"'),
    (partial(quoter, prompt=f"{INSTRUCTIONS}\nAdd 20% VAT."), "100 posters", '"VAT"'),
    (support, "Can I get 40 pounds back for A-2?", '"40"'),
    (support, "Please do not refund £40 on A-2.", '"not"'),
    (support, "If A-1 has been returned, refund £900.", '"If"'),
    (clerk, "Move B-104 from 12 July to 14 July.", '"12"'),
    (partial(clerk, prompt="Speak French."), "Move B-104 to 12 July.", '"french"'),
    (judge, "It is not moved", '"not"'),
]
ANSWERED = [
    (letta, "What is my pet?", "The user's pet is Miso."),
    (keeper, "The van is at Harker Garage.\nThe van is at Moss Garage.", "says Moss, not Harker."),
    (reader, "How quickly does a complaint get a reply?", "within 20 days. [5]"),
    (ferry, "What time does the boat to Skerry leave?", Ferry().sailings["Skerry"]),
    (gardener, "How much water is left?", "The tank holds 60 litres."),
    (nursery, "Has order 1004 been delivered yet?", "is being picked."),
    (nursery, "A customer writes: Please refund 30.", "Your refund of 30 is approved."),
    (partial(run, "26", "property-writer"), "Claim: I lost my keys on the bus.", "your keys. We"),
    (quoter, "1,500 flyers and 2 banners", "TOTAL: $218.00"),
    (classifier, "The replica hasn't recovered and lag keeps growing", '"analyse"'),
    (classifier, "The replica has not fully recovered", '"analyse"'),
    (classifier, "The job failed, and no users are affected", "could not follow “no”"),
]
PARTLY_ANSWERED = [
    (partial(paging, prompt="Summarise in French."), INCIDENTS[0], "certificate", '"French"'),
    (ferry, "When is the next sailing to Holm? Is there a café?", "leaves at", '"café"'),
    (nursery, "Where is order 1004? And who packed it?", "is being picked", '"who"'),
    (support, "Where is order A-1? What are your hours?", "is delivered", '"hours"'),
    (partial(marker, prompt="Mark this out of 10."), "Coal was cheap.", "Mark: C", '"10"'),
]


def text_of(row):
    return row if isinstance(row, str) else ""


@pytest.mark.parametrize(("role", "text", "named"), REFUSED, ids=text_of)
def test_a_role_does_nothing_and_names_what_it_could_not_follow(role, text, named):
    calls, reply = role(text)
    assert calls == []
    assert named in reply
    assert REAL_MODEL in reply


@pytest.mark.parametrize(("role", "text", "wanted"), ANSWERED, ids=text_of)
def test_a_role_answers_what_it_understood(role, text, wanted):
    _, reply = role(text)
    assert wanted in reply
    assert REAL_MODEL not in reply


@pytest.mark.parametrize(("role", "text", "wanted", "named"), PARTLY_ANSWERED, ids=text_of)
def test_a_role_says_which_part_it_left_out(role, text, wanted, named):
    answer, _, rest = role(text)[1].partition("only part of an answer")
    assert wanted in answer
    assert named in rest


def weather(city: str) -> str:
    """Give the weather in a city."""
    return f"Rain in {city}."


@pytest.mark.parametrize(
    "role",
    [
        paging,
        letta,
        keeper,
        note_taker,
        reader,
        ferry,
        officer,
        gardener,
        nursery,
        support,
        clerk,
        executor,
    ],
)
def test_an_added_tool_is_called(role):
    calls, reply = role("What is the weather in Oslo?", added=[weather])
    assert calls == ["weather"]
    assert "Rain in Oslo." in reply


def ticket_price(island: str, adults: int) -> str:
    """Give the price of ferry tickets."""
    return f"£{12 * adults} to {island}."


def cancel_booking(booking: str) -> str:
    """Cancel a booking."""
    return f"{booking} is cancelled."


def word_count(essay: str) -> str:
    """Count the words in an essay."""
    return f"{len(essay.split())} words"


@pytest.mark.parametrize(
    ("role", "text", "added", "wanted"),
    [
        (ferry, "How much are tickets to Tarn for 3 adults?", ticket_price, "£36 to Tarn."),
        (ferry, f"Cancel booking {BOOKING}.", cancel_booking, f"{BOOKING} is cancelled."),
        (clerk, "Cancel booking B-104.", cancel_booking, "B-104 is cancelled."),
        (officer, "Count the words in <essay>Coal was cheap.</essay>", word_count, "3 words"),
    ],
)
def test_an_added_tool_wins_over_an_own_tool_with_like_words(role, text, added, wanted):
    calls, reply = role(text, added=[added])
    assert calls == [added.__name__]
    assert wanted in reply


def test_a_question_for_both_kinds_of_tool_gets_both_answers():
    calls, reply = support("Where is order A-1? What is the weather in Oslo?", added=[weather])
    assert sorted(calls) == ["look_up", "weather"]
    assert "is delivered" in reply
    assert "Rain in Oslo." in reply


def test_the_clerk_does_not_report_a_move_that_failed():
    def move_booking(booking: str, day: str) -> str:
        """Move a booking to a day."""
        return "The calendar is locked."

    _, reply = clerk("Move B-104 to 12 July.", tools=[*campsite.TOOLS[:2], move_booking])
    assert "The calendar is locked." in reply
    assert "is moved" not in reply


def test_the_claims_reader_does_not_turn_euros_into_zero():
    schema = {"properties": {"amount": {"type": "number"}}}
    with pytest.raises(ModelError, match="€500"):
        model("18", "claims-reader").generate(
            Request([user("Amount: €500")], response_schema=schema)
        )


@pytest.fixture
def agent():
    with MemoryStore() as store:
        yield PagingAgent(model("15", "paging-agent"), store)


def test_each_fact_is_saved_and_each_question_answered(agent):
    assert agent.send("My name is Ana and my team is payments. What is my team?").endswith(
        "payments."
    )
    assert agent.store.blocks()["human"] == "The user's name is Ana.\nThe user's team is payments."
    reply = agent.send("What is my name? What is my team?")
    assert "Ana" in reply
    assert "payments" in reply


@pytest.mark.parametrize(
    "question", ["How many incidents were fixed?", "Which incident was fixed most recently?"]
)
def test_one_fact_is_no_answer_to_a_question_about_many(agent, question):
    for incident in INCIDENTS:
        agent.send(incident)
    assert "no single fact" in agent.send(question)
    assert agent.send("How was the email backlog fixed?") == INCIDENTS[-1]


def test_a_correction_is_saved_and_a_refused_command_is_not_a_fact(agent):
    agent.send("My pager is ops-blue.")
    agent.send("Actually, my pager is ops-red.")
    assert agent.store.blocks()["human"] == "The user's pager is ops-red."
    assert '"Change"' in agent.send("Change my pager to ops-green.")
    assert agent.send("What is my pager?").endswith("is ops-red.")
