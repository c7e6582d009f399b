"""Answers written from the learner's notebook alone."""

from crewai import Agent, Crew, Process, Task
from crewai.tools import tool

from agentlab.course.lab13.parts.kitchen import MenuCard
from agentlab.workshop.authoring.samples import right, wrong


@wrong("reserve", fails="books_a_table")
async def never_fills_the_braces(llm, functions, wish):
    host = Agent(
        role="host",
        goal="Book",
        backstory="",
        llm=llm,
        tools=[tool(f) for f in functions],
        max_retry_limit=0,
    )
    task = Task(description="A guest writes: {wish}", expected_output="A reply", agent=host)
    return (await Crew(agents=[host], tasks=[task]).kickoff_async()).raw


@wrong("write_card", fails="hands_the_facts_on")
async def asks_for_the_type_in_words(researcher_llm, writer_llm, search_notes, dish):
    r = Agent(
        role="researcher",
        goal="Facts",
        backstory="",
        llm=researcher_llm,
        tools=[tool(search_notes)],
    )
    w = Agent(role="writer", goal="Cards", backstory="", llm=writer_llm)
    t1 = Task(description=f"Research {dish}", expected_output="Notes", agent=r)
    t2 = Task(description=f"Write the card for {dish}", expected_output="MenuCard", agent=w)
    return (await Crew(agents=[r, w], tasks=[t1, t2]).kickoff_async()).pydantic


@right("manage_card")
async def two_tasks_of_two_turns(llm, researcher, writer, dish):
    boss = Agent(
        role="manager", goal="Cards", backstory="", llm=llm, allow_delegation=True, max_iter=2
    )
    tasks = [
        Task(description=f"Research {dish}.", expected_output="Facts"),
        Task(
            description=f"Write the menu card for {dish}.",
            expected_output="The card",
            output_pydantic=MenuCard,
        ),
    ]
    crew = Crew(
        agents=[researcher, writer], tasks=tasks, process=Process.hierarchical, manager_agent=boss
    )
    return (await crew.kickoff_async()).pydantic
