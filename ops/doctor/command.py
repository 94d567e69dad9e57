"""Runs the checks, skips those whose prerequisites failed, and prints the findings."""

import json
import os
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import psycopg
from django.db import connection

from host.errors import HostError
from host.home import cache_folder
from ops.doctor.finding import Finding, one_line
from ops.launch import shared_state
from ops.launch.platform import Platform
from ops.launch.schema import owner_connection


def doctor(arguments: list[str]) -> int:
    parser = ArgumentParser("auslese doctor", description="Check the installation. It changes nothing.")
    parser.add_argument("--fetch", action="store_true", help="download missing programs and the local model")
    parser.add_argument("--no-calls", action="store_true", help="send nothing to model endpoints")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each finding")
    options = parser.parse_args(arguments)
    failed = False
    for finding in _guarded("settings", _findings(options)):
        failed |= finding.state == "failed"
        print(_as_json(finding) if options.json else _format_finding(finding), flush=True)
    return int(failed)


def _as_json(finding: Finding) -> str:
    fields = asdict(finding)
    fields["mend"] = fields.pop("fix")  # The documented key.
    return json.dumps(fields)


def _format_finding(finding: Finding) -> str:
    state = "FAILED" if finding.state == "failed" else finding.state
    fix = f"\n{'':<29}Fix: {finding.fix}" if finding.fix else ""
    return f"{state:<9}{finding.check:<20}{finding.text}{fix}"


def _guarded(check: str, findings: Iterable[Finding]) -> Generator[Finding, None, bool]:
    """Returns whether nothing failed. A check that breaks does not keep the others from running."""
    passed = True
    try:
        for finding in findings:
            passed &= finding.state != "failed"
            yield finding
    except HostError as error:
        # Its cause comes first, and the next step in a further line or sentence.
        text, _, fix = str(error).partition("\n" if "\n" in str(error) else ". ")
        yield Finding(check, "failed", text, " ".join(fix.split()) or "Correct this, then check again.")
        return False
    except Exception as error:
        text = f"The check broke off with {type(error).__name__}: {one_line(error)}"
        yield Finding(check, "failed", text, "Mend any other failure first, then check again.")
        return False
    return passed


def _skipped(checks: str, why: str) -> Finding:
    return Finding("not checked", "warning", f"{checks}.", why)


def _findings(options: Namespace) -> Iterator[Finding]:
    platform = Platform()
    from ops.doctor import models, services

    servers = platform.services
    embedded = {"DATABASE_URL": servers.postgres.daemon, "REDIS_URL": servers.redis.daemon}
    stopped = {name for name, one in embedded.items() if name not in platform.given and not one.pid}
    programs = {"DATABASE_URL": "postgres", "REDIS_URL": "redis-server"}
    is_new = "DATABASE_URL" in stopped and not (servers.postgres.data / "PG_VERSION").exists()
    stored = False
    if options.fetch and stopped:
        yield from _guarded("services", _fetch(platform))
    with ExitStack() as stack:
        if is_new:
            text = f"{platform.home.path} holds no database yet, so the services were not checked."
            yield Finding("database", "warning", text, "Start `auslese serve`, or correct AUSLESE_HOME.")
        elif not options.fetch and not all(models.fetched(programs[name]) for name in stopped):
            text = "The embedded servers are not in the cache, so the services were not checked."
            yield Finding("database", "warning", text, f"Run {models.FETCH}, or start `auslese serve`.")
        else:
            stack.callback(servers.leave)
            stack.callback(connection.close_pool)  # type: ignore[attr-defined]
            stack.callback(connection.close)
            yield from _guarded("services", _join(platform))
            stored = yield from _guarded("database", _database(platform))
            if (yield from _guarded("redis", services.redis_server(os.environ["REDIS_URL"]))):
                yield from _guarded("workers", services.workers(expected=not stopped))
            else:
                yield _skipped("Workers", "Mend Redis first.")
            if not stored:
                yield _skipped("The models that are set up in the admin", "Mend the failures above first.")
        yield from _guarded("file store", services.file_store())
        folders = {"AUSLESE_HOME": platform.home.path, "AUSLESE_CACHE": cache_folder()}
        yield from _guarded("disk", services.disks(folders | {"TMPDIR": Path(tempfile.gettempdir())}))
        yield from _guarded("models", models.endpoints(call=not options.no_calls, stored=stored))
    yield from _guarded("embedding", models.embedding_model(fetch=options.fetch))


def _fetch(platform: Platform) -> Iterator[Finding]:
    for folder in platform.services.fetch():
        yield Finding("services", "ok", f"{folder.parent} is in the cache.")


def _join(platform: Platform) -> Iterator[Finding]:
    platform.services.join()
    yield from ()


def _database(platform: Platform) -> Iterator[Finding]:
    from ops.doctor import database, services

    try:
        owner = owner_connection()
    except HostError:
        yield _skipped("Migrations and row-level security", "Mend the database first.")
        raise
    with owner:
        yield Finding("database", "ok", f"PostgreSQL {owner.info.server_version // 10000} answers.")
        if not (yield from _guarded("migrations", _limited(owner, database.migrations(owner)))):
            yield _skipped("Row-level security", "Mend the migrations first.")
            return
        yield from _guarded(database.SECURITY, _limited(owner, database.isolation(owner)))
        yield from _guarded("file store", _limited(owner, services.stored_files(owner)))
        if "DATABASE_URL" in platform.given:
            yield from _guarded("secret key", _limited(owner, _secret(owner)))


def _limited(owner: psycopg.Connection, findings: Iterator[Finding]) -> Iterator[Finding]:
    """Sets the statement timeout per transaction, so that it does not leak to a pooler's other clients."""
    with owner.transaction():
        owner.execute("SET LOCAL statement_timeout = '30s'")
        yield from findings


def _secret(owner: psycopg.Connection) -> Iterator[Finding]:
    shared_state.require_shared_secret()
    shared_state.require_same_secret(owner, may_mark=False)
    yield Finding("secret key", "ok", "The database is not used with another.")
