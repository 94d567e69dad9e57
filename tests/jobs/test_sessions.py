"""A process that is frozen in a transaction, one that is only slow, and a server that has gone away."""

import threading
import time

import psycopg
import pytest
from django.db import DatabaseError, connection, transaction

from host.daemons import wait_for
from jobs import sessions
from jobs.models import Run
from jobs.runs import locked
from tenants.isolation import in_tenant
from tests.support.factories import make_tenant

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def owner(services):
    with psycopg.connect(services.database_url, autocommit=True) as session:
        yield session


@pytest.fixture
def short_lease(settings):
    settings.JOB_LEASE_SECONDS = 1.5
    connection.close()
    connection.close_pool()
    yield
    connection.close()
    connection.close_pool()


def ask():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")


def test_a_slow_transaction_outlives_the_lease_and_a_frozen_one_does_not(short_lease):
    with pytest.raises(DatabaseError), transaction.atomic():  # noqa: PT012
        ask()
        time.sleep(1.8)
        try:
            ask()
        except DatabaseError:
            pytest.fail("The living transaction was ended.")
        with sessions._changing:
            time.sleep(1.8)
        ask()


def test_connections_that_the_server_has_ended_leave_the_pool_unasked(owner):
    together, dead = threading.Barrier(5), []

    def use_one():
        ask()
        dead.append(connection.connection)
        together.wait()
        connection.close()

    threads = [threading.Thread(target=use_one) for _ in range(together.parties)]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, threads))
    for pid in [session.info.backend_pid for session in dead]:
        owner.execute("SELECT pg_terminate_backend(%s)", [pid])

    assert wait_for(lambda: all(session.closed for session in dead), seconds=20)
    ask()


def test_of_many_threads_that_want_one_run_only_one_waits_in_the_database(owner):
    tenant = make_tenant()
    with in_tenant(tenant.pk):
        run = Run.objects.create(kind="test.plain", state=Run.State.DONE)

    def count():
        with in_tenant(tenant.pk), locked(run.pk) as current:
            current.last_event += 1
        connection.close()

    def waiting():
        return owner.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0]

    threads = [threading.Thread(target=count) for _ in range(6)]
    with owner.transaction():
        owner.execute("SELECT FROM jobs_run FOR UPDATE")
        list(map(threading.Thread.start, threads))
        assert wait_for(waiting, seconds=20)
        assert not wait_for(lambda: waiting() > 1, seconds=0.6)
    list(map(threading.Thread.join, threads))
    assert owner.execute("SELECT last_event FROM jobs_run").fetchall() == [(6,)]
