"""API keys."""

from datetime import date

from graphsvc.client.calls import Call, Scoped, field, operation, page
from graphsvc.client.inputs import Role
from graphsvc.client.replies import Key, NewKey, Page


class KeyOperations(Scoped):
    @operation
    def current_key(self) -> Call[Key | None]:
        return field("query currentKey", Key | None)

    @operation
    def create_api_key(
        self, name: str, role: Role, *, expires_at: date | None = None
    ) -> Call[NewKey]:
        """It is limited to the client's scope, if the client has one."""
        scope = {"scope": self._scope} if any(id is not None for id in self.scope.values()) else {}
        given = {
            "name": ("String!", name),
            "role": ("Role!", role),
            "expiresAt": ("DateTime", expires_at),
        }
        return field("mutation createApiKey", NewKey, **given, **scope)

    @operation
    def api_keys(
        self, *, first: int = 50, after: str | None = None, count: bool = False
    ) -> Call[Page[Key]]:
        """Oldest first, revoked and expired ones too."""
        return page("apiKeys", Key, first, after, count)

    @operation
    def revoke_api_key(self, id: str) -> Call[bool]:
        return field("mutation revokeApiKey", bool, id=("ID!", id))
