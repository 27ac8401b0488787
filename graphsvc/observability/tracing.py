"""OpenTelemetry spans. Nothing is recorded or sent unless the user's variables ask for it."""

import asyncio
import hashlib
import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any, Literal

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.sdk.trace.sampling import Decision
from opentelemetry.util.re import parse_env_headers

from graphsvc.shared.errors import GraphsvcError, SetupError

Kind = Literal["chain", "tool", "llm", "retriever"]
Attributes = Mapping[str, str | int | None]

LANGSMITH = "https://api.smith.langchain.com"
FLUSH_SECONDS = 3
MAX_TEXT_CHARS = 16_000

_OPERATIONS = {
    "chain": "invoke_workflow", "tool": "execute_tool", "llm": "chat", "retriever": "retrieval"
}  # fmt: skip
_root_of: ContextVar[str | None] = ContextVar("root_of", default=None)


class Span:
    def __init__(self, inner: trace.Span, with_text: bool) -> None:
        self._inner = inner
        self._with_text = with_text and inner.is_recording()

    def set(self, attributes: Attributes) -> None:
        self._inner.set_attributes({k: v for k, v in attributes.items() if v is not None})

    def text(self, side: Literal["input", "output"], value: Any) -> None:
        if self._with_text and value is not None:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            self._inner.set_attribute(f"{side}.value", text[:MAX_TEXT_CHARS])

    def fail(self, message: str) -> None:
        """An error can quote what users wrote, so its message is sent only if their text is."""
        self._inner.set_status(trace.StatusCode.ERROR, message if self._with_text else "failed")


class Tracing:
    """The ids of a run's trace and root span are derived from the run's id.

    So any replica can add to the trace, and the one that ends the run sends the root span.
    """

    def __init__(self, *, with_text: bool = False) -> None:
        self._with_text = with_text
        self._provider: TracerProvider | None = None
        self._tracer: trace.Tracer = trace.NoOpTracer()
        if exporters := _exporters():
            name = os.environ.get("OTEL_SERVICE_NAME") or _resource_name() or "graphsvc"
            resource = Resource.create({"service.name": name})
            self._provider = TracerProvider(
                resource=resource, id_generator=_Ids(), shutdown_on_exit=False
            )
            # A batch is sent from a thread, and a full queue drops spans, so no one waits for it.
            for exporter in exporters:
                self._provider.add_span_processor(BatchSpanProcessor(exporter))
            self._tracer = self._provider.get_tracer("graphsvc")

    @contextmanager
    def span(
        self, name: str, kind: Kind, *, run_id: str | None = None, since: datetime | None = None
    ) -> Iterator[Span]:
        """A child of the current span, or else of the run's root span."""
        inside = trace.get_current_span().get_span_context().is_valid
        with self._span(name, kind, None if inside else self._under(run_id), since) as span:
            yield span

    @contextmanager
    def root(self, name: str, run_id: str, since: datetime) -> Iterator[Span]:
        token = _root_of.set(run_id)
        try:
            with self._span(name, "chain", Context(), since) as span:
                yield span
        finally:
            _root_of.reset(token)

    async def close(self) -> None:
        """Send what is left, but do not wait long for a collector that is down."""
        if self._provider:
            sender = threading.Thread(target=self._provider.shutdown, daemon=True)
            sender.start()
            await asyncio.to_thread(sender.join, FLUSH_SECONDS)

    @contextmanager
    def _span(
        self, name: str, kind: Kind, parent: Context | None, since: datetime | None
    ) -> Iterator[Span]:
        if self._provider is None:
            yield Span(trace.INVALID_SPAN, with_text=False)
            return
        with self._tracer.start_as_current_span(
            name,
            parent,
            attributes={"langsmith.span.kind": kind, "gen_ai.operation.name": _OPERATIONS[kind]},
            start_time=int(since.timestamp() * 1e9) if since else None,
            record_exception=False,
            set_status_on_exception=False,
        ) as inner:
            span = Span(inner, self._with_text)
            try:
                yield span
            except BaseException as error:
                span.fail(str(error) if isinstance(error, GraphsvcError) else type(error).__name__)
                raise

    def _under(self, run_id: str | None) -> Context | None:
        if run_id is None or self._provider is None:
            return None
        trace_id, span_id = _ids_of(run_id)
        sampled = self._provider.sampler.should_sample(Context(), trace_id, "run").decision
        flags = trace.TraceFlags(int(sampled is Decision.RECORD_AND_SAMPLE))
        parent = trace.NonRecordingSpan(trace.SpanContext(trace_id, span_id, False, flags))
        return trace.set_span_in_context(parent)


class _Ids(RandomIdGenerator):
    def generate_trace_id(self) -> int:
        run_id = _root_of.get()
        return _ids_of(run_id)[0] if run_id else super().generate_trace_id()

    def generate_span_id(self) -> int:
        run_id = _root_of.get()
        return _ids_of(run_id)[1] if run_id else super().generate_span_id()


def _ids_of(run_id: str) -> tuple[int, int]:
    digest = hashlib.sha256(run_id.encode()).digest()
    return int.from_bytes(digest[:16]), int.from_bytes(digest[16:24])


def _resource_name() -> str | None:
    name = str(Resource.create().attributes["service.name"])
    return None if name.startswith("unknown_service") else name


def _exporters() -> list[SpanExporter]:
    def variable(name: str) -> str:
        return os.environ.get(name, "").strip()

    def otlp(name: str) -> str:
        general = variable(f"OTEL_EXPORTER_OTLP_{name}")
        return variable(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or general

    if variable("OTEL_SDK_DISABLED").lower() == "true":
        return []
    wanted: list[dict[str, Any]] = []
    chosen = variable("OTEL_TRACES_EXPORTER").lower()
    if "otlp" in chosen or (otlp("ENDPOINT") and not chosen):
        if otlp("PROTOCOL") not in ("", "http/protobuf"):
            raise SetupError("Traces go over HTTP. Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf.")
        wanted.append({})
    if variable("LANGSMITH_TRACING").lower() == "true":
        if not (key := variable("LANGSMITH_API_KEY")):
            raise SetupError("LANGSMITH_TRACING is on, and needs LANGSMITH_API_KEY.")
        base = (variable("LANGSMITH_ENDPOINT") or LANGSMITH).rstrip("/")
        project = variable("LANGSMITH_PROJECT") or "default"
        # The exporter adds the other back end's headers, which may hold its key, unless overridden.
        others = dict.fromkeys(parse_env_headers(otlp("HEADERS"), liberal=True), "")
        headers = others | {"x-api-key": key, "langsmith-project": project}
        if workspace := variable("LANGSMITH_WORKSPACE_ID"):
            headers["x-tenant-id"] = workspace
        wanted.append({"endpoint": f"{base}/otel/v1/traces", "headers": headers})
    if not wanted:
        return []
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    return [OTLPSpanExporter(**options) for options in wanted]
