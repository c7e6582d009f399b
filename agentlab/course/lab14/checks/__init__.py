"""Lab 14's checks."""

from agentlab.course.lab14.checks import experts, lead
from agentlab.course.lab_folder import build_lab

LAB = build_lab(
    __name__,
    [
        experts.hire,
        experts.ask,
        experts.proof,
        experts.consult,
        lead.plan,
        lead.together,
        lead.digest,
        lead.finish,
    ],
)
