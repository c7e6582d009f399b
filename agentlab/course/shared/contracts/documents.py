"""The contracts and policies that the labs review."""

from agentlab.apps.review.policy import DEFAULT_POLICY, load_policy
from agentlab.apps.review.sections import split_sections
from agentlab.builds.types import Contract, Policy

SHORT_CONTRACT: Contract = {
    "1": "Provider shall host Customer's website and keep it available day and night.",
    "2": "Customer shall pay each invoice within 30 days.",
    "3": "Provider's total liability shall not exceed 3 months of fees.",
    "4": "Either party may terminate this Agreement for any reason on 60 days' notice.",
    "5": "This Agreement is governed by the law of Delaware.",
}
SHORT_POLICY: Policy = {
    "Governing Law": "The law of Delaware or New York must govern.",  # met
    "Cap On Liability": "The cap must be at least 12 months of fees.",  # not met
    "Insurance": "Cover must be at least $1,000,000.",  # not in the contract
}

CONTRACT: Contract = split_sections(
    (DEFAULT_POLICY.parent / "samples" / "hosting.txt").read_text(encoding="utf-8")
)
POLICY: Policy = load_policy()

# A section on an area contains at least one of its words, once put in lower case.
KEYWORDS: dict[str, tuple[str, ...]] = {
    "Governing Law": ("governed", "governing"),
    "Cap On Liability": ("liability", "liable"),
    "Termination For Convenience": ("convenience", "any reason", "without cause"),
    "Non-Compete": ("compete", "competing"),
    "Renewal Term": ("renew", "successive"),
    "Audit Rights": ("audit", "inspect"),
    "Anti-Assignment": ("assign", "transfer"),
    "Insurance": ("insurance", "insured"),
    "Payment Terms": ("invoice", "payable"),
    "Confidentiality": ("confidential", "secret"),
    "Warranty Duration": ("warrant", "defect"),
    "Indemnification": ("indemnify", "harmless"),
}
