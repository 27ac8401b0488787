"""The routes of an OpenAI-compatible server."""

import httpx


def route(url: str, name: str) -> httpx.URL:
    """Users give the bare host, the base that ends in /v1, or the whole route."""
    base = httpx.URL(url)
    path = base.path.rstrip("/").removesuffix(f"/{name}") or "/v1"
    return base.copy_with(path=f"{path}/{name}")
