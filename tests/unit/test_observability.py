"""The log and the traces."""

import asyncio
import json
import logging

import pytest

from graphsvc.observability.logs import _Formatter
from graphsvc.observability.tracing import Tracing
from graphsvc.settings import Settings
from graphsvc.shared.errors import SetupError


def test_a_secret_that_reaches_the_log_is_taken_out():
    settings = Settings(llm_key="chat-key")
    record = logging.makeLogRecord({"msg": "a chat-key, gsk_abcdefghij\nand whsec_YWJjZGVmZ2g="})
    record.fields = {"text": "chat-key\x1b[2J"}
    line = _Formatter(settings, as_json=True).format(record)
    assert line.isprintable()
    assert (
        json.loads(line).items()
        >= {
            "message": "a [secret], [secret]\nand [secret]",
            "text": "[secret]\x1b[2J",
        }.items()
    )


@pytest.mark.parametrize(
    ("variables", "sent"),
    [
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "{url}"}, True),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "{url}", "OTEL_SDK_DISABLED": "true"}, False),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "{url}", "OTEL_TRACES_EXPORTER": "none"}, False),
        ({"LANGSMITH_ENDPOINT": "{url}", "LANGSMITH_API_KEY": "key"}, False),
    ],
)
def test_spans_and_their_text_go_only_where_asked(receiver, monkeypatch, variables, sent):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(url=receiver.url))
    tracing = Tracing(with_text=True)
    with tracing.span("context", "retriever") as span:
        span.text("input", "Where do I live?")
    asyncio.run(tracing.close())
    assert [b"Where do I live?" in call.body for call in receiver.calls] == [True] * sent


def test_langsmith_without_a_key_is_named(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    with pytest.raises(SetupError, match="LANGSMITH_API_KEY"):
        Tracing()
