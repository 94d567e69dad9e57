"""A migrated database of a benchmark's own, with Django set up on it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
import psycopg

from host.home import Home
from host.services import embedded


@contextmanager
def installation(home: Path | None = None) -> Iterator[psycopg.Connection]:
    """Yields the owner's connection. PostgreSQL has the settings of a real installation."""
    with tempfile.TemporaryDirectory() as scratch, embedded(Home(home or Path(scratch))) as services:
        os.environ.update(
            AUSLESE_HOME=str(home or scratch),
            DATABASE_URL=services.database_url,
            REDIS_URL=services.redis_url,
            DJANGO_SETTINGS_MODULE="config.settings",
        )
        django.setup()
        from django.db import connection

        from ops.launch.schema import migrate_if_needed, owner_connection

        try:
            with owner_connection() as owner:
                migrate_if_needed(owner)
                yield owner
        finally:
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]
