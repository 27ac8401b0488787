"""A data folder: who holds it, and how to reach the database that runs in it."""

import secrets
from pathlib import Path

import psutil
from filelock import FileLock, Timeout
from pydantic import BaseModel

from graphsvc.shared.errors import SetupError


class ServerInfo(BaseModel):
    """The database last started in a folder, and the service that started it."""

    service_pid: int
    shared: bool
    neo4j_version: str
    port: int

    @property
    def uri(self) -> str:
        return f"bolt://127.0.0.1:{self.port}"


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.home = path / "neo4j"
        self.log = path / "neo4j.log"
        self._server_info = path / "server.json"
        self._password = path / "password"
        # The system drops this lock when its holder dies, so a crash leaves nothing to clean.
        self._lock = FileLock(path / "lock", thread_local=False)

    def acquire(self) -> bool:
        """Take the folder, unless another process has it."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
            self.home.mkdir(mode=0o700, exist_ok=True)
        except Timeout:
            return False
        except OSError as error:
            raise SetupError(f"Cannot use {self.path} as the data folder: {error}") from error
        return True

    def release(self) -> None:
        self._lock.release()

    def server_info(self) -> ServerInfo | None:
        if not self._server_info.is_file():
            return None
        return ServerInfo.model_validate_json(self._server_info.read_bytes())

    def record(self, server_info: ServerInfo) -> None:
        write_private(self._server_info, server_info.model_dump_json())

    def password(self) -> str:
        if not self._password.is_file():
            write_private(self._password, secrets.token_hex(24))
        return self._password.read_text()

    def neo4j_processes(self) -> list[psutil.Process]:
        """The Neo4j processes that run on this folder, including any that a dead service left."""
        processes = psutil.process_iter(["cmdline"])
        return [each for each in processes if self.home_flag in (each.info["cmdline"] or ())]

    def log_tail(self) -> str:
        """The end of Neo4j's log, without stack traces, for an error message."""
        lines = self.log.read_text(errors="replace").splitlines()
        causes = [line for line in lines if not line.lstrip().startswith(("at ", "...", "WARNING"))]
        return f"The end of {self.log}:\n" + "\n".join(causes[-8:])

    @property
    def home_flag(self) -> str:
        return f"--home-dir={self.home}"


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner reads, and that is never seen half written."""
    partial = path.with_suffix(".partial")
    partial.touch(mode=0o600)
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
