"""The types of API keys."""

from datetime import datetime

import strawberry
from strawberry import ID

from graphsvc.admin import api_keys
from graphsvc.api.graphql.fields import about
from graphsvc.api.graphql.types.scopes import Scope
from graphsvc.memory import scope as scopes

Role = api_keys.Role
strawberry.enum(Role, description="READER reads, WRITER also writes, and ADMIN also manages keys.")


@strawberry.type(description="A key, without its secret. With no scope it reaches everything.")
class ApiKey:
    id: ID = about("For revokeApiKey. It is no secret.")
    name: str = about("For people to read.")
    role: Role = about("What it may do.")
    scope: Scope | None = about("It reaches only what has all of these ids.")
    created_at: datetime | None = about("Null for the admin key.")
    expires_at: datetime | None = about("Null if it never expires.")
    revoked_at: datetime | None = about("Null unless it has been revoked.")

    @classmethod
    def of(cls, record: api_keys.ApiKey) -> "ApiKey":
        scope = Scope(**scopes.Scope.of(record.key_scope.ids).ids) if record.key_scope.ids else None
        names = cls.__annotations__.keys() - {"scope"}
        return cls(**{name: getattr(record, name) for name in names}, scope=scope)


@strawberry.type(description="A key that has just been made. Its secret is never shown again.")
class NewApiKey:
    id: ID = about("For revokeApiKey. It is no secret.")
    secret: str = about("Send it as `Authorization: Bearer SECRET`.")
    key: ApiKey = about("As apiKeys lists it.")
