"""Finds and starts the outside programs that tests run against, and makes their certificates."""

import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import trustme

from host.accounts import SystemAccount
from host.daemons import wait_for
from tests.support.processes import is_listening


def program(name, package):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert found, f"These tests need {name}. Install the package {package}, as .ci/run does."
    return found


@cache
def authority():
    return trustme.CA()


def authority_pem():
    return authority().cert_pem.bytes().decode()


@contextmanager
def server_folder():
    """A folder that another account can reach, with a certificate and key for 127.0.0.1 in `server.pem`."""
    with tempfile.TemporaryDirectory(prefix="auslese-server-", dir="/tmp") as name:
        authority().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(f"{name}/server.pem")
        yield Path(name)


def unprivileged():
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())


@contextmanager
def serving(command, folder, port):
    """Runs a server, never as root, until the block ends. Its output goes to `log` in the folder."""
    account = SystemAccount(user=unprivileged() if os.geteuid() == 0 else None)
    with (folder / "log").open("a") as log:
        account.give(folder)
        with subprocess.Popen(
            command, cwd=folder, stdout=log, stderr=log, **account.process_options
        ) as process:
            try:
                wait_for(lambda: is_listening(port) or process.poll() is not None, seconds=30)
                assert is_listening(port), (folder / "log").read_text()
                yield
            finally:
                process.terminate()


def trust_authority(monkeypatch, folder):
    """As an operator would, for a company's own certificate authority."""
    (folder / "authority.pem").write_text(authority_pem())
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "authority.pem"))
