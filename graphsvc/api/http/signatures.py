"""Verifies an inbound webhook, as each sender documents it."""

import hmac
from contextlib import suppress
from typing import assert_never

from standardwebhooks import Webhook, WebhookVerificationError
from starlette.datastructures import Headers

from graphsvc.api.auth.authentication import bearer_token
from graphsvc.runtime import clock
from graphsvc.shared.errors import UnauthenticatedError
from graphsvc.workflows.signing import signing_key
from graphsvc.workflows.triggers.records import Signature

# Stripe's and Slack's, against replays. GitHub signs no time.
TOLERANCE_SECONDS = 300


def verify(signature: Signature, secret: str, headers: Headers, body: bytes) -> None:
    match signature:
        case Signature.STANDARD:
            _verify_standard(secret, headers, body)
        case Signature.GITHUB:
            given = headers.get("x-hub-signature-256", "")
            _require("X-Hub-Signature-256", [given], "sha256=", secret, body)
        case Signature.STRIPE:
            # It has one v1 for each secret that is live, while a secret is being replaced.
            parts = [each.strip() for each in headers.get("stripe-signature", "").split(",")]
            at = next((each.removeprefix("t=") for each in parts if each.startswith("t=")), "")
            _require("Stripe-Signature", parts, "v1=", secret, f"{at}.".encode() + body)
            _require_recent(at)
        case Signature.SLACK:
            at, given = (
                headers.get("x-slack-request-timestamp", ""),
                headers.get("x-slack-signature", ""),
            )
            _require("X-Slack-Signature", [given], "v0=", secret, f"v0:{at}:".encode() + body)
            _require_recent(at)
        case _:
            assert_never(signature)


def _verify_standard(secret: str, headers: Headers, body: bytes) -> None:
    if "webhook-signature" in headers:
        with suppress(WebhookVerificationError, ValueError, OverflowError):
            Webhook(signing_key(secret)).verify(body, dict(headers), json_parse=False)
            return
    elif hmac.compare_digest(bearer_token(headers.get("authorization", "")), secret.encode()):
        return
    raise UnauthenticatedError(
        "Sign the request with the trigger's secret, as Standard Webhooks says, or send the "
        "secret as `Authorization: Bearer`."
    )


def _require(header: str, given: list[str], prefix: str, secret: str, signed: bytes) -> None:
    wanted = prefix + hmac.digest(secret.encode(), signed, "sha256").hex()
    if not any(hmac.compare_digest(each.encode(), wanted.encode()) for each in given):
        raise UnauthenticatedError(
            f"{header} is missing, or was not made with the trigger's secret."
        )


def _require_recent(timestamp: str) -> None:
    if not (
        timestamp.isdecimal()
        and abs(clock.now().timestamp() - float(timestamp)) <= TOLERANCE_SECONDS
    ):
        raise UnauthenticatedError(
            f"The signature's time is not within {TOLERANCE_SECONDS} seconds of the service's."
        )
