"""A real PgBouncer on loopback, before a test's own PostgreSQL."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict

from host.accounts import account_for
from host.daemons import wait_for
from tests.support.processes import free_port, is_listening

_SETTINGS = """
[databases]
* = host={host} port={port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {folder}/users
pool_mode = {mode}
ignore_startup_parameters = options
default_pool_size = 60
log_connections = 0
log_disconnections = 0
; Each transaction gets another session, if there is one.
server_round_robin = 1
"""


@contextmanager
def pgbouncer(services, mode):
    """Gives the address of the same database through the pooler."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "These tests need PgBouncer. Install the package pgbouncer."
    target, port = conninfo_to_dict(services.database_url), free_port()
    # It refuses to run as root, and only the server's account can enter the socket's folder.
    account = account_for(services.postgres.data)
    with tempfile.TemporaryDirectory(prefix="auslese-pgbouncer-", dir="/tmp") as name:
        folder = Path(name)
        (folder / "users").write_text(f'"{target["user"]}" "{target["password"]}"\n')
        (folder / "settings").write_text(_SETTINGS.format(**target, listen=port, folder=folder, mode=mode))
        account.give(folder)
        command = [*account.wrapper, program, folder / "settings"]
        with subprocess.Popen(command, cwd=folder, **account.process_options) as process:
            try:
                assert wait_for(lambda: is_listening(port), seconds=20), "PgBouncer did not start."
                yield f"postgresql://{target['user']}:{target['password']}@127.0.0.1:{port}/{target['dbname']}"
            finally:
                process.kill()
