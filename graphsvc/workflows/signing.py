"""The secrets that sign webhooks in both directions, in the form that Standard Webhooks gives."""

import base64
import secrets

from graphsvc.shared.errors import InvalidInputError

SECRET_PREFIX = "whsec_"


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def check_secret(secret: str, field: str) -> None:
    try:
        usable = bool(signing_key(secret))
    except ValueError:
        usable = False
    if not usable:
        raise InvalidInputError(f"must be base64 after {SECRET_PREFIX}.", field)


def signing_key(secret: str) -> bytes:
    if not secret.startswith(SECRET_PREFIX):
        return secret.encode()
    encoded = secret.removeprefix(SECRET_PREFIX)
    return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
