"""One real Neo4j and one service with the default models, shared by all tests.

Tests keep apart by using ids of their own.
"""

import os
from uuid import uuid4

import neo4j
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from graphsvc.settings import Settings
from graphsvc.store.managed.folder import DataFolder
from tests.support import running

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")

# The tests must never reach a database that the developer has set up.
for name in [name for name in os.environ if name.upper().startswith("GRAPHSVC_")]:
    if name not in ("GRAPHSVC_CACHE_DIR", "GRAPHSVC_JAVA_HOME"):
        del os.environ[name]


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="session")
def api(data_dir):
    with running(Settings(data_dir=data_dir)) as client:
        yield client


@pytest.fixture(scope="session")
def external(api, data_dir):
    """Settings for a second copy of the service on the same Neo4j."""
    folder = DataFolder(data_dir)
    return Settings(neo4j_uri=folder.occupant().uri, neo4j_password=folder.password())


@pytest.fixture(scope="session")
def cypher(external):
    auth = "neo4j", external.neo4j_password.get_secret_value()
    with neo4j.GraphDatabase.driver(
        external.neo4j_uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF"
    ) as driver:
        yield lambda query, **values: [
            r.data() for r in driver.execute_query(query, values).records
        ]


@pytest.fixture
def uid():
    return uuid4().hex


@pytest.fixture
def user(uid):
    return {"userId": uid}
