"""One real Neo4j and one service with the default models, shared by all tests.

Tests keep apart by using ids of their own.
"""

import gc
import os
import sys
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryDirectory
from unittest.mock import patch
from uuid import uuid4

import pytest
from anyio.from_thread import start_blocking_portal
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from benchmarks.support import harness
from graphsvc.client import Client
from graphsvc.runtime import clock
from graphsvc.settings import Settings
from graphsvc.store.managed import server
from graphsvc.store.managed.folder import DataFolder
from tests.support.api import ADMIN_KEY, REPLICAS, changed, clear, rows_of, running, serving_on
from tests.support.flows import Flows
from tests.support.remotes import ChatEndpoint, Receiver, on_a_thread
from tests.support.stepping import Stepper, paused
from tests.support.upstream import KEY as UPSTREAM_KEY
from tests.support.upstream import Upstream

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")

# The tests must never reach a database or a collector that the developer has set up.
_OURS = "GRAPHSVC_", "OTEL_", "LANGSMITH_", "LANGCHAIN_", "OPENAI_"
for name in [name for name in os.environ if name.upper().startswith(_OURS)]:
    if name not in ("GRAPHSVC_CACHE_DIR", "GRAPHSVC_JAVA_HOME"):
        del os.environ[name]
# The tests start many processes, none of which lives long enough to repay slow compiling.
os.environ["JAVA_TOOL_OPTIONS"] = (
    "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
    " -XX:ReservedCodeCacheSize=240m -XX:SweeperThreshold=90 -XX:MetaspaceSize=400m"
)
if sys.platform == "linux":
    os.environ["JAVA_TOOL_OPTIONS"] += " -XX:+UseTransparentHugePages -Xms768m -Xmn384m"
os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"
# mem0 reports its use unless it is told not to, and writes a file when it is imported.
_MEM0_FOLDER = TemporaryDirectory()
os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": _MEM0_FOLDER.name}
# With PyTorch and three agent frameworks imported, a full collection takes seconds.
gc.set_threshold(20_000)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that the workers end together.

    Those that drop indexes go last, since Neo4j then plans every query again.
    """
    first = dict.fromkeys(("test_releases", "test_export_restore", "test_data_folder"), -1)
    order = first | {"test_migrations": 1, "test_doctor": 1}
    items.sort(key=lambda item: order.get(item.path.stem, 0))


@pytest.fixture(scope="session", autouse=True)
def lasting_plans():
    """Planning each query again as these small graphs grow would only slow them down."""
    configuration = server.CONFIGURATION + "dbms.cypher.min_replan_interval=1h\n"
    with (
        patch("graphsvc.store.query_planning.REVIEW_SECONDS", 3600),
        patch.object(server, "CONFIGURATION", configuration),
    ):
        yield


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="session")
def chat():
    with on_a_thread(ChatEndpoint()) as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def settings(data_dir, chat):
    """They name no chat model, so only an agent that names its own has one.

    Time limits outlast any answer that a test holds back. A test of a limit sets a short one.
    """
    return Settings(
        data_dir=data_dir,
        llm_url=chat.url,
        llm_key=chat.KEY,
        webhook_allow="127.0.0.1",
        webhook_timeout_seconds=300,
        webhook_retry_seconds="0.1, 0.1",
    )


@pytest.fixture(scope="session")
def api(settings):
    with running(settings) as client:
        yield client


@pytest.fixture(scope="session")
def flows(api):
    return Flows(api)


@pytest.fixture(scope="session")
def external(api, settings):
    """Settings for a second replica of the service on the same Neo4j."""
    folder = DataFolder(settings.data_dir)
    return changed(settings, neo4j_uri=folder.server_info().uri, neo4j_password=folder.password())


@pytest.fixture(scope="session")
def other(external):
    """A second replica, which has a model for summaries and runs no steps."""
    with running(changed(external, llm_model="summariser", max_runs=0)) as replica:
        yield replica


@pytest.fixture
def serve_with(api, settings):
    """Puts the first replica on another port, with other settings for its API."""
    with ExitStack() as stack:

        def serve(**changes):
            served = serving_on(
                api.portal, api.service, changed(settings, **changes), changes.get("admin_key")
            )
            return stack.enter_context(served)

        yield serve


@pytest.fixture(scope="session")
def locked(api, settings):
    """The first replica with keys turned on, and a client that has the admin key."""
    keyed = changed(settings, admin_key=ADMIN_KEY, rate_limit=0)
    with serving_on(api.portal, api.service, keyed, ADMIN_KEY) as client:
        yield client


@pytest.fixture
def idle(api, settings, monkeypatch):
    """Keeps the first replica from taking runs, so that the test's own replica gets them."""
    monkeypatch.setattr(settings, "max_runs", 0)


@pytest.fixture
def stepped(api, cypher):
    """Stops the clock and each replica's jobs. Ask for `other` first, if the test needs it."""
    with ExitStack() as stack:
        for each in REPLICAS:
            stack.enter_context(paused(each))
        stepper = Stepper(api)
        with clock.injected(stepper.nanoseconds):
            yield stepper
        # A later test's subscriber would be told of these.
        cypher("MATCH (u:Update WHERE u.at > timestamp()) DELETE u")


@pytest.fixture
def receiver():
    with on_a_thread(Receiver()) as made:
        yield made


@pytest.fixture
def upstream():
    with on_a_thread(Upstream()) as made:
        yield made
        made.released.set()


@pytest.fixture
def proxy(serve_with, upstream):
    return serve_with(proxy=True, llm_url=upstream.url, llm_key=UPSTREAM_KEY)


@pytest.fixture(scope="session")
def driver(external):
    with harness.driver(external) as driver:
        yield driver


@pytest.fixture(scope="session")
def cypher(driver):
    return partial(rows_of, driver)


@pytest.fixture(scope="session")
def second_server(tmp_path_factory):
    """A spare Neo4j: the settings that reach it, and a way to query it."""
    own = Settings(data_dir=tmp_path_factory.mktemp("dätä folder"))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(server.managed_server(own, join=False)) as address,
    ):
        settings = changed(own, neo4j_uri=address.uri, neo4j_password=address.password)
        with harness.driver(settings) as driver:
            yield settings, partial(rows_of, driver)


@pytest.fixture
def empty(second_server):
    """The settings of another Neo4j with nothing in it, and a way to query it."""
    settings, cypher = second_server
    clear(cypher)
    return settings, cypher


@pytest.fixture
def uid():
    return uuid4().hex


@pytest.fixture
def user(uid):
    return {"userId": uid}


@pytest.fixture
def client(api, uid):
    """The product's own client, for a new user."""
    with Client(api.url, user_id=uid) as made:
        yield made


@pytest.fixture
def anyio_backend():
    return "asyncio"
