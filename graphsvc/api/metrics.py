"""GET /metrics. No label holds a user's id or words."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector

from graphsvc.memory.consolidation.worker import CallReport
from graphsvc.observability.logs import add_fields
from graphsvc.workflows.runs.transitions import Transition

_SECONDS = 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60
# The columns of the query store.backlog.
_OF_THE_GRAPH = {
    "memories": "Memories in the graph.",
    "consolidation_pending": "Turns that wait for the chat model.",
    "runs_pending": "Runs that wait for a replica, a worker or a retry.",
    "runs_waiting": "Runs that are at a WAIT step.",
    "runs_running": "Runs under way.",
    "deliveries_pending": "Deliveries that are under way or await a retry.",
    "deliveries_failed": "Deliveries that have given up.",
    "trigger_lateness_seconds": "How long the most overdue trigger has waited.",
}


class Metrics:
    """With several workers, each writes its values to a file, and any of them serves the sums."""

    def __init__(self) -> None:
        self._registry = self._served = CollectorRegistry()
        if os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
            self._served = CollectorRegistry()
            MultiProcessCollector(self._served)  # type: ignore[no-untyped-call]
        else:
            ProcessCollector(registry=self._registry)
        self.responses = self._counter("http_responses", "HTTP responses.", "route", "status")
        self._operations = self._counter("operations", "GraphQL operations.", "field", "code")
        self._ended = self._counter("runs_ended", "Runs that this replica has ended.", "status")
        self._calls = self._counter("consolidation_calls", "Calls to consolidate turns.", "outcome")
        self._tokens = self._counter("consolidation_tokens", "The tokens of those calls.", "kind")
        self._facts = self._counter("consolidation_facts", "The facts that they gave.", "outcome")
        self._seconds = Histogram(
            "graphsvc_operation_seconds",
            "The time that an operation took, by its first field.",
            ["field"],
            buckets=_SECONDS,
            registry=self._registry,
        )
        self.in_flight = self._gauge("requests_in_flight", "Requests being answered.", "livesum")
        self.sockets = self._gauge("sockets_open", "Open WebSockets.", "livesum")
        self._up = self._gauge("database_up", "Whether Neo4j answers.")
        self._graph = {name: self._gauge(name, text) for name, text in _OF_THE_GRAPH.items()}

    def record_operation(self, fields: Sequence[str], codes: Sequence[str], seconds: float) -> None:
        field, code = next(iter(fields), "none"), next(iter(codes), "OK")
        add_fields(field=field, code=code)
        self._operations.labels(field, code).inc()
        self._seconds.labels(field).observe(seconds)

    def record_transition(self, transition: Transition) -> None:
        if transition.ends:
            self._ended.labels(transition.run.status.value).inc()

    def record_consolidation(self, report: CallReport) -> None:
        self._calls.labels(report.outcome).inc()
        self._tokens.labels("input").inc(report.usage.input_tokens)
        self._tokens.labels("output").inc(report.usage.output_tokens)
        self._facts.labels("kept").inc(report.kept)
        self._facts.labels("dropped").inc(report.dropped)

    def text(self, backlog: Mapping[str, float] | None) -> bytes:
        """`backlog` is None while the database does not answer."""
        self._up.set(backlog is not None)
        for name, gauge in self._graph.items():
            gauge.set(backlog[name] if backlog else float("nan"))
        return generate_latest(self._served)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"graphsvc_{name}", text, labels, registry=self._registry)

    def _gauge(
        self, name: str, text: str, of_workers: Literal["livesum", "mostrecent"] = "mostrecent"
    ) -> Gauge:
        return Gauge(
            f"graphsvc_{name}", text, registry=self._registry, multiprocess_mode=of_workers
        )
