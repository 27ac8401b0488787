"""A GraphQL client for the tests, and the service on a thread of this process."""

import asyncio
import io
import json
import time
from contextlib import contextmanager, suppress

import httpx
from anyio.from_thread import start_blocking_portal

from graphsvc.admin.export import export
from graphsvc.api.http import server as http_server
from graphsvc.api.http.app import Api
from graphsvc.application.bootstrap import open_service

ADMIN_KEY = "open sesame"
# Those that are running in this process.
REPLICAS = []
# The labels that belong to one database, and are in no export.
LOCAL = "Store", "Lock", "Update", "Duty", "Profile"
MEMORY = """id text layer kind level role speaker metadata confidence occurredAt externalId derived
  accessCount scope { userId agentId workflowId threadId runId haiId }"""
REMEMBER = f"mutation($s: ScopeInput!, $m: [MemoryInput!]!) {{ remember(scope: $s, memories: $m) {{ {MEMORY} }} }}"  # noqa: E501
RECORD = f"mutation($s: ScopeInput!, $t: [TurnInput!]!) {{ recordTurns(scope: $s, turns: $t) {{ {MEMORY} }} }}"  # noqa: E501
UPDATE = "mutation($id: ID!, $text: String) { updateMemory(id: $id, text: $text) { id } }"


class ApiError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.message = error["message"]
        self.code = error["extensions"]["code"]
        self.field = error["extensions"].get("field")


# Tests make many clients and close none, so those share their connections.
_POOL = httpx.HTTPTransport(limits=httpx.Limits(max_connections=None))


class Client:
    def __init__(self, port, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(
            base_url=self.url, headers=headers, timeout=300, trust_env=False, transport=_POOL
        )

    def with_key(self, role="WRITER", expires=None, **scope):
        """A client that has a new key."""
        query = """mutation($r: Role!, $s: ScopeInput, $e: DateTime) {
          createApiKey(name: "Test", role: $r, scope: $s, expiresAt: $e) { id secret } }"""
        made = self.call(query, r=role, s=scope or None, e=expires)
        client = Client(self.http.base_url.port, made["secret"])
        client.key, client.secret = made["id"], made["secret"]
        return client

    def revoke(self, id):
        return self.call("mutation($id: ID!) { revokeApiKey(id: $id) }", id=id)

    def send(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables})
        headers = {"Content-Type": "application/json"}
        return self.http.post("/graphql", content=body, headers=headers).json()

    def call(self, query, **variables):
        """The value of the operation's one field."""
        reply = self.send(query, **variables)
        if "errors" in reply:
            raise ApiError(reply["errors"][0])
        (value,) = reply["data"].values()
        return value

    def remember(self, scope, *memories):
        return self.call(REMEMBER, s=scope, m=_inputs(memories))

    def record(self, scope, *turns):
        return self.call(RECORD, s=scope, t=_inputs(turns))

    def forget(self, **arguments):
        query = "mutation($ids: [ID!], $scope: ScopeInput) { forget(ids: $ids, scope: $scope) }"
        return self.call(query, **arguments)

    def search(self, scope, text, **options):
        query = f"""query($s: ScopeInput!, $q: String!, $limit: Int! = 12, $filter: MemoryFilter,
                          $reach: Reach! = CASCADE, $rerank: Boolean! = false) {{
          search(scope: $s, query: $q, limit: $limit, reach: $reach, filter: $filter,
                 rerank: $rerank) {{ score signals memory {{ {MEMORY} }} }} }}"""
        return self.call(query, s=scope, q=text, **options)

    def found(self, scope, text, **options):
        return [hit["memory"]["text"] for hit in self.search(scope, text, **options)]

    def context(self, scope, text, **options):
        query = f"""query($s: ScopeInput!, $q: String!, $budget: BudgetInput, $filter: MemoryFilter,
                          $rerank: Boolean! = false, $timezone: String) {{
          context(scope: $s, query: $q, budget: $budget, filter: $filter, rerank: $rerank,
                  timezone: $timezone) {{
            text items {{ text score reason continued memory {{ {MEMORY} }} }} }} }}"""
        return self.call(query, s=scope, q=text, **options)

    def block(self, scope, text, **options):
        return self.context(scope, text, **options)["text"]

    def memory(self, id, fields=MEMORY):
        return self.call(f"query($id: ID!) {{ memory(id: $id) {{ {fields} }} }}", id=id)

    def page(self, scope, fields=MEMORY, **options):
        query = f"""query($s: ScopeInput!, $filter: MemoryFilter, $first: Int! = 1000, $after: String) {{
          memories(scope: $s, filter: $filter, first: $first, after: $after) {{
            totalCount pageInfo {{ hasNextPage endCursor }} nodes {{ {fields} }} }} }}"""  # noqa: E501
        return self.call(query, s=scope, **options)

    def texts(self, scope, **filter):
        return [node["text"] for node in self.page(scope, filter=filter)["nodes"]]

    def entities(self, scope, name=None, fields="id name type"):
        query = f"""query($s: ScopeInput!, $n: String) {{
          entities(scope: $s, name: $n) {{ nodes {{ {fields} }} }} }}"""
        return self.call(query, s=scope, n=name)["nodes"]

    def thread(self, scope):
        query = "query($s: ScopeInput!) { thread(scope: $s) { tokens messages { text layer } } }"
        return self.call(query, s=scope)

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").status_code == 200
        return False


def _inputs(items):
    return [{"text": item} if isinstance(item, str) else item for item in items]


def changed(settings, **changes):
    return type(settings)(**settings.model_dump() | changes)


def eventually(condition, seconds=180):
    """Wait for a condition. The deadline only keeps a failure from hanging the suite."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)
    return result


@contextmanager
def running(settings, key=None):
    """The whole service, on a thread of this process. Gives a client, with the service on it."""
    with start_blocking_portal() as portal:
        opening = portal.wrap_async_context_manager(open_service(settings, runs=True))
        with opening as service, serving_on(portal, service, settings, key) as client:
            REPLICAS.append(client)
            try:
                yield client
            finally:
                REPLICAS.remove(client)


@contextmanager
def serving_on(portal, service, settings, key=None):
    """A port for a service that is running on the portal's thread."""
    app = Api(settings)
    app.attach(service)
    with (
        http_server.listen(settings, "127.0.0.1", 0) as listener,
        portal.wrap_async_context_manager(http_server.serving(app, listener)),
    ):
        client = Client(listener.getsockname()[1], key)
        client.service, client.portal = service, portal
        with client.http:
            yield client


def start_only(settings, **options):
    async def start():
        async with open_service(settings, writes=False, **options):
            pass

    asyncio.run(start())


def rows_of(driver, query, **values):
    return [row.data() for row in driver.execute_query(query, values).records]


def exported(client, scope=None):
    client.portal.call(export, client.service.database, scope, target := io.BytesIO())
    return target.getvalue()


def run_upkeep(client, **options):
    return client.portal.call(lambda: client.service.upkeep.run(**options))


def clear(cypher):
    cypher("MATCH (n) DETACH DELETE n")
    cypher("DROP INDEX memory_vectors IF EXISTS")
    cypher("DROP INDEX statement_vectors IF EXISTS")
