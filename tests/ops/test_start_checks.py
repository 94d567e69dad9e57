"""The real commands behind PgBouncer, and their refusal to start without isolation."""

import json

import psycopg
import pytest

from host.home import Home
from host.services import embedded
from tests.support.pgbouncer import pgbouncer
from tests.support.stack import Stack

INVOICE = "Invoice 4711\n\nDescription;Quantity;Amount\nBolts;2;10.00\nNuts;3;6.00\n"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("home"), env={"AUSLESE_EMBEDDING_MODEL": "none"}) as running:
        yield running


def test_a_start_is_refused_while_a_policy_is_off_and_migrating_repairs_it(stack):
    with psycopg.connect(stack.services.database_url) as owner:
        owner.execute("ALTER TABLE jobs_event DISABLE ROW LEVEL SECURITY")
    refused = stack.run("web", "--port", "0", check=False, timeout=90)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "switched off on jobs_event" in refused.stderr
    stack.run("manage", "migrate")
    stack.run("add-tenant", "acme")


def test_a_start_as_the_tables_owner_is_refused(stack):
    refused = stack.run("worker", env={"AUSLESE_DATABASE_ROLE": "owner"}, check=False, timeout=90)
    assert refused.returncode == 1
    assert "tenants would not be kept apart" in refused.stderr


def test_a_pooler_in_statement_mode_is_refused(stack):
    with pgbouncer(stack.services, "statement") as url:
        refused = stack.run("add-tenant", "other", env={"DATABASE_URL": url}, check=False)
    assert refused.returncode == 1
    assert "set its pool mode to transaction or session" in refused.stderr


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("mode", ["transaction", "session"])
def test_an_installation_is_migrated_served_saved_and_restored_behind_a_pooler(tmp_path, mode):
    (tmp_path / "invoice.txt").write_text(INVOICE)
    with (
        embedded(Home(tmp_path / "servers"), durable=False) as servers,
        pgbouncer(servers, mode) as url,
    ):
        env = {"DATABASE_URL": url, "AUSLESE_EMBEDDING_MODEL": "none"}
        with Stack(tmp_path / "first", env=env, keep_services=False) as first:
            for starter in [first.start("add-tenant", slug) for slug in ("acme", "other")]:
                assert starter.wait(170) == 0, starter.stderr.read()
            first.serve()
            table = first.run("extract", tmp_path / "invoice.txt", "List every line item", "--format", "csv")
            assert "Bolts" in table.stdout
            findings = map(json.loads, first.run("doctor", "--json", "--no-calls").stdout.splitlines())
            assert ("row-level security", "ok") in [(one["check"], one["state"]) for one in findings]
            first.run("backup", tmp_path / "backup.tar")
            assert "Traceback" not in first.logs()
        with psycopg.connect(servers.database_url, autocommit=True) as owner:
            owner.execute("CREATE DATABASE restored")
        env["DATABASE_URL"] = f"{url.rpartition('/')[0]}/restored"
        with psycopg.connect(env["DATABASE_URL"]) as one, psycopg.connect(env["DATABASE_URL"]) as two:
            assert (
                one.execute("SELECT 1").rowcount == two.execute("SELECT 1").rowcount == 1
            )  # These stay idle.
        with Stack(tmp_path / "second", env=env, keep_services=False) as second:
            second.run("restore", tmp_path / "backup.tar")
            assert second.python("print(Tenant.objects.filter(slug__in=['acme', 'other']).count())") == "2"
