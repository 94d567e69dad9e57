"""PostgreSQL and Redis for one home, shared by every process that uses the home.

The first user starts them, each user restarts one that died, and the last one out stops them. Users are
counted by a shared lock. If the last is killed, a small janitor process notices and stops them instead.
"""

import contextlib
import hashlib
import os
import re
import shutil
import signal
import stat
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

import psutil

from host.daemons import Daemon, bare_environment, python_command, trim_log, with_project
from host.errors import HostError
from host.home import Home
from host.locks import is_held, locked
from host.postgres import Postgres
from host.redis_server import Redis

WATCH_SECONDS = 0.5
# A socket's whole path must fit about 100 bytes, and it becomes part of URLs.
_SOCKET_FOLDER = re.compile(r"[A-Za-z0-9_./-]{1,80}")


class Services:
    """The addresses are known before the start, so that a caller can load its code meanwhile."""

    def __init__(
        self, home: Home, *, durable: bool = True, database: bool = True, redis: bool = True
    ) -> None:
        self.home = home
        self.sockets = _socket_folder(home)
        self.postgres = Postgres(home, self.sockets, durable)
        self.redis = Redis(home, self.sockets)
        self.database_url, self.redis_url = self.postgres.url, self.redis.url
        self._wanted: list[Postgres | Redis] = [self.redis] if redis else []
        self._wanted += [self.postgres] if database else []
        self._janitor = Daemon(home, "janitor")
        self._control, self._users = home.run / "control.lock", home.run / "users.lock"
        self._use = contextlib.ExitStack()
        self._left = threading.Event()

    def fetch(self) -> list[Path]:
        """The servers' programs, without starting them."""
        return [server.fetch() for server in self._wanted]

    def join(self) -> None:
        """Count as a user until `leave`, and return once the servers answer."""
        if not self._wanted:
            return
        with locked(self._control):
            if self._left.is_set():
                return
            self._use.enter_context(locked(self._users, shared=True))
            found = [server.daemon for server in self._wanted if server.daemon.pid]
            try:
                self._start_missing()
            except HostError:
                # A server that was killed a moment ago still looked alive, and so was not started.
                if all(daemon.pid for daemon in found):
                    raise
                self._start_missing()
        threading.Thread(target=self._watch, name="watch-services", daemon=True).start()

    def leave(self) -> None:
        self._left.set()
        with self._use, contextlib.suppress(FileNotFoundError), locked(self._control):
            self._use.close()
            self._stop_if_unused()

    def stop_when_unused(self) -> None:
        """The janitor's main function: waits for the last user to exit, then stops the servers."""
        servers: dict[str, psutil.Process] = {}

        def finish() -> NoReturn:
            for server in servers.values():  # They still run only if the home was deleted meanwhile.
                with contextlib.suppress(psutil.Error):
                    server.send_signal(signal.SIGINT)
            self._remove_sockets()
            os._exit(0)

        try:
            while True:
                with locked(self._control):
                    for daemon in (self.postgres.daemon, self.redis.daemon):
                        with contextlib.suppress(psutil.Error):
                            if pid := daemon.pid:
                                servers[daemon.name] = psutil.Process(pid)
                    if self._stop_if_unused():
                        finish()  # Under the lock, so that the next user never relies on an exiting janitor.
                time.sleep(WATCH_SECONDS)
        except FileNotFoundError:
            finish()

    def _start_missing(self) -> None:
        if not self._janitor.is_present:
            command = python_command("host.services", str(self.home.path))
            self._janitor.start(command, env=with_project(bare_environment()))
        for server in self._wanted:
            if server.daemon.pid is None:
                _make_private(self.sockets, self.postgres.data)
                server.start()
        for server in self._wanted:
            server.daemon.wait_until(server.is_ready, seconds=600)  # Recovery after a crash can be long.

    def _stop_if_unused(self) -> bool:
        if is_held(self._users):
            return False
        with ThreadPoolExecutor() as together:
            for stopping in [together.submit(server.stop) for server in (self.redis, self.postgres)]:
                stopping.result()
        self._janitor.stop(signal.SIGTERM)
        self._remove_sockets()
        return True

    def _remove_sockets(self) -> None:
        shutil.rmtree(self.sockets, ignore_errors=True)

    def _watch(self) -> None:
        pause = WATCH_SECONDS
        while not self._left.wait(pause):
            try:
                with locked(self._control):
                    daemons = [self._janitor, *(server.daemon for server in self._wanted)]
                    dead = [daemon.name for daemon in daemons if daemon.pid is None]
                    if dead and not self._left.is_set():
                        print(f"Restarting {' and '.join(dead)}, which had stopped.", file=sys.stderr)
                        self._start_missing()
                    for daemon in daemons:
                        trim_log(self.home, daemon.name)
                pause = WATCH_SECONDS
            except (HostError, OSError) as error:
                print(error, file=sys.stderr)
                pause = min(pause * 4, 30)


@contextlib.contextmanager
def embedded(home: Home, *, durable: bool = True) -> Iterator[Services]:
    """Running servers for the block. `durable=False` is for tests: quicker, but a crash loses data."""
    services = Services(home, durable=durable)
    try:
        services.join()
        yield services
    finally:
        services.leave()


def _socket_folder(home: Home) -> Path:
    inside = home.run / "sockets"
    # Root may hand PostgreSQL to an account that cannot enter the home.
    if os.geteuid() != 0 and _SOCKET_FOLDER.fullmatch(str(inside)):
        return inside
    # Not TMPDIR, which may be deep, and may differ between two users of the home. Nobody can guess the name.
    digest = hashlib.sha256(bytes(home.path) + home.secret("sockets").encode()).hexdigest()[:20]
    return Path("/tmp") / f"auslese-{digest}"


def _make_private(folder: Path, data: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    owners = {os.geteuid(), data.stat().st_uid} if data.exists() else {os.geteuid()}
    if not stat.S_ISDIR(found.st_mode) or found.st_uid not in owners:
        raise HostError(f"{folder} belongs to somebody else. Remove it, then start again.")
    folder.chmod(0o700)


if __name__ == "__main__":
    Services(Home(Path(sys.argv[1]))).stop_when_unused()
