"""A review's report, as the labs show it."""

from agentlab.builds.types import Comparison, Contract, Report
from agentlab.display import View, table


def report_table(report: Report, contract: Contract) -> View:
    """One row for each item. The last column says whether Python finds the quote in the text."""

    def row(comparison: Comparison, status: str) -> dict[str, object]:
        quote = comparison.quote
        is_real = quote and any(quote in section for section in contract.values())
        return {
            "Area": comparison.item.policy_area,
            "Finding": comparison.finding,
            "Status": status,
            "Quote": quote,
            "Quote is real?": quote and ("yes" if is_real else "NO"),
        }

    return table(
        [row(comparison, "approved") for comparison in report.approved]
        + [row(result.comparison, "escalated") for result in report.escalated]
    )
