"""Matches URLs against the sysadmin's allowlist patterns, without database or network access."""

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

# Much stricter than URL syntax, so that no HTTP library can parse a different host or path than we do.
_ADDRESS = re.compile(
    r"(?P<scheme>https?)://(?P<host>\*|(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])"
    r"(:(?P<port>[0-9]{1,5}))?(?P<path>(/[a-z0-9_~@:+=,-][a-z0-9_~@:+=,.-]*)*)/?",
    re.IGNORECASE | re.ASCII,
)
_API_VERSION = re.compile(r"\?api-version=[\w.-]+\Z", re.ASCII)
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    path: tuple[str, ...]

    def covers(self, other: "Address") -> bool:
        host = other.host.endswith(self.host[1:]) if "*" in self.host else other.host == self.host
        path = other.path[: len(self.path)] == self.path
        return host and path and (self.scheme, self.port) == (other.scheme, other.port)


def parse_address(text: str) -> Address | None:
    """Parses a URL or a pattern. None if it contains a query, a user name, an escape or `..`."""
    found = _ADDRESS.fullmatch(text)
    if found is None:
        return None
    scheme = found["scheme"].lower()
    port = int(found["port"] or (443 if scheme == "https" else 80))
    path = tuple(found["path"].split("/")[1:])
    return Address(scheme, found["host"].lower(), port, path) if 0 < port < 65536 else None


def permission(url: str, patterns: Iterable[str]) -> Literal["named", "public", None]:
    """A host that is listed by name may be private. One that matches only a wildcard must be public."""
    address = parse_address(_API_VERSION.sub("", url))
    if address is None or "*" in address.host:
        return None
    covering = [rule for rule in map(parse_address, patterns) if rule and rule.covers(address)]
    if any("*" not in rule.host for rule in covering):
        return "named"
    return "public" if covering and _may_be_public(address.host) else None


def _may_be_public(host: str) -> bool:
    try:
        return is_public(host.strip("[]"))
    except ValueError:
        # A host name: its IP address is checked when connecting.
        return "." in host and not host.endswith(".localhost")


def is_public(number: str) -> bool:
    address = ipaddress.ip_address(number)
    if isinstance(address, ipaddress.IPv6Address):
        if address in _NAT64:
            return is_public(str(ipaddress.IPv4Address(address.packed[-4:])))
        if address not in _GLOBAL_UNICAST or address.sixtofour or address.teredo:
            return False
    return address.is_global and not address.is_multicast
