"""The fuzzed server: one process with a seeded tenant and a worker, which reaches only its own services.

It prints one line of JSON that says where it is and what it holds, and ends when its input closes.
"""

import json
import logging
import os
import socket
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.fuzzing.places import place_of
from host.home import Home
from host.services import embedded
from tests.support.graph_server import GraphServer
from tests.support.migrated import copy_migrated_database
from tests.support.model_server import ModelServer


def fence(folder: Path, ports: set[int | None]) -> None:
    """From now on, Python in this process connects only to sockets in `folder` and to these local ports."""

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
            address = arguments[1]
        elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
            address = (*arguments, 0)
        else:
            return
        if address is None:  # A message on a socket that is connected already.
            return
        if isinstance(address, tuple):
            own = address[0] in ("127.0.0.1", b"127.0.0.1") and int(address[1] or 0) in ports
        else:
            own = Path(os.fsdecode(address)).is_relative_to(folder)
        if not own:
            logging.error("The fence stopped a connection")
            raise ConnectionRefusedError("The fuzzed server reaches only its own services.")

    sys.addaudithook(check)


class FaultLog(logging.Handler):
    """Also holds what no status shows: a fault in a job, in a stream or in a tool."""

    def __init__(self, path: Path) -> None:
        super().__init__(logging.ERROR)
        self.file = path.open("a", buffering=1)

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info and record.exc_info[1]
        if error or record.name != "django.request":
            self.file.write(ascii(place_of(error) if error else record.getMessage()) + "\n")


def work(ended: threading.Event) -> None:
    from tests.support.factories import step

    while not ended.is_set():
        if not step():
            ended.wait(0.3)


def main(folder: Path) -> None:
    home = Home(folder / "home")
    copy_migrated_database(home)
    with (
        embedded(home, durable=False) as services,
        ModelServer(lambda request: "An answer.") as model,
        GraphServer(folder) as graph,
    ):
        redis = urlsplit(services.redis_url)
        os.environ.update(DATABASE_URL=services.database_url, REDIS_URL=services.redis_url)
        os.environ.update(AUSLESE_HOME=str(home.path), DJANGO_SETTINGS_MODULE="config.settings")
        os.environ.update(AUSLESE_GRAPH_URL=f"{graph.url}/v1.0", AUSLESE_GRAPH_LOGIN_URL=graph.url)
        os.environ.update(REQUESTS_CA_BUNDLE=str(graph.authority))
        tempfile.tempdir = str(folder)
        fence(
            Path(redis.path).parent if redis.scheme == "unix" else folder,
            {redis.port, urlsplit(model.url).port, graph.server_port},
        )

        import uvicorn
        from django.conf import settings

        settings.MIDDLEWARE.insert(0, "benchmarks.fuzzing.undoing.undo_if_asked")

        from config.asgi import application  # isort: skip
        from benchmarks.fuzzing.seeding import seed

        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        seeded = seed(model.url)
        config = uvicorn.Config(application, lifespan="off", log_config=None, timeout_keep_alive=600)
        logging.getLogger().handlers = [FaultLog(folder / "faults.log")]
        threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()
        ended = threading.Event()
        worker = threading.Thread(target=work, args=(ended,), daemon=True)
        worker.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        print(json.dumps({"url": url, **seeded}), flush=True)
        sys.stdin.read()
        ended.set()
        worker.join(10)
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
