"""Loads Django for a home, and provides the database and Redis that a command needs."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
import psycopg
from django.db import connection

from host.errors import HostError
from host.home import Home
from host.services import Services
from ops.launch import shared_state
from ops.launch.schema import migrate_if_needed, owner_connection

_EXAMPLES = {
    "DATABASE_URL": (("postgresql://", "postgres://"), "postgresql://USER:PASSWORD@HOST/DATABASE"),
    "REDIS_URL": (("redis://", "rediss://", "unix://"), "redis://HOST:6379/0"),
}


class Platform:
    """The constructor starts nothing. Create it before using Django, which reads settings only once."""

    def __init__(self) -> None:
        self.home = Home.from_environment()
        self.given = {name for name in _EXAMPLES if os.environ.get(name)}
        for name in self.given:
            schemes, example = _EXAMPLES[name]
            if not os.environ[name].startswith(schemes):
                raise HostError(f"{name} must look like {example}. Unset it to use the embedded server.")
        self.services = Services(
            self.home, database="DATABASE_URL" not in self.given, redis="REDIS_URL" not in self.given
        )
        os.environ.update(AUSLESE_HOME=str(self.home.path), DJANGO_SETTINGS_MODULE="config.settings")
        for name, url in ("DATABASE_URL", self.services.database_url), ("REDIS_URL", self.services.redis_url):
            os.environ[name] = os.environ.get(name) or url
        if not os.environ.get("AUSLESE_URL") and address_file(self.home).exists():
            os.environ["AUSLESE_URL"] = address_file(self.home).read_text()
        # Imports create little garbage, and garbage collection takes a fifth of their time.
        gc.disable()
        django.setup()
        gc.freeze()
        gc.enable()

    @contextmanager
    def running(self, *, migrate: bool = True, any_secret: bool = False) -> Iterator[None]:
        shared = "DATABASE_URL" in self.given and not any_secret
        if shared:
            shared_state.require_shared_secret()
        shared_state.reach_file_store()
        try:
            self.services.join()
            if "REDIS_URL" in self.given:
                _check_redis()
            with owner_connection() as owner:
                _require_transactions(owner)
                if migrate:
                    migrate_if_needed(owner)
                    _require_isolation(owner)
                if shared:
                    shared_state.require_same_secret(owner, may_mark=migrate)
                if shared and migrate:
                    shared_state.warn_of_other_files(owner)
            yield
        finally:
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]
            self.services.leave()


def address_file(home: Home) -> Path:
    """Holds the address at which the home was last served, for the links that commands print."""
    return home.run / "address"


def _require_transactions(owner: psycopg.Connection) -> None:
    try:
        with owner.transaction():
            pass
    except psycopg.Error as error:
        raise HostError(
            f"The database refuses transactions: {str(error).splitlines()[0]}\n"
            "If DATABASE_URL names a pooler, set its pool mode to transaction or session."
        ) from error


def _require_isolation(owner: psycopg.Connection) -> None:
    from ops.doctor.database import isolation

    if failed := [finding for finding in isolation(owner) if finding.state == "failed"]:
        causes = "\n".join(f"{finding.text} {finding.fix}" for finding in failed)
        raise HostError(f"Auslese does not start, because tenants would not be kept apart.\n{causes}")


def _check_redis() -> None:
    import redis

    try:
        with redis.Redis.from_url(
            os.environ["REDIS_URL"], socket_connect_timeout=10, socket_timeout=10
        ) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        raise HostError(
            f"Cannot reach the server in REDIS_URL: {error}\nCorrect it, or unset it to use the embedded one."
        ) from error
