"""The real product as real processes on a home of its own: for browser tests, kill tests and benchmarks.

with Stack(tmp_path / "home", env={"AUSLESE_MODEL": "m", "OPENAI_BASE_URL": server.url}) as stack:
    stack.run("add-tenant", "acme")            # any `auslese` command; fails unless it exits with 0
    stack.serve()                              # web server and both workers; then see stack.url
    stack.python("print(User.objects.count())")  # code inside Django, with all models imported
    stack.kill("worker-model")                 # the supervisor restarts it
"""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import psutil

from host import ports
from host.daemons import python_command, wait_for, with_project
from host.home import Home
from host.services import embedded
from tests.support.migrated import NOT_INHERITED, copy_migrated_database
from tests.support.processes import is_gone

_MARKS = {"web": "ops.launch.webserver", "worker-cpu": "-Q cpu", "worker-model": "-Q model"}


class Stack:
    """With `keep_services=False` each command starts and stops PostgreSQL and Redis as it does for a user.

    With `durable`, the kept PostgreSQL has the settings of a real installation.
    """

    def __init__(self, home, *, env=None, keep_services=True, durable=False):
        self.home = Home(Path(home).resolve())
        inherited = {
            k: v for k, v in os.environ.items() if k == "AUSLESE_CACHE" or not k.startswith(NOT_INHERITED)
        }
        own = {
            "AUSLESE_HOME": str(self.home.path),
            "AUSLESE_LEASE_SECONDS": "4",
            "AUSLESE_MODEL_WORKERS": "1",
        }
        self.env = with_project(inherited) | own | (env or {})
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Each process would compile the project anew.
        self.url = self.server = self.services = None
        self._keep_services, self._durable = keep_services, durable
        self._started = []
        self._cleanup = contextlib.ExitStack()

    def __enter__(self):
        if self._keep_services:
            if not (self.home.path / "postgres").exists():
                copy_migrated_database(self.home)
            self.services = self._cleanup.enter_context(embedded(self.home, durable=self._durable))
        return self

    def __exit__(self, *_):
        with self._cleanup:
            for process in self._started:
                process.terminate()
            for process in self._started:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(30)
                process.kill()
                process.communicate()

    def run(self, *arguments, env=None, check=True, cwd=None, timeout=170):
        """Run `auslese ARGUMENTS` to its end; gives .stdout, .stderr and .returncode."""
        process = self.start(*arguments, env=env, cwd=cwd)
        stdout, stderr = process.communicate(timeout=timeout)
        self._started.remove(process)
        assert not check or process.returncode == 0, (
            f"{arguments} exited with {process.returncode}:\n{stderr}"
        )
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def start(self, *arguments, env=None, cwd=None, stderr=subprocess.PIPE):
        """Start `auslese ARGUMENTS` and return its Popen. It is ended with the stack at the latest."""
        process = subprocess.Popen(
            python_command("ops.cli", *map(str, arguments)),
            env=self.env | (env or {}),
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
        self._started.append(process)
        return process

    def python(self, code):
        """Run code in a Django process of this home, outside any tenant, and return what it prints."""
        return self.run("manage", "shell", "--verbosity", "0", "--command", code).stdout.strip()

    def serve(self, *arguments, env=None):
        """Start `auslese serve` on a free port and wait until database, Redis and workers answer."""
        with (self.home.logs / "serve.log").open("a") as log:
            self.server = self.start("serve", "--port", "0", *arguments, env=env, stderr=log)
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Each process would compile the project anew.
        self.url = self.server.stdout.readline().strip()
        assert self.url.startswith("http"), f"serve did not start:\n{self.logs()}"
        return self

    def stop(self, number=signal.SIGTERM):
        """Stop `serve` and return its exit status. The data stays, so `serve()` can follow."""
        self.server.send_signal(number)
        return self.server.wait(60)

    def pid(self, name):
        """The living process of "web", "worker-cpu", "worker-model", "postgres" or "redis", or None."""
        if name not in _MARKS:
            record = self.home.run / f"{name}.pid"
            pid = int(record.read_text() or 0) if record.exists() else 0
            return pid if pid and not is_gone(pid) else None
        for child in psutil.Process(self.server.pid).children():
            with contextlib.suppress(psutil.Error):
                if _MARKS[name] in " ".join(child.cmdline()):
                    return child.pid
        return None

    def kill(self, name, number=signal.SIGKILL):
        pid = self.pid(name)
        assert pid, f"{name} is not running"
        os.kill(pid, number)
        return pid

    def is_healthy(self):
        return ports.status_of("127.0.0.1", int(self.url.rpartition(":")[2]), "/healthz") == 200

    def wait_until_healthy(self, seconds=90):
        assert wait_for(self.is_healthy, seconds=seconds), self.logs()

    def logs(self):
        return "\n".join(
            f"--- {log.name}\n{log.read_text(errors='replace')}" for log in self.home.logs.glob("*.log")
        )
