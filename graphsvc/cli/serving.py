"""`graphsvc serve`, and the further worker processes that share its port and its database."""

import asyncio
import logging
import multiprocessing
import os
import socket
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from graphsvc.cli.runner import run
from graphsvc.runtime.processes import exit_with_parent
from graphsvc.settings import Settings

log = logging.getLogger(__name__)

RESTART_SECONDS = 2


@dataclass(frozen=True)
class Serve:
    """This process is the first of the `workers`, and starts the others."""

    host: str
    port: int
    workers: int

    async def run(self, settings: Settings) -> None:
        if self.workers == 1:
            return await self._serve(settings)
        with tempfile.TemporaryDirectory(prefix="graphsvc-metrics-") as folder:
            # prometheus_client reads this as it is imported.
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            return await self._serve(settings)

    async def _serve(self, settings: Settings) -> None:
        from graphsvc.api.http import server

        with server.listen(settings, self.host, self.port) as listener:
            others = partial(self._run_others, listener, settings.data_dir)
            await server.serve(settings, self.host, listener, others)

    async def _run_others(self, listener: socket.socket, data_dir: Path) -> None:
        async with asyncio.TaskGroup() as group:
            for _ in range(self.workers - 1):
                group.create_task(self._keep_alive(listener, data_dir))

    async def _keep_alive(self, listener: socket.socket, data_dir: Path) -> None:
        from prometheus_client.multiprocess import mark_process_dead

        spawn = multiprocessing.get_context("spawn")
        while True:
            worker = spawn.Process(target=_work, args=(self.host, listener, data_dir))
            worker.start()
            try:
                while worker.is_alive():  # noqa: ASYNC110
                    await asyncio.sleep(0.5)
            finally:
                worker.terminate()
                await asyncio.to_thread(worker.join)
            mark_process_dead(worker.pid)  # type: ignore[no-untyped-call]
            await asyncio.sleep(RESTART_SECONDS)
            log.warning(
                "Worker %s stopped with status %s, and is replaced", worker.pid, worker.exitcode
            )


def _work(host: str, listener: socket.socket, data_dir: Path) -> None:
    exit_with_parent()
    from graphsvc.api.http.server import serve_as_worker

    run(lambda settings: serve_as_worker(settings, host, listener), data_dir, as_server=True)
