"""The types, queries and mutations of API keys."""

from datetime import datetime

import strawberry
from strawberry import ID, UNSET

from graphsvc.admin import api_keys
from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import about
from graphsvc.api.graphql.types.memory import Connection, Scope, given, listed
from graphsvc.api.graphql.types.memory_inputs import ScopeInput
from graphsvc.memory import scope as scopes

Role = api_keys.Role

strawberry.enum(Role, description="READER reads, WRITER also writes, and ADMIN also manages keys.")


@strawberry.type(description="A key, less its secret. With no scope it reaches everything.")
class ApiKey:
    id: ID = about("For revokeApiKey. It is no secret.")
    name: str = about("For people to read.")
    role: Role = about("What it may do.")
    scope: Scope | None = about("The ids that all it reaches must carry.")
    created_at: datetime | None = about("Null for the admin key.")
    expires_at: datetime | None = about("Null if it never expires.")
    revoked_at: datetime | None = about("Null unless it has been revoked.")

    @classmethod
    def of(cls, record: api_keys.ApiKey) -> "ApiKey":
        scope = Scope(**scopes.Scope.of(record.bounds.ids).ids) if record.bounds.ids else None
        names = cls.__annotations__.keys() - {"scope"}
        return cls(**{name: getattr(record, name) for name in names}, scope=scope)


@strawberry.type(description="A key that has just been made. Its secret is never shown again.")
class NewApiKey:
    id: ID = about("For revokeApiKey. It is no secret.")
    secret: str = about("Send it as `Authorization: Bearer SECRET`.")
    key: ApiKey = about("As apiKeys lists it.")


@strawberry.type
class KeyQueries:
    @strawberry.field(description="Oldest first, revoked and expired ones too. Needs ADMIN.")
    async def api_keys(
        self, info: Info, first: int = 50, after: str | None = UNSET
    ) -> Connection[ApiKey]:
        return await listed(info.context.keys.listing(), ApiKey.of, first, after)

    @strawberry.field(description="The key that was sent, or null if none was needed.")
    def current_key(self, info: Info) -> ApiKey | None:
        return None if info.context.key is api_keys.ANYONE else ApiKey.of(info.context.key)


@strawberry.type
class KeyMutations:
    @strawberry.mutation(description="Needs ADMIN. It is no wider, nor lasts longer, than yours.")
    async def create_api_key(
        self,
        info: Info,
        name: str,
        role: Role,
        scope: ScopeInput | None = UNSET,
        expires_at: datetime | None = UNSET,
    ) -> NewApiKey:
        ids = scope.value() if scope else None
        key, secret = await info.context.keys.create(name, role, ids, given(expires_at))
        return NewApiKey(id=ID(key.id), secret=secret, key=ApiKey.of(key))

    @strawberry.mutation(description="Needs ADMIN. False if there is none, or it was revoked.")
    async def revoke_api_key(self, info: Info, id: ID) -> bool:
        return await info.context.keys.revoke(id)
