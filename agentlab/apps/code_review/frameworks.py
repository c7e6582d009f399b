"""One agent answers one prompt, on either framework. The rest of the review is the same.

Each answer has a crew of its own: a crew of async tasks returns nothing if one of them fails.
"""

import asyncio
from collections.abc import Awaitable, Callable

from pydantic import BaseModel

from agentlab.apps.clients import autogen_client, crewai_llm
from agentlab.apps.code_review.prompts import Persona
from agentlab.core import Endpoint, ModelError

Ask = Callable[[Endpoint, Persona, str, type[BaseModel] | None], Awaitable[str]]


async def ask_crewai(
    endpoint: Endpoint, persona: Persona, prompt: str, output_type: type[BaseModel] | None = None
) -> str:
    llm = crewai_llm(endpoint)
    from crewai import Agent, Crew, Task

    agent = Agent(
        role=persona.role,
        goal=persona.goal,
        backstory=persona.backstory,
        llm=llm,
        max_iter=1,
        max_retry_limit=0,  # the client already tries three times
        respect_context_window=False,  # or CrewAI would have a summary reviewed, not the code
    )
    expected = "Your answer, in the form that you were given."
    task = Task(
        description=prompt, expected_output=expected, agent=agent, output_pydantic=output_type
    )

    def kickoff() -> str:
        try:
            return str(getattr(Crew(agents=[agent], tasks=[task]).kickoff(), "raw", ""))
        except SystemExit:  # how CrewAI reports a full context
            raise ModelError(
                "The prompt is too long for the model. Use a model with a larger context window."
            ) from None

    return await asyncio.to_thread(kickoff)


async def ask_autogen(
    endpoint: Endpoint, persona: Persona, prompt: str, output_type: type[BaseModel] | None = None
) -> str:
    client = autogen_client(endpoint)
    from autogen_agentchat.agents import AssistantAgent

    agent = AssistantAgent(
        "reviewer",
        client,
        system_message=f"You are {persona.role}. {persona.backstory}\nYour goal: {persona.goal}",
        output_content_type=output_type,
    )
    return (await agent.run(task=prompt)).messages[-1].to_text()


FRAMEWORKS: dict[str, Ask] = {"crewai": ask_crewai, "autogen": ask_autogen}
