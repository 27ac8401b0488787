"""The SSRF guard: which addresses an outbound webhook may connect to."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from graphsvc.shared.errors import SetupError

Address = IPv4Address | IPv6Address

_NAT64 = IPv6Network("64:ff9b::/96")


class SsrfGuard:
    """Public addresses, and the hosts and networks in GRAPHSVC_WEBHOOK_ALLOW."""

    def __init__(self, allowed: Iterable[str]) -> None:
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in allowed:
            try:
                self._networks.append(ip_network(entry.strip("[]"), strict=False))
            except ValueError:
                if not set(entry).isdisjoint("/:*"):
                    raise SetupError(
                        f"GRAPHSVC_WEBHOOK_ALLOW has {entry!r}. List hosts and networks, such as "
                        "hooks.internal or 10.0.0.0/8, with no scheme, port or wildcard."
                    ) from None
                self._hosts.add(_plain(entry))

    def allows(self, host: str, address: str) -> bool:
        """Whether `host` may be reached at `address`, which its name resolved to."""
        given = ip_address(address)
        reached = _within(given)
        listed = any(each in network for network in self._networks for each in (given, reached))
        return listed or _plain(host) in self._hosts or _is_public(reached)


def _within(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


def _plain(host: str) -> str:
    return host.lower().rstrip(".")
