"""An HTTP transport that connects only to the public internet."""

import socket
from typing import Any

import httpcore2
import httpx2

from providers.addresses import is_public

NOT_PUBLIC = "The host is not on the public internet."


class _PublicBackend(httpcore2.SyncBackend):
    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.NetworkStream:
        """Connects to the IP address that was checked, so that DNS rebinding cannot swap it."""
        try:
            numbers = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
        except (OSError, UnicodeError) as error:
            raise httpcore2.ConnectError(str(error)) from None
        if not all(map(is_public, numbers)):
            raise httpcore2.ConnectError(NOT_PUBLIC)
        for number in numbers[:-1]:
            try:
                return super().connect_tcp(number, port, *args, **kwargs)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return super().connect_tcp(numbers[-1], port, *args, **kwargs)


class PublicTransport(httpx2.HTTPTransport):
    """It uses no proxy, because a proxy would resolve the name unchecked."""

    def __init__(self) -> None:
        super().__init__()
        # The library has no argument for the backend.
        self._pool = httpcore2.ConnectionPool(
            ssl_context=httpx2.create_ssl_context(),
            max_connections=None,
            keepalive_expiry=5,
            network_backend=_PublicBackend(),
        )


def client_options(*, public_only: bool) -> dict[str, Any]:
    """For an HTTP client that calls an address which a tenant has entered."""
    return {"transport": PublicTransport(), "trust_env": False} if public_only else {}
