"""Which addresses a webhook may reach."""

import pytest

from graphsvc.shared.errors import SetupError
from graphsvc.workflows.actions.ssrf_guard import SsrfGuard


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 240.0.0.1
    ::1 :: fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::""".split(),
)
def test_an_inner_address_is_refused(address):
    assert not SsrfGuard([]).allows("example.org", address)


def test_public_and_listed_addresses_are_allowed():
    rules = SsrfGuard(["10.0.0.0/24", "Hooks.Internal", "[::1]"])
    allowed = [
        ("a", "93.184.216.34"),
        ("a", "10.0.0.9"),
        ("hooks.internal.", "10.9.9.9"),
        ("a", "::1"),
    ]
    assert all(rules.allows(*each) for each in allowed)
    assert not rules.allows("hooks.internal.example.org", "10.0.1.9")
    with pytest.raises(SetupError, match="no scheme, port or wildcard"):
        SsrfGuard(["http://hooks.internal:8080"])
