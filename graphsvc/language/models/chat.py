"""A client for an OpenAI-compatible `/chat/completions` route.

It sends no temperature, stop or token limit: reasoning models refuse some of those, and can spend
a whole limit on thinking. Secrets are masked in all that it sends. Mask a text before putting it
into JSON too, since escaping can hide one.
"""

import asyncio
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import httpx
from pydantic import AliasPath, BaseModel, Field, NonNegativeInt, ValidationError

from graphsvc.language.models.endpoints import REFUSED, refusal, route
from graphsvc.language.models.usage import Usage, UsageMeter
from graphsvc.language.text.secrets import masked
from graphsvc.observability.tracing import Tracing
from graphsvc.settings import Settings
from graphsvc.shared.errors import ModelError, PromptError, SetupError
from graphsvc.shared.limits import MAX_TEXT_CHARS
from graphsvc.shared.retry_after import retry_after

log = logging.getLogger(__name__)

Message = Mapping[str, Any]

RETRY_SECONDS = (0.5, 2)
# A longer Retry-After is left to the caller, which can wait without holding a slot.
MAX_PAUSE_SECONDS = 5

_BUSY = (408, 429, 500, 502, 503, 504)
_CUT_OFF = {"length": "ran out of tokens", "content_filter": "was stopped by a content filter"}
_FILTERED = re.compile(r"content[ _](?:filter|policy|management)", re.IGNORECASE)
# A chat template may open the thought itself, and a token limit may leave it unclosed.
_THOUGHT = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)|\A(?:(?!<think>).)*?</think>", re.DOTALL)


class _Function(BaseModel):
    name: str
    arguments: str | dict[str, Any] = ""


class ToolCall(BaseModel):
    id: str
    type: str = "function"
    function: _Function


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[ToolCall] | None = None


class _Choice(BaseModel):
    message: _Message
    raw_message: dict[str, Any] = Field(validation_alias=AliasPath("message"))
    finish_reason: str | None = None


class _Details(BaseModel):
    reasoning_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    completion_tokens_details: _Details | None = None

    def value(self) -> Usage:
        output = self.completion_tokens or 0
        reasoning = (self.completion_tokens_details or _Details()).reasoning_tokens or 0
        # A part cannot exceed the whole, so such a server has counted the two apart.
        output += reasoning * (reasoning > output)
        # Gemini counts its thinking in the total alone.
        unlisted = max(0, (self.total_tokens or 0) - (self.prompt_tokens or 0) - output)
        is_thought = self.completion_tokens is not None
        return Usage(self.prompt_tokens or 0, output + unlisted, reasoning or unlisted * is_thought)


class _Completion(BaseModel):
    model: str | None = None
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@dataclass(frozen=True)
class Reply:
    """Has text, or calls, or both. The model's reasoning is no part of the text.

    `message` is as it came. Some models refuse a tool's result unless they get all of that back.
    """

    text: str
    calls: Sequence[ToolCall]
    message: Message


