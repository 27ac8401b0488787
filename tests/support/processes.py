"""Real `graphsvc` processes."""

import os
import subprocess
import sys
from contextlib import contextmanager

from graphsvc.store.managed.server import free_port
from tests.support.api import Client, eventually


def command(*arguments):
    return [sys.executable, "-m", "graphsvc", *map(str, arguments)]


def cli(*arguments, **environment):
    return subprocess.run(
        command(*arguments),
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=600,
    )


def output_of(*arguments, cwd, **environment):
    """What any program prints. It must succeed."""
    given = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(
        arguments, cwd=cwd, env=given, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def environment_of(settings):
    """What sends a process to the same Neo4j."""
    return {
        "GRAPHSVC_NEO4J_URI": settings.neo4j_uri,
        "GRAPHSVC_NEO4J_PASSWORD": settings.neo4j_password.get_secret_value(),
    }


@contextmanager
def serving(folder, stderr=None, options=(), program=None, **environment):
    """A real `graphsvc serve` process, once it is ready."""
    port = free_port()
    arguments = [
        *(program or command()),
        *map(str, ("serve", "--data-dir", folder, "--port", port, *options)),
    ]
    with subprocess.Popen(arguments, env=os.environ | environment, stderr=stderr) as process:
        try:
            client = Client(port, environment.get("GRAPHSVC_ADMIN_KEY"))
            # The first to start on a machine also fetches Java, Neo4j and the models.
            eventually(lambda: process.poll() is not None or client.is_ready(), seconds=900)
            assert process.poll() is None
            yield process, client
        finally:
            process.terminate()
