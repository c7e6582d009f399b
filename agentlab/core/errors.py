"""The error that a failed model call raises."""

from agentlab.support.errors import AgentlabError

__all__ = ["AgentlabError", "ModelError"]


class ModelError(AgentlabError):
    """A model call failed.

    `status` is the HTTP status, such as 429 for a rate limit. `code` is the provider's name for the
    error. `retry_after` is how many seconds the provider asks you to wait, or None.
    """

    def __init__(
        self,
        message: str,
        status: int = 400,
        code: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.retry_after = status, code, retry_after

    @property
    def is_transient(self) -> bool:
        """Whether a retry may succeed: true for timeouts, rate limits and server errors.

        An account with no credit also gets status 429, but waiting does not help there.
        """
        return self.code != "insufficient_quota" and (
            self.status in (408, 429) or self.status >= 500
        )
