from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.api import eventually, running
from tests.support.flows import Flows, ask, log
from tests.support.remotes import NEVER


def spans_in(calls):
    return {
        span.name: span
        for call in calls
        for resource in ExportTraceServiceRequest.FromString(call.body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    }


def attributes(span):
    return {each.key: each.value.string_value or each.value.int_value for each in span.attributes}


def test_a_run_is_one_trace_in_each_back_end(external, chat, receiver, idle, monkeypatch):
    for name, value in {
        "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url,
        "OTEL_EXPORTER_OTLP_HEADERS": "x-team=team-secret",
        "OTEL_BSP_SCHEDULE_DELAY": "50",
        "LANGSMITH_TRACING": "true",
        "LANGSMITH_ENDPOINT": receiver.url,
        "LANGSMITH_API_KEY": "smith-key",
        "LANGSMITH_PROJECT": "ledgers",
        "LANGSMITH_WORKSPACE_ID": "space-1",
    }.items():
        monkeypatch.setenv(name, value)
    model = chat.model("A private answer.", name="thinker")
    with running(external) as replica:
        flows = Flows(replica)
        flows.once(flows.save(flows.agent(model=model), think=ask("A private question?")))
        for path in ("/v1/traces", "/otel/v1/traces"):
            eventually(lambda path=path: "run Nightly report" in spans_in(receiver.to(path)))
        plain, smith = receiver.to("/v1/traces"), receiver.to("/otel/v1/traces")

        # From here on, both take the connection and never answer.
        receiver.answers |= {"/v1/traces": [NEVER], "/otel/v1/traces": [NEVER]}
        workflow = flows.save(only=log())
        flows.once(workflow)
        eventually(lambda: len(receiver.calls) >= len(plain) + len(smith) + 2)
        assert flows.once(workflow)["status"] == "SUCCESS"

    spans = spans_in(plain)
    assert spans == spans_in(smith)
    run, step = spans["run Nightly report"], spans["step think"]
    assert (run.parent_span_id, step.parent_span_id) == (b"", run.span_id)
    assert {spans[name].parent_span_id for name in ("context", "chat thinker")} == {step.span_id}
    assert {span.trace_id for span in spans.values()} == {run.trace_id}
    names = "input_tokens", "output_tokens", "reasoning.output_tokens"
    spent = [sum(attributes(e).get(f"gen_ai.usage.{n}", 0) for e in spans.values()) for n in names]
    assert spent == [100, 30, 20]
    assert [attributes(e)["graphsvc.usage.total_tokens"] for e in (run, step)] == [130, 130]
    assert attributes(spans["context"])["langsmith.span.kind"] == "retriever"
    assert not any(b"private" in call.body for call in receiver.calls)

    headers = smith[0].headers
    assert (headers["x-api-key"], headers["Langsmith-Project"]) == ("smith-key", "ledgers")
    assert (plain[0].headers["x-team"], plain[0].headers["x-api-key"]) == ("team-secret", None)
    assert (headers["X-Tenant-Id"], plain[0].headers["X-Tenant-Id"]) == ("space-1", None)
    assert "team-secret" not in str(headers)
