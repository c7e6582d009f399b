"""Lab 20's mock models."""

from agentlab.course.lab20.roles.parlant import parlant_engine
from agentlab.course.lab20.roles.sales import coach, customer, matcher, reader
from agentlab.mock import Role

ROLES: dict[str, Role] = {
    "mock-guideline-matcher": matcher,
    "mock-trainee-reader": reader,
    "mock-sales-customer": customer,
    "mock-sales-coach": coach,
    "mock-parlant-engine": parlant_engine,
}
