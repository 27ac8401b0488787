"""`graphsvc keys`."""

import json
import sys

from graphsvc.admin.api_keys import ApiKey, ApiKeyRepository, Role
from graphsvc.application.bootstrap import open_store
from graphsvc.cli.runner import time_in
from graphsvc.memory.scope import Scope
from graphsvc.runtime import clock
from graphsvc.settings import Settings
from graphsvc.shared.errors import InvalidInputError, NotFoundError
from graphsvc.shared.limits import MAX_PAGE


async def create(
    name: str, role: str, ids: dict[str, str | None], expires: str | None, settings: Settings
) -> None:
    if role.upper() not in Role.__members__:
        raise InvalidInputError("must be reader, writer or admin.", "--role")
    scope, end = Scope.given(ids), time_in(expires, "--expires")
    async with open_store(settings, may_be_new=True) as database:
        key, secret = await ApiKeyRepository(database).create(name, Role[role.upper()], scope, end)
    print(f"Made {key.id}. Its secret is shown only this once:", file=sys.stderr)
    print(secret)


async def revoke(id: str, settings: Settings) -> None:
    async with open_store(settings) as database:
        if not await ApiKeyRepository(database).revoke(id):
            raise NotFoundError(f"There is no key {id}, or it has been revoked already.")
    print(f"Revoked {id}.")


async def show_all(settings: Settings) -> None:
    async with open_store(settings) as database:
        listing, after = ApiKeyRepository(database).listing(), None
        while (page := await listing.page(MAX_PAGE, after)).nodes:
            after = page.end_cursor
            for key in page.nodes:
                scope = json.dumps(key.key_scope.ids) if key.key_scope.ids else "everything"
                print(
                    key.id, f"{key.role.name:6}", json.dumps(key.name), scope, _state(key), sep="  "
                )


def _state(key: ApiKey) -> str:
    if key.revoked_at:
        return "revoked"
    if key.expires_at is None:
        return "no expiry"
    return f"{'until' if key.expires_at > clock.now() else 'expired'} {key.expires_at}"
