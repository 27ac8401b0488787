"""Every error that the service raises on purpose. `code` is what an API caller sees."""


class GraphsvcError(Exception):
    """A failure whose message is safe and useful to show. `field` names the input at fault.

    `retry_after` is the least wait in seconds, or None if the same request would fail again.
    """

    code = "INTERNAL"
    retry_after: float | None = None

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.reason = message
        self.field = field


class InvalidInputError(GraphsvcError):
    code = "INVALID_INPUT"


class NotFoundError(GraphsvcError):
    code = "NOT_FOUND"


class ConflictError(GraphsvcError):
    code = "CONFLICT"


class LimitExceededError(GraphsvcError):
    code = "LIMIT_EXCEEDED"


class RateLimitError(LimitExceededError):
    """None of the request ran, and it will work once the caller has slowed down."""

    retry_after = 1


class UnauthenticatedError(GraphsvcError):
    code = "UNAUTHENTICATED"


class ForbiddenError(GraphsvcError):
    code = "FORBIDDEN"


class AmbiguousScheduleError(GraphsvcError):
    code = "AMBIGUOUS_SCHEDULE"


class InvalidScheduleError(GraphsvcError):
    code = "INVALID_SCHEDULE"


class UnavailableError(GraphsvcError):
    """The database or a model does not answer. The same call may work later."""

    code = "UNAVAILABLE"


class DatabaseUnreachableError(UnavailableError):
    """Neo4j did not answer in time, or the connection to it failed."""


class OverloadedError(UnavailableError):
    """The request was shed before any of it ran."""

    retry_after = 1


class StartingError(OverloadedError):
    def __init__(self) -> None:
        super().__init__("The service is still starting. /readyz says when it is ready.")


class ModelChangedError(UnavailableError):
    def __init__(self) -> None:
        super().__init__(
            "An upgrade or `graphsvc reembed` has moved the graph to other models. "
            "Start the service again with the new release or embedding model."
        )


class ModelError(UnavailableError):
    """The chat model failed."""

    def __init__(self, message: str, retry_after: float | None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class PromptError(ModelError):
    """The chat model refused, or was cut off. One that `is_certain` was due to this prompt."""

    def __init__(self, message: str, *, is_certain: bool) -> None:
        super().__init__(message, None)
        self.is_certain = is_certain


class SetupError(UnavailableError):
    """The service cannot start as it is configured. The message says how to fix that."""


class ActionError(GraphsvcError):
    """A step's or hook's action failed."""

    def __init__(
        self, message: str, *, retry_after: float | None = None, status: int | None = None
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.status = status
