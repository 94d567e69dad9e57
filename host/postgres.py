"""The embedded PostgreSQL: makes its data folder, starts it on a private socket, clears up after a crash."""

import contextlib
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import psutil

from host import programs
from host.accounts import SystemAccount, account_for
from host.daemons import Daemon, bare_environment, wait_for
from host.errors import HostError
from host.home import Home, cache_folder

# The major version is fixed, because a data folder can only be opened by the version that made it.
PACKAGES = ("postgresql 18.*", "pgvector")
NAME = "auslese"  # Of the database and of its owner.
# Used only when root has to hand the server to another account that cannot enter root's folders.
OPEN_CACHE, OPEN_DATA = Path("/var/cache/auslese"), Path("/var/lib/auslese")

_SETTINGS = {
    "listen_addresses": "",
    "unix_socket_permissions": "0700",
    "max_connections": "100",
    "shared_buffers": "128MB",
    "work_mem": "16MB",
    "random_page_cost": "1.1",
    "jit": "off",
    # An import or an answer outgrows the statistics well within the usual minute.
    "autovacuum_naptime": "10s",
    "timezone": "UTC",
    "log_checkpoints": "off",
    # Statements and error details can quote documents.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    # Containers give /dev/shm very little room.
    "dynamic_shared_memory_type": "sysv",
}
_THROWAWAY_SETTINGS = {
    "fsync": "off",
    "autovacuum_naptime": "1min",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "shared_buffers": "32MB",
}


@dataclass(frozen=True)
class Postgres:
    home: Home
    sockets: Path
    durable: bool = True

    @property
    def daemon(self) -> Daemon:
        return Daemon(self.home, "postgres")

    @property
    def data(self) -> Path:
        return self.home.path / "postgres"

    @property
    def url(self) -> str:
        # The port only names the socket, but PGPORT in the caller's environment would change that name.
        password = self.home.secret("database")
        return f"postgresql://{NAME}:{password}@/{NAME}?host={quote(str(self.sockets))}&port=5432"

    def fetch(self) -> Path:
        """The folder of its programs, in a cache that its account can enter."""
        cache = cache_folder()
        return programs.fetch(
            PACKAGES, cache=cache if account_for(self.data).can_enter(cache) else OPEN_CACHE
        )

    def start(self) -> None:
        if self.data.exists() and any(self.data.iterdir()) and not (self.data / "PG_VERSION").exists():
            raise HostError(
                f"{self.data} holds files, but no database. Move it, or set another AUSLESE_HOME."
            )
        account = account_for(self.data)
        binaries = self.fetch()
        self._clean_up_after_crash()
        data = self._reachable_data(account)
        if not (data / "PG_VERSION").exists():
            self._create(data, binaries, account)
        account.give(data)
        account.give(self.sockets)
        settings = _SETTINGS | ({} if self.durable else _THROWAWAY_SETTINGS)
        options = [f"--{name}={value}" for name, value in settings.items()]
        self.daemon.start(
            [*account.wrapper, binaries / "postgres", "-D", data, "-k", self.sockets, *options],
            env=_environment(),
            **account.process_options,
        )

    def is_ready(self) -> bool:
        try:
            return (self.data / "postmaster.pid").read_text().split()[-1:] == ["ready"]
        except FileNotFoundError:
            return False

    def stop(self) -> None:
        self.daemon.stop(signal.SIGINT if self.durable else signal.SIGQUIT, signal.SIGQUIT)

    def _clean_up_after_crash(self) -> None:
        """End the backends of a killed server, and remove lock files whose process id may be reused."""
        if not wait_for(lambda: not self.daemon.is_present, seconds=1):
            data = str(self.data.resolve())
            for process in psutil.process_iter(["name", "cwd"]):
                if process.info["name"] == "postgres" and process.info["cwd"] == data:
                    with contextlib.suppress(psutil.Error):
                        process.kill()
        if not wait_for(lambda: not self.daemon.is_present, seconds=10):
            raise HostError(f"An earlier PostgreSQL still uses {self.data}. End it, then start again.")
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        (self.sockets / ".s.PGSQL.5432.lock").unlink(missing_ok=True)

    def _reachable_data(self, account: SystemAccount) -> Path:
        if account.user and not self.data.is_symlink():
            if account.can_enter(self.home.path.parent):
                self.home.path.chmod(self.home.path.stat().st_mode | 0o011)  # Its folders stay private.
            else:
                parent = OPEN_DATA if self.durable else Path("/tmp")
                parent.mkdir(parents=True, exist_ok=True)
                outside = Path(tempfile.mkdtemp(prefix="auslese-home-", dir=parent))
                outside.chmod(0o711)
                if self.data.exists():
                    shutil.move(self.data, outside / "postgres")
                self.data.symlink_to(outside / "postgres")
                print(
                    f"PostgreSQL runs as {account.user.pw_name}, who cannot enter {self.home.path}, "
                    f"so the database is kept in {outside}.",
                    file=sys.stderr,
                )
        return self.data.resolve()

    def _create(self, data: Path, binaries: Path, account: SystemAccount) -> None:
        """Runs initdb in a temporary folder and renames it, so an interruption leaves no partial data."""
        for earlier in data.parent.glob("postgres-draft-*"):
            shutil.rmtree(earlier, ignore_errors=True)
        draft = Path(tempfile.mkdtemp(prefix="postgres-draft-", dir=data.parent))
        account.give(draft)

        def run(program: str, *arguments: str | Path, statements: str = "") -> None:
            done = subprocess.run(
                [*account.wrapper, binaries / program, *arguments],
                input=statements,
                capture_output=True,
                text=True,
                cwd="/",
                env=_environment(),
                check=False,
                **account.process_options,
            )
            if done.returncode:
                raise HostError(f"Could not create the database in {data}:\n{done.stderr.strip()[-800:]}")

        # Sorting by code point never changes with a system update; the ctype folds and splits umlauts.
        ctype = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        run(
            "initdb",
            *("-D", draft, "-U", NAME, "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C"),
            *("--locale-provider=builtin", "--builtin-locale=C.UTF-8", f"--lc-ctype={ctype}"),
        )
        # The password is 256 random bits, so stretching it would only slow down each connection.
        run(
            "postgres",
            *("--single", "-F", "-D", draft, "--exit_on_error=on", "--scram_iterations=1", "postgres"),
            statements=f"ALTER ROLE {NAME} PASSWORD '{self.home.secret('database')}'\n"
            f"CREATE DATABASE {NAME} STRATEGY FILE_COPY\n",
        )
        (draft / "pg_hba.conf").write_text("local all all scram-sha-256\n")
        if self.durable:
            run("initdb", "--sync-only", "-D", draft)
        draft.rename(data)


def _environment() -> dict[str, str]:
    return bare_environment() | {"LC_ALL": "C"}
