"""POST /triggers/{id}: a WEBHOOK trigger's route, which takes its own secret and no key."""

import hmac
from contextlib import suppress

from standardwebhooks import Webhook, WebhookVerificationError
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from graphsvc.api.admission import Gate
from graphsvc.api.http.bodies import bearer_in, body_of, decoded
from graphsvc.errors import NotFoundError, UnauthenticatedError
from graphsvc.limits import MAX_JSON_BYTES, check_id
from graphsvc.service import Service
from graphsvc.workflows.actions.validation import signing_key
from graphsvc.workflows.triggers.firing import Call


async def take_webhook(service: Service, gate: Gate, request: Request) -> Response:
    id, headers = request.path_params["id"], request.headers
    check_id(id, "id")
    (found,) = await service.engine.register.triggers([id])
    if not (found and found[0].secret):
        raise NotFoundError("names no WEBHOOK trigger.", "id")
    body = await body_of(request, MAX_JSON_BYTES)
    if not _has_secret(found[0].secret, headers, body):
        raise UnauthenticatedError(
            "Sign the request with the trigger's secret, as Standard Webhooks says, or send the "
            "secret as `Authorization: Bearer`."
        )
    gate.count(id)
    key = headers.get("webhook-id") or headers.get("idempotency-key") or None
    call = Call(decoded(body) if body.strip() else None, key=key)
    call.check("body")
    fired = await service.engine.firing.fire(id, call)
    outcome = "repeated" if fired.is_repeat else "started" if fired.run else "skipped"
    answer = {"outcome": outcome, "runId": fired.run and fired.run.id}
    return JSONResponse(answer, 202 if outcome == "started" else 200)


def _has_secret(secret: str, headers: Headers, body: bytes) -> bool:
    if "webhook-signature" not in headers:
        return hmac.compare_digest(bearer_in(headers.get("authorization", "")), secret.encode())
    with suppress(WebhookVerificationError, ValueError, OverflowError):
        Webhook(signing_key(secret)).verify(body, dict(headers), json_parse=False)
        return True
    return False
