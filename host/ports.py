"""Opens listening sockets, and asks a server of our own whether it is up."""

import errno
import http.client
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

from host.errors import HostError
from host.home import Home
from host.locks import is_held, locked
from host.tether import GRACE_SECONDS


def listen(host: str, port: int) -> socket.socket:
    """Bind first of all, so a port in use is reported at once and we hold it across restarts."""
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"Port {port} is taken by another program. Stop it, or choose another port with --port."
        elif error.errno == errno.EACCES:
            message = f"This user may not open port {port}. Choose one above 1023 with --port."
        else:
            message = f"Cannot listen on {host} ({error.strerror}). Give --host an address of this machine."
        raise HostError(message) from error


@contextmanager
def listening(home: Home, host: str, port: int) -> Iterator[socket.socket]:
    """Like `listen`, but waits while the web server of a killed earlier run is still releasing the port."""
    mark = home.run / f"port-{port}.lock"  # This file exists unlocked only if an earlier run was killed.
    deadline = time.monotonic() + (GRACE_SECONDS + 2 if mark.exists() and not is_held(mark) else 0)
    while True:
        try:
            listener = listen(host, port)
            break
        except HostError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
    mark = home.run / f"port-{listener.getsockname()[1]}.lock"
    with listener, locked(mark, shared=True):
        try:
            yield listener
        finally:
            mark.unlink(missing_ok=True)


def reachable_host(listener: socket.socket) -> str:
    address: str = listener.getsockname()[0]
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)


def status_of(host: str, port: int, path: str) -> int | None:
    """The status of a GET, or None without an answer. It goes past any proxy in the environment."""
    connection = http.client.HTTPConnection(host, port, timeout=2)
    try:
        connection.request("GET", path)
        return connection.getresponse().status
    except (OSError, http.client.HTTPException):
        return None
    finally:
        connection.close()
