"""The explorer's files. They hold no data, so they need no key."""

from importlib.metadata import distribution
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response

_FOLDER = Path(__file__).parents[2] / "explorer"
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
    def __init__(self) -> None:
        found = (file for file in _FOLDER.rglob("*") if file.suffix in _TYPES)
        self._files = {file.relative_to(_FOLDER).as_posix(): file for file in found}
        library = distribution("pyvis").locate_file("pyvis/lib/vis-9.1.2/vis-network.min.js")
        self._files["vis-network.js"] = Path(str(library))

    async def send(self, request: Request) -> Response:
        if file := self._files.get("/".join(request.path_params.values()) or "index.html"):
            return FileResponse(file, headers=_HEADERS, media_type=_TYPES[file.suffix])
        return PlainTextResponse("Not Found", 404)