class ChatModel:
    def __init__(self, settings: Settings, tracing: Tracing) -> None:
        self._url = settings.llm_url and route(str(settings.llm_url), "chat/completions")
        self._model = settings.llm_model
        self._seconds = settings.llm_timeout_seconds
        self._tracing = tracing
        self.mask = masked if settings.mask_secrets else str
        self._key = settings.llm_key.get_secret_value() if settings.llm_key else None
        self._without_reasoning: set[str] = set()
        self._without_tools: set[str] = set()
        self._client = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(None, connect=5),
        )

    @property
    def is_set(self) -> bool:
        return bool(self._url and self._model)

    def require(self, model: str | None) -> tuple[httpx.URL, str]:
        name = model or self._model
        if not (self._url and name):
            raise SetupError("No chat model is set. Set GRAPHSVC_LLM_URL and GRAPHSVC_LLM_MODEL.")
        return self._url, name

    async def reply(
        self,
        messages: Sequence[Message],
        meter: UsageMeter,
        *,
        model: str | None = None,
        tools: Sequence[Message] = (),
        may_be_empty: bool = False,
    ) -> Reply:
        url, name = self.require(model)
        messages = await asyncio.to_thread(lambda: list(map(self._masked, messages)))
        with self._tracing.span(f"chat {name}", "llm") as span:
            provider = dict.fromkeys(("gen_ai.system", "gen_ai.provider.name"), "openai")
            span.set(provider | {"gen_ai.request.model": name})
            span.text("input", {"messages": messages})
            completion = await self._complete(url, {"model": name, "messages": messages}, tools)
            usage = (completion.usage or _Usage()).value()
            meter.usage += usage
            span.set({"gen_ai.response.model": completion.model, **usage.attributes})
            reply = _reply_in(completion.choices[0], may_be_empty)
            span.text("output", reply.text)
            return reply

    async def close(self) -> None:
        await self._client.aclose()

    def _masked(self, message: Message) -> Message:
        """The model's own call of a tool goes back unchanged."""
        if message.get("tool_calls"):
            return message
        return {**message, "content": self.mask(message["content"])}

    async def _complete(
        self, url: httpx.URL, body: dict[str, Any], tools: Sequence[Message]
    ) -> _Completion:
        try:
            async with asyncio.timeout(self._seconds):
                sent = self._post_with_tools(url, body, tools) if tools else self._post(url, body)
                response = await sent
        except TimeoutError:
            raise _failure(f"did not answer in {self._seconds:g} seconds", 0) from None
        except httpx.HTTPError as error:
            raise _failure(f"did not answer ({type(error).__name__})", 0) from error
        if not response.is_success:
            status = response.status_code
            if status in REFUSED:
                said = _about(refusal(response, self._key))
                raise PromptError(said, is_certain=bool(_FILTERED.search(response.text)))
            wait = retry_after(response.headers) if status in _BUSY or status >= 500 else None
            raise _failure(refusal(response, self._key), wait)
        try:
            return _Completion.model_validate_json(response.content)
        except ValidationError as error:
            raise _failure("did not answer with a chat completion") from error

    async def _post_with_tools(
        self, url: httpx.URL, body: dict[str, Any], tools: Sequence[Message]
    ) -> httpx.Response:
        """Some models take tools only with reasoning off, and some servers take none."""
        model, full, off = body["model"], body | {"tools": tools}, {"reasoning_effort": "none"}
        is_off = model in self._without_reasoning
        response = await self._post(url, full | off if is_off else full)
        if not is_off and _refuses(response, "reasoning_effort"):
            response = await self._post(url, full | off)
            if response.is_success:
                self._without_reasoning.add(model)
                log.warning("%s takes tools only without reasoning, which is now off.", model)
        if _refuses(response, "tool") or _refuses(response, "reasoning_effort"):
            response = await self._post(url, body)
            if response.is_success and model not in self._without_tools:
                self._without_tools.add(model)
                log.warning("%s takes no tools, so AGENT steps cannot add checkpoints.", model)
        return response

    async def _post(self, url: httpx.URL, body: dict[str, Any]) -> httpx.Response:
        for pause in RETRY_SECONDS:
            response = await self._client.post(url, json=body)
            asked = retry_after(response.headers)
            if response.status_code not in _BUSY or asked > MAX_PAUSE_SECONDS:
                return response
            await asyncio.sleep(max(pause, asked))
        return await self._client.post(url, json=body)


def without_thought(content: str) -> str:
    return _THOUGHT.sub("", content).strip()


def _refuses(response: httpx.Response, word: str) -> bool:
    return response.status_code in (400, 422) and word in response.text.lower()


def _reply_in(choice: _Choice, may_be_empty: bool) -> Reply:
    if cause := _CUT_OFF.get((choice.finish_reason or "").lower()):
        raise PromptError(_about(f"{cause} before it had finished its reply"), is_certain=True)
    content = choice.message.content or choice.message.refusal or ""
    if isinstance(content, list):
        content = "".join(part.text for part in content if part.type == "text")
    text = without_thought(content)
    reply = Reply(text, choice.message.tool_calls or (), {"role": "assistant"} | choice.raw_message)
    if not (reply.text or reply.calls or may_be_empty):
        raise _failure("gave an empty reply")
    if len(reply.text) > MAX_TEXT_CHARS:
        raise _failure(f"gave a reply over the limit of {MAX_TEXT_CHARS} characters")
    return reply


def _failure(what: str, wait: float | None = None) -> ModelError:
    return ModelError(_about(what), wait)


def _about(what: str) -> str:
    return f"The model at GRAPHSVC_LLM_URL {what}."
