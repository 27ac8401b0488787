"""Starts and stops the managed server in a data folder."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from string import Template

import psutil

from graphsvc.settings import Settings
from graphsvc.shared.errors import SetupError, UnavailableError
from graphsvc.store.database import Address, Database, is_store_failure, parse_version
from graphsvc.store.managed import watchdog
from graphsvc.store.managed.folder import DataFolder, ServerInfo, write_private
from graphsvc.store.managed.jars import NEO4J_VERSION, find_jars
from graphsvc.store.managed.java import Java, find_java
from graphsvc.store.managed.jvm import class_archive_options, jvm_options
from graphsvc.store.managed.sizing import Sizes, machine_mb, sizes_for, store_mb

log = logging.getLogger(__name__)

RESTART_SECONDS = 10
PROGRESS_SECONDS = 15
CONFIGURATION = Path(__file__).with_name("neo4j.conf").read_text()


@asynccontextmanager
async def managed_server(
    settings: Settings, *, join: bool, is_brief: bool = False
) -> AsyncIterator[Address]:
    """Run the folder's database for the length of the block.

    A short command may `join` the database of a `serve` that holds the folder. It waits for
    another short command to end, since that one's database could stop at any moment. A server that
    `is_brief` starts with less work, and never reaches its full speed.
    """
    folder = DataFolder(settings.data_dir)
    waiting = False
    while not folder.acquire():
        other = folder.server_info()
        other = other if other and psutil.pid_exists(other.service_pid) else None
        if not join:
            by = f" (process {other.service_pid})" if other else ""
            raise SetupError(
                f"The data folder {folder.path} is in use by another graphsvc{by}. "
                "Stop that one, or choose another folder with --data-dir."
            )
        if other and other.shared and await _listens(other.port):
            yield Address(other.uri, "neo4j", folder.password(), folder=folder.path)
            return
        if not waiting:
            log.info("Waiting for the graphsvc that is using %s", folder.path)
            waiting = True
        await asyncio.sleep(0.25)

    with ExitStack() as cleanup:
        cleanup.callback(folder.release)
        _refuse_downgrade(folder)
        java, jars = await asyncio.gather(
            asyncio.to_thread(find_java, settings), asyncio.to_thread(find_jars, settings.cache_dir)
        )
        sizes = sizes_for(settings, store_mb(folder.home), machine_mb())
        server_info = await asyncio.to_thread(_prepare, folder, sizes, java, jars, not join)
        options = jvm_options(java, sizes.heap_mb, is_brief=is_brief)
        running = cleanup.enter_context(ExitStack())

        async def start() -> subprocess.Popen[bytes]:
            running.close()
            log.info(
                "Starting Neo4j in %s, with %d MB of heap and %d of page cache", folder.path, *sizes
            )
            server = _launch(folder, options, java, jars, running)
            # No deadline: replaying the log after a crash takes as long as it takes.
            with reporting_progress(folder, "waiting for Neo4j to start"):
                while not await _listens(server_info.port):
                    if server.poll() is not None:
                        raise SetupError(f"Neo4j stopped as it started. {folder.log_tail()}")
                    await asyncio.sleep(0.1)
            return server

        address = Address(server_info.uri, "neo4j", folder.password(), folder=folder.path)
        cleanup.callback(asyncio.create_task(_keep_alive(await start(), start, address)).cancel)
        yield address


@contextmanager
def reporting_progress(folder: DataFolder, doing: str) -> Iterator[None]:
    """Log at intervals what the block is still `doing` with the folder's Neo4j."""

    async def report() -> None:
        for seconds in count(PROGRESS_SECONDS, PROGRESS_SECONDS):
            await asyncio.sleep(PROGRESS_SECONDS)
            log.info("Still %s after %d s. Neo4j's log is %s", doing, seconds, folder.log)

    task = asyncio.create_task(report())
    try:
        yield
    finally:
        task.cancel()


