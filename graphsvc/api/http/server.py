"""Serves the API until a signal stops it."""

import asyncio
import gc
import ipaddress
import logging
import os
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn

from graphsvc.api.http.app import Api
from graphsvc.application.bootstrap import open_service
from graphsvc.runtime import jobs
from graphsvc.settings import Settings
from graphsvc.shared.errors import SetupError
from graphsvc.shared.limits import MAX_MESSAGE_BYTES

log = logging.getLogger(__name__)

FINISH_SECONDS = 120


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to the caller, who has a database to stop after this server."""
        yield


async def serve(
    settings: Settings,
    host: str,
    listener: socket.socket,
    beside: Callable[[], Coroutine[None, None, None]] | None = None,
) -> None:
    """Runs until it is cancelled, and then finishes the requests in flight.

    `beside` runs for as long as it is ready, and so while its database is up.
    """
    api = Api(settings, host)
    # With the other downloads, so that the machine can go offline after its first start.
    await api.files.graph_library()
    async with (
        serving(api, listener) as stop,
        open_service(settings, runs=True, warm=True) as service,
    ):
        _tune_interpreter()
        api.attach(service)
        shown, port = f"[{host}]" if ":" in host else host, listener.getsockname()[1]
        log.info("Ready at http://%s:%d/graphql, with the explorer at /", shown, port)
        others = [asyncio.create_task(beside())] if beside else []
        try:
            await asyncio.Future()
        finally:
            await asyncio.gather(stop(), jobs.stop_tasks(others))


async def serve_as_worker(settings: Settings, host: str, listener: socket.socket) -> None:
    """Shares a server's socket and database, and accepts no connection until it is ready."""
    api = Api(settings, host)
    async with open_service(settings, join=True, runs=True, warm=True) as service:
        _tune_interpreter()
        api.attach(service)
        async with serving(api, listener):
            log.info("Worker %d is ready", os.getpid())
            await asyncio.Future()


def _tune_interpreter() -> None:
    # What is loaded by now is never freed, so the garbage collector need not scan it.
    gc.freeze()
    gc.set_threshold(20_000)
    # The event loop waits this long for the GIL, each time that another thread holds it.
    sys.setswitchinterval(0.0005)


@asynccontextmanager
async def serving(
    api: Api, listener: socket.socket
) -> AsyncIterator[Callable[[], Awaitable[None]]]:
    config = uvicorn.Config(
        api.app,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_max_size=MAX_MESSAGE_BYTES,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=FINISH_SECONDS,
    )
    server = _Server(config)
    task, mcp = map(asyncio.create_task, (server.serve([listener]), api.mcp.run()))

    async def stop() -> None:
        server.should_exit = True
        api.closing.set()
        await task
        await jobs.stop_tasks([mcp])
        await api.proxy.close()

    try:
        yield stop
    finally:
        await stop()


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = min(
            socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM)
        )
        if not (settings.admin_key or ipaddress.ip_address(address[0]).is_loopback):
            raise SetupError(f"Set GRAPHSVC_ADMIN_KEY to listen on {host}, beyond loopback.")
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise SetupError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    # Connections inherit it. Without it, a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
