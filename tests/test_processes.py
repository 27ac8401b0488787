"""Real `graphsvc` processes: their commands, their signals and their deaths."""

import subprocess

import psutil

from graphsvc.store.managed.folder import DataFolder
from tests.support import cli, command, eventually, serving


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

        api.remember(user, "Before the database is orphaned")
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
    block = cli("ask", "Where is the kiln, and what is orphaned?", *options).stdout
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


def test_a_bad_setting_is_named():
    result = cli("ask", "Why?", "--user", "u", GRAPHSVC_NEO4J_HEAP_MB="plenty")
    assert result.stderr.startswith("graphsvc: GRAPHSVC_NEO4J_HEAP_MB: ")


def test_import_and_ask_join_a_running_server(api, data_dir, tmp_path, user):
    options = "--user", user["userId"], "--data-dir", data_dir
    log = tmp_path / "log.csv"
    log.write_text("role,content\nuser,ok\nuser,My locker is number 88.\nuser,ok\n")
    assert cli("import", log, *options).stdout == "Stored 3 turns; 0 were already there.\n"
    longer = log.rename(tmp_path / "renamed.csv")
    longer.write_text(longer.read_text() + "assistant,Noted.\n")
    assert cli("import", longer, *options).stdout == "Stored 1 turns; 3 were already there.\n"
    assert "My locker is number 88." in cli("ask", "Which locker is mine?", *options).stdout

    longer.write_text("role,content\nuser,Fine\nuser,\n")
    result = cli("import", longer, *options)
    assert (result.returncode, "row 3: has no text" in result.stderr) == (1, True)
    assert len(api.texts(user)) == 4


def test_the_demo_shows_memory_and_a_lesson_and_leaves_nothing(cypher, data_dir):
    result = cli("demo", "--data-dir", data_dir)
    assert result.returncode == 0, result.stderr
    output = " ".join(result.stdout.split())
    for expected in ("Bristol", "yesterday (19 April 2026)", "peanuts", "Biscuit", "(empty"):
        assert expected in output
    assert "Leeds" not in output
    assert output.count("of 900 characters") == 6
    first, second = output.partition("0 9 * * 1-5")[2].split("Its second run")
    assert "nothing is known yet) ERROR" in first
    assert "so split the ledger" in second and "SUCCESS" in second
    left = "MATCH (n) WHERE any(id IN [n.id, n.agentId] WHERE id STARTS WITH 'demo-') RETURN n"
    assert cypher(left) == []
