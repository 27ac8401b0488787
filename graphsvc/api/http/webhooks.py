"""POST /triggers/{id}: a WEBHOOK trigger's route, which takes its own secret and no key."""

import hmac
from contextlib import suppress

from standardwebhooks import Webhook, WebhookVerificationError
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from graphsvc.api.auth.authentication import bearer_token
from graphsvc.api.context import AppState
from graphsvc.api.http.bodies import body_of, decoded
from graphsvc.errors import NotFoundError, UnauthenticatedError
from graphsvc.limits import MAX_JSON_BYTES, check_id
from graphsvc.workflows.signing import signing_key
from graphsvc.workflows.triggers.firing import FireRequest


async def receive_webhook(app: AppState, request: Request) -> Response:
    service, id, headers = app.service, request.path_params["id"], request.headers
    check_id(id, "id")
    (found,) = await service.workflows.triggers([id])
    if not (found and found[0].secret):
        raise NotFoundError("names no WEBHOOK trigger.", "id")
    body = await body_of(request, MAX_JSON_BYTES)
    if not _has_secret(found[0].secret, headers, body):
        raise UnauthenticatedError(
            "Sign the request with the trigger's secret, as Standard Webhooks says, or send the "
            "secret as `Authorization: Bearer`."
        )
    app.admission.rate.take(id)
    key = headers.get("webhook-id") or headers.get("idempotency-key") or None
    firing = FireRequest(decoded(body) if body.strip() else None, key=key)
    firing.check("body")
    fired = await service.firing.fire(id, firing)
    outcome = "repeated" if fired.is_repeat else "started" if fired.run else "skipped"
    answer = {"outcome": outcome, "runId": fired.run and fired.run.id}
    return JSONResponse(answer, 202 if outcome == "started" else 200)


def _has_secret(secret: str, headers: Headers, body: bytes) -> bool:
    if "webhook-signature" not in headers:
        return hmac.compare_digest(bearer_token(headers.get("authorization", "")), secret.encode())
    with suppress(WebhookVerificationError, ValueError, OverflowError):
        Webhook(signing_key(secret)).verify(body, dict(headers), json_parse=False)
        return True
    return False
