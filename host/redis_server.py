"""The embedded Redis. It only carries messages, so it keeps nothing on disk."""

import signal
import socket
from dataclasses import dataclass
from pathlib import Path

from host import programs
from host.daemons import Daemon, bare_environment
from host.home import Home

PACKAGES = ("redis-server >=7",)


@dataclass(frozen=True)
class Redis:
    home: Home
    sockets: Path

    @property
    def daemon(self) -> Daemon:
        return Daemon(self.home, "redis")

    @property
    def socket_path(self) -> Path:
        return self.sockets / "redis.sock"

    @property
    def url(self) -> str:
        return f"unix://:{self.home.secret('redis')}@{self.socket_path}"

    def fetch(self) -> Path:
        return programs.fetch(PACKAGES)

    def start(self) -> None:
        settings = self.home.run / "redis.conf"  # In a file, since any user can read a process's arguments.
        settings.write_text(f"requirepass {self.home.secret('redis')}\n")
        self.daemon.start(
            [
                self.fetch() / "redis-server",
                settings,
                *("--port", "0", "--unixsocket", self.socket_path, "--unixsocketperm", "700"),
                *("--dir", self.home.run, "--save", "", "--appendonly", "no"),
            ],
            env=bare_environment() | {"LC_ALL": "C"},
        )

    def is_ready(self) -> bool:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(2)
                connection.connect(str(self.socket_path))
                connection.sendall(b"PING\r\n")
                return connection.recv(16).startswith((b"+PONG", b"-NOAUTH"))
        except OSError:
            return False

    def stop(self) -> None:
        self.daemon.stop(signal.SIGTERM, seconds=5)
