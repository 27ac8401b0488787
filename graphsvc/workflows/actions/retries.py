"""Which failures of an action are worth another try, and after how long."""

import random
from collections.abc import Sequence

from graphsvc.shared.errors import ActionError, ModelError, SetupError, UnavailableError
from graphsvc.shared.limits import MAX_GAP_SECONDS
from graphsvc.workflows.records import Retry

# For a step with no `retry`. A model that restarts needs longer than a webhook.
WEBHOOK_RETRIES = 2
MODEL_RETRIES = 3
MAX_RETRY_AFTER_SECONDS = 60


def step_gap(
    failure: Exception, retry: Retry | None, tries: int, default_gaps: Sequence[float]
) -> float | None:
    """The seconds until the next try, after `tries` earlier failures. None if there is none."""
    least = _retry_after(failure)
    status = failure.status if isinstance(failure, ActionError) else None
    # GitHub's rate limit is a 403 that says when to come back.
    may_pass = not status or status >= 500 or status in (408, 429) or (status == 403 and least)
    if least is None or not may_pass:
        return None
    if retry:
        gap = min(max(least, retry.gap_seconds * 2.0**tries), MAX_GAP_SECONDS)
        return gap if tries + 1 < retry.attempts else None
    gaps = default_gaps[: WEBHOOK_RETRIES if isinstance(failure, ActionError) else MODEL_RETRIES]
    if tries >= len(gaps) or least > MAX_RETRY_AFTER_SECONDS:
        return None
    return max(least, gaps[tries])


def delivery_gap(failure: Exception, tries: int, gaps: Sequence[float]) -> float | None:
    """The same for a hook, which outlasts a wrong setting too. `tries` counts this failure."""
    least = (failure.retry_after or 0) if isinstance(failure, ModelError) else _retry_after(failure)
    if least is None or tries > len(gaps):
        return None
    return max(least, gaps[tries - 1] * random.uniform(1, 1.2))


def _retry_after(failure: Exception) -> float | None:
    if isinstance(failure, ActionError | ModelError):
        return failure.retry_after
    is_transient = isinstance(failure, UnavailableError) and not isinstance(failure, SetupError)
    return 0 if is_transient else None
