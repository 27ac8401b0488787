"""Checks of Neo4j's and Java's versions, and the cache of downloads."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from graphsvc.runtime.downloads import cached_folder, checked_file
from graphsvc.settings import Settings
from graphsvc.shared.errors import SetupError
from graphsvc.store.database import Address, require_version
from graphsvc.store.managed import ctrl_c, watchdog
from graphsvc.store.managed.java import find_java


@pytest.mark.parametrize("version", ["4.4.40", "5.26.0", "2025.12.1", "2026.05.0"])
def test_an_old_server_is_told_the_version_it_needs(version):
    with pytest.raises(SetupError, match=rf"version {version}, and graphsvc needs 2026\.06"):
        require_version(version)


def test_a_wrong_java_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"does not run.*GRAPHSVC_JAVA_HOME"):
        find_java(Settings(java_home=tmp_path))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "java").write_text("#!/bin/sh\necho java.base@17.0.15\n")
    (tmp_path / "bin" / "java").chmod(0o755)
    with pytest.raises(SetupError, match="is Java 17"):
        find_java(Settings(java_home=tmp_path))


def test_java_starts_while_another_thread_changes_the_environment(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "java").write_text("#!/bin/sh\necho java.base@25\n")
    (tmp_path / "bin" / "java").chmod(0o755)
    settings, names = Settings(java_home=tmp_path), [f"CHANGING_{n}" for n in range(60)]
    with ThreadPoolExecutor() as pool:
        finding = pool.submit(lambda: {find_java(settings).program for _ in range(30)})
        while not finding.done():
            for name in names:
                os.putenv(name, "1")
            for name in names:
                os.unsetenv(name)
    assert finding.result() == {tmp_path / "bin" / "java"}


def test_a_download_is_checked_and_resumes_after_an_interruption(tmp_path):
    path, sha256 = tmp_path / "a.jar", hashlib.sha256(b"whole").hexdigest()

    def interrupted():
        path.write_bytes(b"who")
        raise ConnectionError("reset")

    with pytest.raises(SetupError, match=r"Could not download a\.jar: reset"):
        checked_file(path, sha256, interrupted)
    with pytest.raises(SetupError, match="discarded"):
        checked_file(path, sha256, lambda: path.write_bytes(b"other"))
    assert not path.exists()
    checked_file(path, sha256, lambda: path.write_bytes(b"whole"))
    assert checked_file(path, sha256, interrupted).read_bytes() == b"whole"


def test_a_half_filled_cache_folder_is_never_used(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder(tmp_path / "tool", interrupted)
    folder = cached_folder(tmp_path / "tool", lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]
    assert cached_folder(folder, interrupted) == folder


def test_only_a_cluster_is_retried_for_as_long_as_an_election_takes():
    uris = "bolt://db", "neo4j://db", "neo4j+s://db"
    assert [Address(uri, "", "").retry_seconds > 20 for uri in uris] == [False, True, True]


def test_on_windows_neo4j_has_its_own_console_and_is_stopped_by_ctrl_c(monkeypatch):
    """Windows itself is stood in for."""
    monkeypatch.setattr(watchdog, "sys", Mock(platform="win32", executable="python"))
    monkeypatch.setattr(watchdog, "subprocess", system := Mock(CREATE_NO_WINDOW=8))
    watchdog.stop(process := Mock(pid=41))
    command = ["python", "-m", ctrl_c.__name__, "41"]
    system.run.assert_called_once_with(command, check=False, creationflags=8)
    assert not (process.terminate.called or process.kill.called)
    # Had it no hold of the target's console, the signal would go to the user's own.
    kernel32 = Mock(**{"AttachConsole.return_value": 0})
    assert not ctrl_c.send(kernel32, 41) and not kernel32.GenerateConsoleCtrlEvent.called
