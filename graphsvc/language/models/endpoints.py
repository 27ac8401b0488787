"""OpenAI-compatible servers: the URL of a route, and a client for `/embeddings`."""

import asyncio
from collections.abc import Sequence
from itertools import chain

import httpx
import numpy as np
from more_itertools import chunked
from pydantic import BaseModel, ValidationError

from graphsvc.errors import UnavailableError
from graphsvc.language.models.runtime import Vector


def route(url: str, name: str) -> httpx.URL:
    """Users give the bare host, the base that ends in /v1, or the whole route."""
    base = httpx.URL(url)
    path = base.path.rstrip("/").removesuffix(f"/{name}") or "/v1"
    return base.copy_with(path=f"{path}/{name}")


class _Embedding(BaseModel):
    index: int
    embedding: list[float]


class _Embeddings(BaseModel):
    data: list[_Embedding]


class RemoteEncoder:
    """A client for an OpenAI-compatible `/embeddings` route."""

    BATCH = 32
    # An endpoint refuses a text past its model's window, where a local model would cut it.
    # A token is never under a byte, so this fits the 4,096 tokens of e5-mistral with its prefix.
    MAX_BYTES = 4000

    def __init__(self, url: str, model: str, key: str | None, seconds: float) -> None:
        self._url = route(url, "embeddings")
        self._model = model
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._seconds = seconds
        self._client = httpx.AsyncClient(
            headers=headers,
            timeout=httpx.Timeout(None, connect=5),
            # Admission control limits the callers. A limit here would make questions wait for
            # writes.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
        )

    async def one(self, text: str) -> Vector:
        return (await self._request([text]))[0]

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        return list(chain(*[await self._request(batch) for batch in chunked(texts, self.BATCH)]))

    async def close(self) -> None:
        await self._client.aclose()

    async def _request(self, texts: Sequence[str]) -> list[Vector]:
        cut = [text.encode()[: self.MAX_BYTES].decode(errors="ignore") for text in texts]
        body = {"model": self._model, "input": cut, "encoding_format": "float"}
        try:
            async with asyncio.timeout(self._seconds):
                response = await self._client.post(self._url, json=body)
            response.raise_for_status()
            rows = _Embeddings.model_validate_json(response.content).data
        except TimeoutError:
            raise _failure(f"did not answer in {self._seconds:g} seconds") from None
        except httpx.HTTPStatusError as error:
            raise _failure(f"answered HTTP {error.response.status_code}") from error
        except httpx.HTTPError as error:
            raise _failure(f"did not answer ({type(error).__name__})") from error
        except ValidationError as error:
            raise _failure("did not answer with a list of embeddings") from error
        rows.sort(key=lambda row: row.index)
        if [row.index for row in rows] != list(range(len(texts))):
            raise _failure(f"gave {len(rows)} embeddings that do not match the {len(texts)} texts")
        return [np.array(row.embedding, dtype=np.float32) for row in rows]


def _failure(what: str) -> UnavailableError:
    return UnavailableError(f"The endpoint at GRAPHSVC_EMBEDDING_URL {what}.")
