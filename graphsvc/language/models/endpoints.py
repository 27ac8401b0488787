"""OpenAI-compatible servers: a route's URL, a refusal's words, and a client for `/embeddings`."""

import asyncio
import re
from collections.abc import Sequence
from itertools import chain

import httpx
import numpy as np
from more_itertools import chunked, divide
from pydantic import BaseModel, ValidationError

from graphsvc.language.models.runtime import Vector
from graphsvc.shared.errors import UnavailableError
from graphsvc.shared.retry_after import retry_after

# The least pauses after a 429. Quotas are mostly by the minute, and a write can wait for that.
WRITE_PAUSES = 0.5, 1, 2, 4, 8, 16, 32
MAX_WRITE_WAIT_SECONDS = 120
QUESTION_PAUSES = 0.1, 0.5
MAX_QUESTION_WAIT_SECONDS = 2
# What servers answer to a text or a batch that is too long.
REFUSED = 400, 413, 422
# llama.cpp answers 500 instead. Any other 500 must not shorten a text.
_TOO_LONG = re.compile(r"too (?:large|long)|batch size", re.IGNORECASE)


def route(url: str, name: str) -> httpx.URL:
    """Users give the bare host, the base that ends in /v1, or the whole route."""
    base = httpx.URL(url)
    path = base.path.rstrip("/").removesuffix(f"/{name}") or "/v1"
    return base.copy_with(path=f"{path}/{name}")


def refusal(response: httpx.Response, key: str | None) -> str:
    """The status and the server's own explanation, which may quote the key."""
    said = response.text.replace(key, "…") if key else response.text
    return f"answered HTTP {response.status_code}: {' '.join(said.split())[:300]}"


class _Embedding(BaseModel):
    # Gemini leaves it out when it is 0.
    index: int = 0
    embedding: list[float]


class _Embeddings(BaseModel):
    data: list[_Embedding]


class RemoteEncoder:
    """A client for an OpenAI-compatible `/embeddings` route."""

    BATCH = 32
    # A token is never under a byte, so this fits the 4,096 tokens of e5-mistral with its prefix.
    MAX_BYTES = 4000
    # No model's window is shorter, so a text of this size is refused for another reason.
    MIN_BYTES = 128

    def __init__(self, url: str, model: str, key: str | None, seconds: float) -> None:
        self._url = route(url, "embeddings")
        self._model = model
        self._key = key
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
        return (await self._embed([text], QUESTION_PAUSES, MAX_QUESTION_WAIT_SECONDS))[0]

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        vectors: list[Vector] = []
        for batch in chunked(texts, self.BATCH):
            vectors += await self._embed(batch, WRITE_PAUSES, MAX_WRITE_WAIT_SECONDS)
        return vectors

    async def close(self) -> None:
        await self._client.aclose()

    async def _embed(
        self, texts: Sequence[str], pauses: Sequence[float], max_wait: float
    ) -> list[Vector]:
        """An endpoint refuses a text past its model's window, where a local model would cut it.

        No two word that alike, so a refused batch is halved, and a refused text is shortened. A
        text's vector thus never depends on what shared its batch.
        """
        texts = [_cut(text, self.MAX_BYTES) for text in texts]
        response = await self._post_patiently(texts, pauses, max_wait)
        if response.is_success:
            return _vectors_in(response, len(texts))
        size = max(len(text.encode()) for text in texts)
        is_too_long = response.status_code == 500 and _TOO_LONG.search(response.text)
        if not (response.status_code in REFUSED or is_too_long) or (
            len(texts) == 1 and size <= self.MIN_BYTES
        ):
            raise _failure(refusal(response, self._key))
        parts = divide(2, texts) if len(texts) > 1 else [iter([_cut(texts[0], size * 3 // 4)])]
        return list(chain(*[await self._embed(list(each), pauses, max_wait) for each in parts]))

    async def _post_patiently(
        self, texts: Sequence[str], pauses: Sequence[float], max_wait: float
    ) -> httpx.Response:
        for least in pauses:
            response = await self._post(texts)
            pause = max(least, retry_after(response.headers))
            if response.status_code != 429 or (max_wait := max_wait - pause) < 0:
                return response
            await asyncio.sleep(pause)
        return await self._post(texts)

    async def _post(self, texts: Sequence[str]) -> httpx.Response:
        body = {"model": self._model, "input": texts, "encoding_format": "float"}
        try:
            async with asyncio.timeout(self._seconds):
                return await self._client.post(self._url, json=body)
        except TimeoutError:
            raise _failure(f"did not answer in {self._seconds:g} seconds") from None
        except httpx.HTTPError as error:
            raise _failure(f"did not answer ({type(error).__name__})") from error


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _vectors_in(response: httpx.Response, count: int) -> list[Vector]:
    try:
        rows = _Embeddings.model_validate_json(response.content).data
    except ValidationError as error:
        raise _failure("did not answer with a list of embeddings") from error
    rows.sort(key=lambda row: row.index)
    # Where no row has an index, their order is that of the texts.
    if [row.index for row in rows] not in (list(range(count)), [0] * count):
        raise _failure(f"gave {len(rows)} embeddings that do not match the {count} texts")
    return [np.array(row.embedding, dtype=np.float32) for row in rows]


def _failure(what: str) -> UnavailableError:
    return UnavailableError(f"The endpoint at GRAPHSVC_EMBEDDING_URL {what}.")
