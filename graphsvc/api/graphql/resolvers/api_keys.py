"""The queries and mutations of API keys."""

from datetime import datetime

import strawberry
from strawberry import ID, UNSET

from graphsvc.admin.api_keys import ANYONE
from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import given
from graphsvc.api.graphql.types.api_keys import ApiKey, NewApiKey, Role
from graphsvc.api.graphql.types.pagination import Connection, listed
from graphsvc.api.graphql.types.scopes import ScopeInput


@strawberry.type
class KeyQueries:
    @strawberry.field(description="Oldest first, revoked and expired ones too. Needs ADMIN.")
    async def api_keys(
        self, info: Info, first: int = 50, after: str | None = UNSET
    ) -> Connection[ApiKey]:
        return await listed(info.context.api_keys.listing(), ApiKey.of, first, after)

    @strawberry.field(description="The key that was sent, or null if none was needed.")
    def current_key(self, info: Info) -> ApiKey | None:
        return None if info.context.key is ANYONE else ApiKey.of(info.context.key)


@strawberry.type
class KeyMutations:
    @strawberry.mutation(description="Needs ADMIN. It cannot reach more or last longer than yours.")
    async def create_api_key(
        self,
        info: Info,
        name: str,
        role: Role,
        scope: ScopeInput | None = UNSET,
        expires_at: datetime | None = UNSET,
    ) -> NewApiKey:
        ids = scope.value() if scope else None
        key, secret = await info.context.api_keys.create(name, role, ids, given(expires_at))
        return NewApiKey(id=ID(key.id), secret=secret, key=ApiKey.of(key))

    @strawberry.mutation(
        description="Needs ADMIN. It pauses the triggers that the key made. False if there is "
        "none, or it was revoked."
    )
    async def revoke_api_key(self, info: Info, id: ID) -> bool:
        return await info.context.api_keys.revoke(id)
