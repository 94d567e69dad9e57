"""The commands that keep running: `serve`, and its two halves `web` and `worker`."""

import os
import socket
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NoReturn

import psutil
from django.contrib.auth import get_user_model

from host import ports
from host.errors import HostError
from host.home import Home
from host.supervisor import Child, Supervisor
from ops.launch.model import add_model_option, provide_model
from ops.launch.platform import Platform, address_file
from ops.monitoring.logs import SERVER_VARIABLE

# Model threads mostly wait for an answer; each CPU thread keeps one parser process busy.
THREADS = {"cpu": min(max(os.cpu_count() or 2, 2), 8), "model": 32}
START_SECONDS = 120


def serve(arguments: list[str]) -> None:
    parser = address_parser("serve", "Run the database, Redis, the workers and the web server.")
    add_model_option(parser)
    options = parser.parse_args(arguments)
    with serving(options.local_model, address=options, threads=THREADS) as await_start:
        await_start()
        if not get_user_model().objects.exists():
            print("Nobody can sign in yet. Run `auslese add-user EMAIL --sysadmin`.", file=sys.stderr)
        print(os.environ["AUSLESE_URL"], flush=True)
        keep_serving()


def web(arguments: list[str]) -> None:
    options = address_parser("web", "Run a web server without workers. It logs here.").parse_args(arguments)
    with serving(None, address=options, threads={}) as await_start:
        await_start()
        print(os.environ["AUSLESE_URL"], flush=True)
        keep_serving()


def worker(arguments: list[str]) -> None:
    parser = ArgumentParser("auslese worker", description="Run workers without a web server. They log here.")
    parser.add_argument("--queue", choices=THREADS, help="only this queue (default: both)")
    parser.add_argument("--threads", type=_between(1, 1000), metavar="N", help="threads for each queue")
    options = parser.parse_args(arguments)
    threads = {q: options.threads or usual for q, usual in THREADS.items() if options.queue in (None, q)}
    with serving(None, address=None, threads=threads) as await_start:
        await_start()
        keep_serving()


def address_parser(name: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(f"auslese {name}", description=description)
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    parser.add_argument(
        "--port", type=_between(0, 65535), default=8000, help="0 picks a free one (default: %(default)s)"
    )
    return parser


@contextmanager
def serving(
    local_model: str | None, *, address: Namespace | None, threads: Mapping[str, int]
) -> Iterator[Callable[[], None]]:
    """Start the children. The block gets a function that waits until they answer."""
    with ExitStack() as stack:
        listener = None
        if address:
            listener = stack.enter_context(
                ports.listening(Home.from_environment(), address.host, address.port)
            )
            _publish(listener)
        platform = Platform()
        stack.enter_context(platform.running())
        supervisor = stack.enter_context(Supervisor(platform.home, log_to_files=bool(address and threads)))
        if threads:
            provide_model(supervisor, local_model)
        os.environ[SERVER_VARIABLE] = "1"
        if listener:
            address_file(platform.home).write_text(os.environ["AUSLESE_URL"])
            descriptor = listener.fileno()
            supervisor.start(Child("web", ["ops.launch.webserver", str(descriptor)], None, [descriptor]))
        from jobs.worker import SPARE_THREADS

        for queue, count in threads.items():
            # In the background, so that pages stay quick beside long runs.
            celery = ["--background", "celery", "--quiet", "-A", "config.celery", "worker", "-Q", queue]
            celery += ["--pool", "threads", "-c", str(count + SPARE_THREADS[queue])]
            celery += ["--without-mingle", "--without-gossip", "--without-heartbeat"]
            supervisor.start(Child(f"worker-{queue}", celery))
            if address and queue == "model":
                for number in range(2, _model_workers() + 1):
                    supervisor.start(Child(f"worker-model-{number}", celery))

        def is_ready() -> bool:
            from jobs.heartbeats import unattended_queues

            if set(threads) & set(unattended_queues()):
                return False
            if listener is None:
                return True
            status = ports.status_of(ports.reachable_host(listener), listener.getsockname()[1], "/healthz")
            return status == 200 if threads else status in (200, 503)

        yield lambda: supervisor.wait_until(is_ready, what="Auslese", seconds=START_SECONDS)


def _model_workers() -> int:
    """How many processes: validating replies is CPU-bound, at about 25 short documents a second each."""
    text = os.environ.get("AUSLESE_MODEL_WORKERS") or "2"
    if not text.isdecimal() or not 1 <= int(text) <= 4:
        raise HostError("AUSLESE_MODEL_WORKERS must be a number from 1 to 4.")
    return int(text)


def keep_serving() -> NoReturn:
    print("Auslese is running. Ctrl-C stops it.", file=sys.stderr)
    try:
        while True:
            time.sleep(1)
    finally:
        print("Stopping ...", file=sys.stderr)


def _publish(listener: socket.socket) -> None:
    """Tell the settings under which address and names the server is reached."""
    host, port = ports.reachable_host(listener), listener.getsockname()[1]
    os.environ["AUSLESE_URL"] = os.environ.get("AUSLESE_URL") or f"http://{_in_url(host)}:{port}"
    names = [os.environ.get("AUSLESE_ALLOWED_HOSTS", ""), _in_url(host)]
    if listener.getsockname()[0] not in ("127.0.0.1", "::1"):
        interfaces = [address for found in psutil.net_if_addrs().values() for address in found]
        names += [_in_url(a.address) for a in interfaces if a.family in (socket.AF_INET, socket.AF_INET6)]
        names.append(socket.gethostname())
    os.environ["AUSLESE_ALLOWED_HOSTS"] = " ".join(names).strip()


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _between(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"give a number from {lowest} to {highest}")
        return int(text)

    return parse
