"""API keys. The graph holds only their hashes."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import IntEnum

from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.paging import Listing
from graphsvc.memory.scope import ID_NAMES, Scope
from graphsvc.runtime import clock
from graphsvc.shared.errors import InvalidInputError, UnauthenticatedError
from graphsvc.shared.limits import check_id, checked_time
from graphsvc.store import models
from graphsvc.store.database import Database, Row
from graphsvc.store.mapping import complete_row, to_row
from graphsvc.store.values import native_time, new_id, optional_time

PREFIX = "gsk_"


class Role(IntEnum):
    """Each role may do all that the one before it may."""

    READER = 1
    WRITER = 2
    ADMIN = 3


@dataclass(frozen=True)
class ApiKey:
    id: str
    name: str
    role: Role
    key_scope: KeyScope = UNRESTRICTED
    created_at: datetime | None = None
    expires_at: datetime | None = None
    revoked_at: datetime | None = None

    @classmethod
    def of(cls, node: Row) -> "ApiKey":
        node = complete_row(models.ApiKey, node)
        return cls(
            node["id"],
            node["name"],
            Role[node["role"]],
            KeyScope({name: node[name] for name in ID_NAMES if node[name]}),
            native_time(node["createdAt"]),
            optional_time(node["expiresAt"]),
            optional_time(node["revokedAt"]),
        )


ADMIN = ApiKey("admin", "GRAPHSVC_ADMIN_KEY", Role.ADMIN)
ANYONE = ApiKey("none", "Keys are off", Role.ADMIN)


@dataclass(frozen=True)
class ApiKeyRepository:
    """`holder` is the key that manages the others. It sees none with a wider scope."""

    database: Database
    holder: ApiKey = ADMIN

    def managed_by(self, holder: ApiKey) -> "ApiKeyRepository":
        return ApiKeyRepository(self.database, holder)

    async def create(
        self, name: str, role: Role, scope: Scope | None, expires_at: datetime | None
    ) -> tuple[ApiKey, str]:
        """The key and its secret. It expires no later than the key that made it."""
        check_id(name, "name")
        now, secret = clock.now(), PREFIX + secrets.token_urlsafe(32)
        if (wanted := checked_time(expires_at, "expiresAt")) and wanted <= now:
            raise InvalidInputError("is in the past.", "expiresAt")
        end = min(filter(None, (wanted, self.holder.expires_at)), default=None)
        node = to_row(
            models.ApiKey,
            uid=new_id("key"),
            hash=_hash(secret.encode()),
            name=name,
            role=role.name,
            created_at=now,
            expires_at=end and end.astimezone(UTC),
            **scope.ids if scope else {},
        )
        await self.database.write("api_keys.create", key=node)
        return ApiKey.of(node), secret

    async def revoke(self, id: str) -> bool:
        """It also pauses the triggers that the key made."""
        check_id(id, "id")
        key_scope, now = self.holder.key_scope.ids, clock.now()
        return bool(
            await self.database.write("api_keys.revoke", id=id, keyScope=key_scope, now=now)
        )

    async def delete_of_user(self, user_id: str) -> None:
        await self.database.write("api_keys.delete_of_user", id=user_id)

    def listing(self) -> Listing[ApiKey]:
        return Listing(self.database, "key", {"keyScope": self.holder.key_scope.ids}, ApiKey.of, "")

    async def identify(self, secret: bytes) -> ApiKey:
        """Keys are not cached, so that a revocation takes effect at once in every replica."""
        for row in await self.database.read("api_keys.by_hash", hash=_hash(secret)):
            key = ApiKey.of(row["key"])
            if key.revoked_at:
                raise UnauthenticatedError("The key has been revoked.")
            if key.expires_at and key.expires_at <= clock.now():
                raise UnauthenticatedError("The key has expired.")
            return key
        raise UnauthenticatedError("The key is not known.")


def _hash(secret: bytes) -> str:
    # A secret is 256 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(secret).hexdigest()
