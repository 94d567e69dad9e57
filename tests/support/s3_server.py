"""A real S3 server, SeaweedFS, on loopback."""

import json
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

from host import ports, programs
from host.daemons import bare_environment, wait_for

KEYS = {"AUSLESE_S3_ACCESS_KEY": "tester", "AUSLESE_S3_SECRET_KEY": "invented/secret+key"}


@contextmanager
def s3_server(folder):
    """Gives its address. Buckets are made by whoever needs one."""
    folder.mkdir(parents=True, exist_ok=True)
    credentials = dict(zip(("accessKey", "secretKey"), KEYS.values(), strict=True))
    identity = {"name": "tester", "credentials": [credentials], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    with ExitStack() as held:
        free = {name: held.enter_context(ports.listen("127.0.0.1", 0)).getsockname()[1] for name in names}
    options = free | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "s3.config": "s3.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": "s3.socket",
        "filer.localSocket": "filer.socket",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 1000,
        "volume.max": 100,
        "volume.minFreeSpace": "50MiB",
    }
    command = [
        shutil.which("weed") or programs.fetch(["seaweedfs"]) / "weed",
        "server",
        "-s3",
        *(f"-{k}={v}" for k, v in options.items()),
    ]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=bare_environment(), stdout=log, stderr=log)
    try:
        port = free["s3.port"]
        wait_for(lambda: server.poll() is not None or ports.status_of("127.0.0.1", port, "/"), seconds=90)
        assert ports.status_of("127.0.0.1", port, "/") == 403, (folder / "log").read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()
