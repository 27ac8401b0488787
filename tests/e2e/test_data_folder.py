"""A server's data folder: who may use it, and how it survives signals and crashes."""

import subprocess

import psutil

from graphsvc.store.managed.folder import DataFolder
from tests.support.api import eventually
from tests.support.processes import cli, command, serving


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def watchdog_of(process):
    children = psutil.Process(process.pid).children()
    return next(
        (c for c in children if not is_gone(c) and "watchdog" in " ".join(c.cmdline())), None
    )


def test_a_folder_survives_every_kind_of_stop(tmp_path, user):
    folder = DataFolder(tmp_path / "data")
    with serving(folder.path) as (process, api):
        api.remember(user, "The kiln is in the barn.")
        (database,) = folder.neo4j_processes()
        database.kill()
        eventually(lambda: is_gone(database) and api.is_ready())

        api.remember(user, {"text": "Before the database is orphaned", "pinned": True})
        (orphan,) = folder.neo4j_processes()
        watchdog_of(process).kill()
        process.kill()

    # The next server stops the orphan, and is killed while its own database is starting.
    with subprocess.Popen(command("serve", "--data-dir", folder.path, "--port", 0)) as process:
        try:
            eventually(
                lambda: is_gone(orphan) and folder.neo4j_processes() and watchdog_of(process)
            )
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()
    eventually(lambda: all(map(is_gone, children)))

    # With no server, a command runs the database itself, and takes it down again.
    options = "--user", user["userId"], "--data-dir", folder.path
    block = cli("ask", "Where is my kiln?", *options).stdout
    assert "The kiln is in the barn." in block and "Before the database is orphaned" in block
    assert folder.neo4j_processes() == []


def test_a_second_server_on_a_folder_says_so(api, data_dir):
    result = cli("serve", "--data-dir", data_dir, "--port", 0)
    assert result.returncode == 1
    assert "is in use by another graphsvc" in result.stderr
    assert "Traceback" not in result.stderr
    assert api.is_ready()


def test_listening_beyond_loopback_needs_a_key(tmp_path):
    result = cli("serve", "--host", "0.0.0.0", "--port", 0, "--data-dir", tmp_path)
    assert (result.returncode, "GRAPHSVC_ADMIN_KEY" in result.stderr) == (1, True)
