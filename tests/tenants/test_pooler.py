"""Isolation behind a real PgBouncer that drops start-up options."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
from django.conf import settings
from django.db import NotSupportedError, ProgrammingError, connection, transaction
from psycopg.sql import SQL

from knowledge.models import Collection
from ops.doctor import database
from ops.launch.schema import owner_connection, schema_lock
from tenants.isolation import in_tenant
from tests.conftest import _connect
from tests.support.factories import make_collection, make_member, make_tenant
from tests.support.pgbouncer import pgbouncer

pytestmark = pytest.mark.django_db(transaction=True)
NAMES = "SELECT name FROM knowledge_collection"


@pytest.fixture(params=["session", "transaction"])
def pooled(request, services, monkeypatch):
    with pgbouncer(services, request.param) as url:
        with ExitStack() as several:
            for _ in range(3):
                several.enter_context(psycopg.connect(url)).execute("SELECT 1")
        monkeypatch.setenv("DATABASE_URL", url)
        _connect(url, settings.DATABASE_APP_ROLE)
        yield url
        _connect(services.database_url, settings.DATABASE_APP_ROLE)


@pytest.fixture
def tenants(pooled):
    made = {name: make_tenant() for name in ("ours", "theirs")}
    for name, tenant in made.items():
        with in_tenant(tenant.pk):
            make_collection(make_member(tenant), name=name)
    return {name: tenant.pk for name, tenant in made.items()}


def rows(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def test_tenants_that_query_at_once_see_only_their_own_rows_however_they_ask(tenants):
    def ask(name):
        seen = set()
        names = Collection._base_manager.values_list("name")
        with in_tenant(tenants.get(name)):
            for _ in range(10):
                for sql in (NAMES, f"({NAMES})", f"/* comment */ {NAMES.lower()}", SQL(NAMES)):
                    seen.add(tuple(rows(sql)))
                seen.add(tuple(names.iterator(1)))
                with transaction.atomic():
                    seen.add(tuple(names.iterator(1)))
        connection.close()
        return seen

    with ThreadPoolExecutor(3) as threads:
        seen = list(threads.map(ask, ["ours", "theirs", "nobody"]))
    assert seen == [{(("ours",),)}, {(("theirs",),)}, {()}]


def test_no_way_of_writing_reaches_another_tenant(tenants):
    with in_tenant(tenants["ours"]), connection.cursor() as cursor:
        cursor.executemany("UPDATE knowledge_collection SET name = name || %s", [["1"], ["2"]])
        with pytest.raises(ProgrammingError, match="row-level security"):
            Collection.objects.create(tenant_id=tenants["theirs"], name="planted")
        with pytest.raises(NotSupportedError):
            cursor.copy("COPY knowledge_collection TO STDOUT")
        assert rows(NAMES) == [("ours12",)]
    with in_tenant(tenants["theirs"]):
        assert rows(NAMES) == [("theirs",)]


def test_settings_hold_for_each_statement_and_stay_in_no_session(tenants, pooled):
    asked = """SELECT current_user::text, coalesce(current_setting('auslese.tenant', true), ''),
        current_setting('idle_in_transaction_session_timeout'), (SELECT count(*) FROM pg_prepared_statements),
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')"""
    with schema_lock(), owner_connection() as owner:
        assert [finding.state for finding in database.isolation(owner)] == ["ok"]
    with in_tenant(tenants["ours"]):
        for _ in range(8):
            assert rows(asked) == [("auslese_app", str(tenants["ours"]), "15s", 0, 0)]
    with psycopg.connect(pooled, autocommit=True, prepare_threshold=None) as other:
        assert {other.execute(asked).fetchone() for _ in range(8)} == {("auslese", "", "0", 0, 0)}


def test_the_schema_lock_keeps_a_second_starter_waiting(pooled):
    def start():
        with schema_lock():
            return "started"

    with ThreadPoolExecutor(1) as thread:
        with schema_lock():
            second = thread.submit(start)
            with pytest.raises(TimeoutError):
                second.result(0.5)
        assert second.result(30) == "started"
