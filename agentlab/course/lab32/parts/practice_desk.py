"""A ticket desk to practise on. It prevents no duplicates, and can simulate a power cut."""

from dataclasses import dataclass, field, replace

from agentlab.apps.triage.types import Alert, Incident


class PowerCut(BaseException):
    """Stands for a killed process, so `except Exception` does not catch it."""


@dataclass
class PracticeDesk:
    dies_after: str = ""  # find, create or page: the call takes effect, and then the power fails
    tickets: list[Incident] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)
    _filed: dict[str, int] = field(default_factory=dict)

    def find(self, key: str) -> Incident | None:
        self._finish("find")
        return self.tickets[self._filed[key]] if key in self._filed else None

    def create(self, key: str, alert: Alert) -> Incident:
        self._filed[key] = len(self.tickets)
        self.tickets.append(Incident(f"T-{len(self.tickets) + 1}", alert.service, alert.starts))
        self._finish("create")
        return self.tickets[-1]

    def page(self, incident: Incident, alert: Alert) -> Incident:
        place = [one.ticket for one in self.tickets].index(incident.ticket)
        self.tickets[place] = replace(incident, paged=True)
        self.pages.append(incident.ticket)
        self._finish("page")
        return self.tickets[place]

    def _finish(self, call: str) -> None:
        if call == self.dies_after:
            self.dies_after = ""
            raise PowerCut(f"The power failed after {call}.")
