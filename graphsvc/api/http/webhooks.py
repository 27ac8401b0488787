"""POST /triggers/{id}: a WEBHOOK trigger's route, which takes its own secret and no key."""

from typing import Any, assert_never
from urllib.parse import parse_qsl

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from graphsvc.api.bodies import body_of, decoded
from graphsvc.api.context import AppState
from graphsvc.api.http.signatures import verify
from graphsvc.shared.errors import NotFoundError
from graphsvc.shared.limits import MAX_JSON_BYTES, check_id
from graphsvc.workflows.actions.requests import FORM
from graphsvc.workflows.triggers.firing import FireRequest
from graphsvc.workflows.triggers.records import Signature


async def receive_webhook(app: AppState, request: Request) -> Response:
    service, id, headers = app.service, request.path_params["id"], request.headers
    check_id(id, "id")
    (found,) = await service.workflows.triggers([id])
    if not (found and found[0].secret):
        raise NotFoundError("names no WEBHOOK trigger.", "id")
    body = await body_of(request, MAX_JSON_BYTES)
    signature = found[0].signature
    is_form = signature in (Signature.GITHUB, Signature.SLACK) and _is_form(headers, body)
    # Slack does not sign the request by which it checks a certificate.
    if is_form and signature is Signature.SLACK and b"ssl_check=1" in body.split(b"&"):
        return Response()
    verify(signature, found[0].secret, headers, body)
    app.admission.rate.take(id)
    payload = _form(body) if is_form else decoded(body) if body.strip() else None
    firing = _firing(signature, headers, payload)
    firing.check("body")
    if handshake := _handshake(signature, firing):
        return handshake
    fired = await service.firing.fire(id, firing)
    if is_form and signature is Signature.SLACK:
        # Slack would show the body of this reply to the person who typed the command.
        return Response()
    outcome = "repeated" if fired.is_repeat else "started" if fired.run else "skipped"
    answer = {"outcome": outcome, "runId": fired.run and fired.run.id}
    return JSONResponse(answer, 202 if outcome == "started" else 200)


def _firing(signature: Signature, headers: Headers, payload: Any) -> FireRequest:
    """With the id that the sender keeps when it repeats a request, and its name for the event."""
    match signature:
        case Signature.STANDARD:
            key = headers.get("webhook-id") or headers.get("idempotency-key")
            event = None
        case Signature.GITHUB:
            key, event = headers.get("x-github-delivery"), headers.get("x-github-event")
        case Signature.STRIPE:
            key, event = _text(payload, "id"), _text(payload, "type")
        case Signature.SLACK:
            key = _text(payload, "event_id") or _text(payload, "trigger_id")
            event = (
                _text(payload, "event", "type")
                or _text(payload, "command")
                or _text(payload, "type")
            )
        case _:
            assert_never(signature)
    return FireRequest(payload, key=key or None, event=event or None)


def _handshake(signature: Signature, firing: FireRequest) -> Response | None:
    """The answer to a sender's check of the URL, which starts no run."""
    if signature is Signature.SLACK and firing.event == "url_verification":
        return JSONResponse({"challenge": _text(firing.payload, "challenge")})
    if signature is Signature.GITHUB and firing.event == "ping":
        return JSONResponse({"outcome": "ping", "runId": None})
    return None


def _is_form(headers: Headers, body: bytes) -> bool:
    """curl calls any body a form unless it is told otherwise, and no form begins with a brace."""
    return headers.get("content-type", "").lower().startswith(FORM) and not body.startswith(b"{")


def _form(body: bytes) -> object:
    """GitHub's forms and Slack's interactions hold their JSON in the field `payload`."""
    fields = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    return decoded(fields["payload"]) if "payload" in fields else fields


def _text(value: Any, *path: str) -> str | None:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else None
