"""Copies the database's rows out and in. It goes by the catalog, since the models may be of a later release.

Rows travel without their schema, which migrations rebuild. So a backup needs no `pg_dump`, and fits another
version of PostgreSQL.
"""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.sql import SQL, Composed, Identifier

PART_BYTES = 16 << 20
_OURS = """
    SELECT c.oid, c.relname FROM pg_class c
    WHERE c.relnamespace = 'public'::regnamespace AND c.relkind IN ('r', 'p') AND NOT c.relispartition
    AND NOT EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'
    )
"""
_COLUMNS = f"""
    SELECT relname::text, array_agg(attname::text ORDER BY attnum)
    FROM ({_OURS}) t JOIN pg_attribute ON attrelid = t.oid
    WHERE attnum > 0 AND NOT attisdropped AND attgenerated = '' GROUP BY 1 ORDER BY 1
"""
_COUNTERS = f"""
    SELECT relname::text, attname::text, pg_sequence_last_value(counter::regclass)
    FROM ({_OURS}) t JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped,
    pg_get_serial_sequence(t.oid::regclass::text, attname) counter WHERE counter IS NOT NULL
"""
# Each query returns pairs of statements: one drops an object before the load, the other recreates it.
_FOREIGN_KEYS = f"""
    SELECT format('ALTER TABLE %I DROP CONSTRAINT %I', relname, conname),
           format('ALTER TABLE %I ADD CONSTRAINT %I %s', relname, conname, pg_get_constraintdef(k.oid))
    FROM ({_OURS}) t JOIN pg_constraint k ON conrelid = t.oid WHERE contype = 'f' AND conparentid = 0
"""
_INDEXES = f"""
    SELECT format('DROP INDEX %s', indexrelid::regclass),
           replace(pg_get_indexdef(indexrelid), ' ON ONLY ', ' ON ')
    FROM ({_OURS}) t JOIN pg_index ON indrelid = t.oid WHERE NOT indisunique AND NOT indisexclusion
"""
_TRIGGERS = f"""
    SELECT format('ALTER TABLE %I DISABLE TRIGGER %I', relname, tgname),
           format('ALTER TABLE %I ENABLE TRIGGER %I', relname, tgname)
    FROM ({_OURS}) t JOIN pg_trigger ON tgrelid = t.oid WHERE NOT tgisinternal
"""
_SETTINGS = {
    # A policy that would hide a row is then an error.
    "row_security": "off",
    "client_encoding": "UTF8",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
}


@contextmanager
def transaction(owner: psycopg.Connection) -> Iterator[None]:
    """For copying rows. The settings end with it, since a pooler gives the session to others afterwards."""
    with owner.transaction():
        for name, value in _SETTINGS.items():
            owner.execute(SQL("SET LOCAL {} = {}").format(Identifier(name), value))
        yield


def columns_by_table(owner: psycopg.Connection) -> dict[str, list[str]]:
    return dict(owner.execute(_COLUMNS).fetchall())


def applied_migrations(owner: psycopg.Connection) -> set[tuple[str, str]]:
    if "django_migrations" not in columns_by_table(owner):
        return set()
    return set(owner.execute("SELECT app, name FROM django_migrations").fetchall())


def counters(owner: psycopg.Connection) -> list[tuple[str, str, int]]:
    """Sequence values: the row with the highest id may be deleted, and an id must never be reused."""
    return [row for row in owner.execute(_COUNTERS) if row[2] is not None]


def stored_files(owner: psycopg.Connection) -> Iterator[str]:
    """The storage names in the `file` columns of tenant tables, except for tenants that are being deleted."""
    query = "COPY (SELECT file FROM {} WHERE file <> '' AND tenant_id IN ({})) TO STDOUT"
    kept = SQL("SELECT id FROM tenants_tenant WHERE NOT deleting")
    for table, columns in columns_by_table(owner).items():
        if {"tenant_id", "file"} <= set(columns):
            with owner.cursor().copy(SQL(query).format(Identifier(table), kept)) as copy:
                yield from (name for (name,) in copy.rows())


def parts_of(owner: psycopg.Connection, table: str, columns: list[str]) -> Iterator[bytes]:
    """Whole rows in COPY's text format, compressed."""
    part = bytearray()
    query = SQL("COPY (SELECT {} FROM {}) TO STDOUT").format(_listed(columns), Identifier(table))
    with owner.cursor().copy(query) as copy:
        for row in copy:
            part += row
            if len(part) >= PART_BYTES:
                yield gzip.compress(part, 1)
                part.clear()
    if part:
        yield gzip.compress(part, 1)


@contextmanager
def loading(owner: psycopg.Connection, last_ids: list[Any]) -> Iterator[None]:
    """One transaction over emptied tables. Indexes are built and links are checked at its end."""
    with transaction(owner):
        steps = [step for query in (_FOREIGN_KEYS, _INDEXES, _TRIGGERS) for step in owner.execute(query)]
        for take_away, _ in steps:
            owner.execute(take_away)
        tables = _listed(list(columns_by_table(owner)))
        owner.execute(SQL("TRUNCATE {}").format(tables))
        yield
        for _, bring_back in reversed(steps):
            owner.execute(bring_back)
        for counter in last_ids:
            owner.execute("SELECT setval(pg_get_serial_sequence(quote_ident(%s), %s), %s)", counter)
        owner.execute(SQL("ANALYZE {}").format(tables))


def load_part(owner: psycopg.Connection, table: str, columns: list[str], part: bytes) -> None:
    query = SQL("COPY {} ({}) FROM STDIN").format(Identifier(table), _listed(columns))
    with owner.cursor().copy(query) as copy:
        copy.write(gzip.decompress(part))


def _listed(names: list[str]) -> Composed:
    return SQL(", ").join(map(Identifier, names))
