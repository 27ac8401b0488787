"""Three ways to turn texts into vectors: ONNX Runtime, PyTorch, and an HTTP endpoint."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Protocol

import httpx
import numpy as np
import psutil
from more_itertools import chunked
from pydantic import BaseModel, ValidationError

from graphsvc.errors import UnavailableError
from graphsvc.language.models.endpoints import route
from graphsvc.language.models.runtime import OnnxModel, Vector, give_way
from graphsvc.telemetry import silence_dependencies


class Encoder(Protocol):
    async def one(self, text: str) -> Vector:
        """Encode a question, which someone is waiting for."""

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]: ...

    async def close(self) -> None: ...


class OnnxEncoder:
    """Questions have their own queue. Passages get a core each.

    A question is spread over cores only where there are plenty: on two, the threads wait for each
    other for longer than they save.
    """

    def __init__(self, folder: Path) -> None:
        cores = psutil.cpu_count() or 1
        self._bulk = OnnxModel(folder)
        self._quick = OnnxModel(folder, min(cores // 2, 4)) if cores >= 4 else self._bulk
        self._questions = ThreadPoolExecutor(max(1, cores // 4), "embed-question")
        self._passages = ThreadPoolExecutor(min(cores, 16), "embed-passage", give_way)

    async def one(self, text: str) -> Vector:
        return await asyncio.wrap_future(self._questions.submit(self._quick.run, text))

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        # A slice at a time, so that a small write need not wait for the end of a large one.
        vectors: list[Vector] = []
        for batch in chunked(texts, 64):
            jobs = [self._passages.submit(self._bulk.run, text) for text in batch]
            vectors += await asyncio.gather(*map(asyncio.wrap_future, jobs))
        return vectors

    async def close(self) -> None:
        for pool in (self._questions, self._passages):
            pool.shutdown(wait=False, cancel_futures=True)


class TorchEncoder:
    """For a GPU, which sentence-transformers picks by itself, and for models with no ONNX form."""

    def __init__(self, name: str) -> None:
        silence_dependencies()
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(name)
        self._thread = ThreadPoolExecutor(1, "embed")
        self.prompts: dict[str, str] = {k: text for k, text in self._model.prompts.items() if text}

    async def one(self, text: str) -> Vector:
        return (await self.many([text]))[0]

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        vectors: list[Vector] = []
        for batch in chunked(texts, 32):
            job = self._thread.submit(self._model.encode, batch, prompt="", show_progress_bar=False)
            vectors.extend(await asyncio.wrap_future(job))
        return vectors

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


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
            # Callers are counted at the door. A limit here would make questions wait for writes.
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
