from types import SimpleNamespace

import pytest

from graphsvc.workflows.runs.patterns import public_name

RUN = SimpleNamespace(user_id="otter", input={"topic": "my divorce"})


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("upload", "upload"),
        ("fetch_invoices", "fetch_invoices"),
        ("renderPdf", "renderPdf"),
        ("Send report", "Send report"),
        ("email rose@example.com", "email …"),
        ("notify-green.fox@example.com", "…"),
        ("green@example.com", "…"),
        ("call mark", "call …"),
        ("call Green", "call …"),
        ("book divorce", "book …"),
        ("greet otter", "greet …"),
        ("charge 4111111111111111", "charge …"),
        ("ask about the biopsy", "ask about …"),
        ("Zbigniew", "…"),
    ],
)
def test_only_the_first_ordinary_words_of_a_reported_name_are_shared(name, shown):
    assert public_name(name, RUN) == shown
