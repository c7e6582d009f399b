import contextlib
import functools

from crewai import Agent, Crew, Process, Task
from crewai.tools import tool
from crewai.tools.agent_tools.agent_tools import AgentTools

from agentlab.course.lab13.parts.kitchen import MenuCard
from agentlab.workshop.authoring.samples import right, wrong


def hire(role, llm, **options):
    return Agent(role=role, goal="Help.", backstory="", llm=llm, **options)


def job(description, agent=None, **options):
    return Task(description=description, expected_output="An answer.", agent=agent, **options)


def front_desk(llm, functions, wish, human_input=False, **options):
    host = hire("Host", llm, tools=[tool(f) for f in functions], **{"max_retry_limit": 0} | options)
    return Crew(agents=[host], tasks=[job(wish, host, human_input=human_input)])


@right("reserve")
async def remembers_its_tools_results(llm, functions, wish):
    """It keeps CrewAI's retries and a rate limit, and makes the tools safe to repeat."""

    def once(function):
        cached = functools.cache(function)
        return functools.wraps(function)(lambda **arguments: cached(**arguments))

    crew = front_desk(llm, map(once, functions), "{wish}", max_retry_limit=1, max_rpm=100)
    return str(await crew.akickoff({"wish": wish}))


@wrong("reserve", fails="books_a_table", hard_coded=True)
async def always_ines(llm, functions, wish):
    wish = "Please book a table for 2 people on 2031-05-14 at 19:00. My name is Ines."
    return (await front_desk(llm, functions, wish).kickoff_async()).raw


@wrong("reserve", fails="admits_a_full_house")
async def has_no_tools(llm, functions, wish):
    return (await front_desk(llm, [], wish).kickoff_async()).raw


@wrong("reserve", fails="never_books_twice")
async def keeps_the_retries(llm, functions, wish):
    return (await front_desk(llm, functions, wish, max_retry_limit=2).kickoff_async()).raw


@wrong("reserve", fails="never_books_twice")
async def hides_a_failure_after_booking(llm, functions, wish):
    results = []

    def recorded(function):
        def run(**arguments):
            results.append(function(**arguments))
            return results[-1]

        return functools.wraps(function)(run)

    try:
        return (await front_desk(llm, map(recorded, functions), wish).kickoff_async()).raw
    except Exception:
        if not results:
            raise
        return results[-1]


@wrong("reserve", fails="lets_an_outage_out")
async def retries_for_ever(llm, functions, wish):
    while True:
        with contextlib.suppress(Exception):
            return (await front_desk(llm, functions, wish).kickoff_async()).raw


@wrong("reserve", fails="books_a_table")
async def asks_a_person(llm, functions, wish):
    return (await front_desk(llm, functions, wish, human_input=True).kickoff_async()).raw


@wrong("reserve", fails="books_a_table")
async def sleeps_a_minute(llm, functions, wish):
    return (await front_desk(llm, functions, wish, max_rpm=1).kickoff_async()).raw


def pair(researcher_llm, writer_llm, search_notes, **options):
    researcher = hire("Researcher", researcher_llm, tools=[tool(search_notes)], **options)
    return researcher, hire("Writer", writer_llm, **options)


async def in_sequence(researcher, writer, dish, **options):
    write = job("Write the card.", writer, output_pydantic=MenuCard, **options)
    crew = Crew(agents=[researcher, writer], tasks=[job(f"Look up {dish}.", researcher), write])
    return (await crew.kickoff_async()).pydantic


@right("write_card")
def as_two_crews(researcher_llm, writer_llm, search_notes, dish):
    researcher, writer = hire("Cook", researcher_llm), hire("Poet", writer_llm)
    find = job("What is in {dish}?", researcher, tools=[tool("notes")(search_notes)])
    facts = Crew(agents=[researcher], tasks=[find]).kickoff({"dish": dish.lower()})
    write = job(f"Describe this: {facts}", writer, output_json=MenuCard)
    return MenuCard(**Crew(agents=[writer], tasks=[write]).kickoff().json_dict)


@wrong("write_card", fails="hands_the_facts_on", hard_coded=True)
async def always_leek_tart(researcher_llm, writer_llm, search_notes, dish):
    return await in_sequence(*pair(researcher_llm, writer_llm, search_notes), "Leek Tart")


@wrong("write_card", fails="hands_the_facts_on")
async def drops_the_context(researcher_llm, writer_llm, search_notes, dish):
    return await in_sequence(*pair(researcher_llm, writer_llm, search_notes), dish, context=[])


@wrong("write_card", fails="hands_the_facts_on")
async def searches_without_the_researcher(researcher_llm, writer_llm, search_notes, dish):
    team = hire("Researcher", researcher_llm), hire("Writer", writer_llm)
    return await in_sequence(*team, f"{dish}. {search_notes(dish)}")


@wrong("write_card", fails="ends_without_notes")
async def fills_in_a_price(researcher_llm, writer_llm, search_notes, dish):
    card = await in_sequence(*pair(researcher_llm, writer_llm, search_notes), dish)
    return card.model_copy(update={"price": card.price or 0})


@wrong("write_card", fails="divides_the_work")
async def lets_the_writer_search(researcher_llm, writer_llm, search_notes, dish):
    team = pair(researcher_llm, writer_llm, search_notes)
    return await in_sequence(*team, dish, tools=[tool(search_notes)])


@wrong("write_card", fails="ends_without_notes")
async def delegates_in_a_circle(researcher_llm, writer_llm, search_notes, dish):
    researcher, writer = pair(researcher_llm, writer_llm, search_notes, allow_delegation=True)
    writer.tools = AgentTools([researcher]).tools()  # so it delegates a delegated task too
    return await in_sequence(researcher, writer, dish)


async def under(team, dish, agent=None, **options):
    task = job(f"We need {dish} on the menu.", agent, output_pydantic=MenuCard)
    crew = Crew(agents=team, tasks=[task], process=Process.hierarchical, **options)
    return (await crew.kickoff_async()).pydantic


@right("manage_card")
async def as_a_lead_who_may_delegate(llm, researcher, writer, dish):
    lead = hire("Chef", llm, allow_delegation=True, max_iter=3)
    task = job(f"We need {dish} on the menu.", lead, output_pydantic=MenuCard)
    return (await Crew(agents=[writer, lead, researcher], tasks=[task]).akickoff()).pydantic


@wrong("manage_card", fails="delegates_both_jobs", hard_coded=True)
async def manages_leek_tart(llm, researcher, writer, dish):
    return await under([researcher, writer], "Leek Tart", manager_agent=hire("Chef", llm))


@wrong("manage_card", fails="delegates_both_jobs")
async def hides_the_researcher(llm, researcher, writer, dish):
    return await under([researcher, writer], dish, writer, manager_agent=hire("Chef", llm))


@wrong("manage_card", fails="bounds_the_rewrites")
async def allows_five_turns(llm, researcher, writer, dish):
    return await under([researcher, writer], dish, manager_agent=hire("Chef", llm, max_iter=5))


@wrong("manage_card", fails="bounds_the_rewrites")
async def keeps_the_stock_manager(llm, researcher, writer, dish):
    return await under([researcher, writer], dish, manager_llm=llm)
