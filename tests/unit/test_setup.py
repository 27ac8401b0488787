"""Checks of Neo4j's and Java's versions, and the cache of downloads."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphsvc.downloads import cached_folder, checked_file
from graphsvc.errors import SetupError
from graphsvc.settings import Settings
from graphsvc.store.database import require_version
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