async def _keep_alive(
    server: subprocess.Popen[bytes],
    start: Callable[[], Awaitable[subprocess.Popen[bytes]]],
    address: Address,
) -> None:
    while True:
        await asyncio.sleep(1)
        if server.poll() is None and address.needs_check.is_set() and await _is_broken(address):
            log.warning("Neo4j has shut its database down, as it does after a failed write")
            server.kill()
        elif server.poll() is not None:
            log.warning("Neo4j has stopped, with status %d", server.returncode)
            try:
                server = await start()
            except (SetupError, OSError) as error:
                log.error("%s", error)
                await asyncio.sleep(RESTART_SECONDS)


async def _is_broken(address: Address) -> bool:
    """Whether a write fails in the store. Not while the disk is full, when a restart would too."""
    if address.is_full:
        return False
    address.needs_check.clear()
    probe = Database(replace(address, needs_check=asyncio.Event()))
    try:
        await probe.write("store.lock", stripes=[0])
    except UnavailableError as error:
        return is_store_failure(error.__cause__)
    finally:
        await probe.close()
    return False


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _refuse_downgrade(folder: DataFolder) -> None:
    last = folder.server_info()
    if last and parse_version(last.neo4j_version) > parse_version(NEO4J_VERSION):
        raise SetupError(
            f"{folder.path} was last opened by Neo4j {last.neo4j_version}, and this graphsvc runs "
            f"{NEO4J_VERSION}, which cannot read it. Upgrade graphsvc."
        )


def _prepare(folder: DataFolder, sizes: Sizes, java: Java, jars: Path, shared: bool) -> ServerInfo:
    for process in folder.neo4j_processes():
        watchdog.stop(process)
    port = free_port()
    (folder.home / "conf").mkdir(exist_ok=True)
    (folder.home / "conf" / "neo4j.conf").write_text(
        Template(CONFIGURATION).substitute(port=port, page_cache_mb=sizes.page_cache_mb)
    )
    if not folder.server_info():
        _set_password(folder, java, jars)
    server_info = ServerInfo(
        service_pid=os.getpid(), shared=shared, neo4j_version=NEO4J_VERSION, port=port
    )
    folder.record(server_info)
    return server_info


def _set_password(folder: DataFolder, java: Java, jars: Path) -> None:
    # Arguments in a file stay out of the process list.
    arguments = folder.home / "arguments"
    write_private(arguments, f"dbms\nset-initial-password\n{folder.password()}\n")
    result = subprocess.run(
        [java.program, "-cp", jars / "*", "org.neo4j.cli.AdminTool", f"@{arguments}"],
        env=_environment(folder),
        capture_output=True,
        text=True,
    )
    arguments.unlink()
    if result.returncode:
        raise SetupError(f"Could not set Neo4j's password: {result.stderr.strip()[-2000:]}")


def _launch(
    folder: DataFolder, options: list[str], java: Java, jars: Path, cleanup: ExitStack
) -> subprocess.Popen[bytes]:
    command = [
        str(java.program),
        *options,
        *class_archive_options(jars),
        *("-cp", str(jars / "*"), "org.neo4j.server.Neo4jCommunity"),
        *(folder.home_flag, f"--config-dir={folder.home / 'conf'}", "--console-mode"),
    ]
    with folder.log.open("wb") as output:
        server = subprocess.Popen(
            command,
            env=_environment(folder),
            cwd=folder.home,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            **watchdog.detached(),
        )
        cleanup.enter_context(
            subprocess.Popen(
                [sys.executable, "-m", watchdog.__name__, str(server.pid)],
                env=os.environ,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                **watchdog.detached(),
            )
        )
    cleanup.callback(server.poll)
    cleanup.callback(watchdog.stop, psutil.Process(server.pid))
    return server


def _environment(folder: DataFolder) -> dict[str, str]:
    ours = {"NEO4J_HOME": str(folder.home), "NEO4J_CONF": str(folder.home / "conf")}
    if sys.platform == "linux":
        # Under the C locale, Java cannot open a path that is not ASCII.
        ours |= {"LC_ALL": "C.UTF-8", "MALLOC_ARENA_MAX": "2"}
    return {name: value for name, value in os.environ.items() if "GRAPHSVC" not in name} | ours


async def _listens(port: int) -> bool:
    with suppress(OSError):
        _, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.close()
        return True
    return False
