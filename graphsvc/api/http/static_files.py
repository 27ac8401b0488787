"""The explorer's files. They hold no data, so they need no key."""

import asyncio
from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response

from graphsvc.runtime.downloads import CondaPin, cached_folder, unpack_conda

_FOLDER = Path(__file__).parents[2] / "explorer"
# conda-forge has vis-network only within pyvis, none of whose Python we use.
_GRAPH_LIBRARY = CondaPin(
    "noarch/pyvis-0.3.2-pyhd8ed1ab_1.conda",
    "3bfa28fbbca73a8db914341ae58c0049757182c9d9c925c378719996b9a26bf1",
    300_000,
)
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    # The graph library writes styles of its own into the page.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class StaticFiles:
    def __init__(self, cache_dir: Path) -> None:
        found = (file for file in _FOLDER.rglob("*") if file.suffix in _TYPES)
        self._files = {file.relative_to(_FOLDER).as_posix(): file for file in found}
        self._library_folder = cache_dir / "vis-network-9.1.2"

    async def graph_library(self) -> Path:
        """It is fetched into the download cache once."""
        fetch = partial(unpack_conda, "the explorer's graph library", [_GRAPH_LIBRARY])
        folder = await asyncio.to_thread(cached_folder, self._library_folder, fetch)
        return folder / "site-packages/pyvis/lib/vis-9.1.2/vis-network.min.js"

    async def send(self, request: Request) -> Response:
        name = "/".join(request.path_params.values()) or "index.html"
        file = await self.graph_library() if name == "vis-network.js" else self._files.get(name)
        if file:
            return FileResponse(file, headers=_HEADERS, media_type=_TYPES[file.suffix])
        return PlainTextResponse("Not Found", 404)
