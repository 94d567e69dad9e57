import json
import os
import shutil
import subprocess
from collections import namedtuple
from types import SimpleNamespace

import psycopg
import pytest
from django.core.files.storage import default_storage
from django.db import connection

from host.daemons import PROJECT_FOLDER, python_command
from host.home import Home
from host.services import Services
from jobs.heartbeats import report_presence
from knowledge.models import Content
from ops.doctor import command, database, models
from ops.doctor import services as checks
from ops.launch.shared_state import mark_secret
from ops.s3 import file_store
from providers.models import Endpoint, TaskModel
from tenants.isolation import in_tenant
from tests.support.factories import make_collection
from tests.support.model_server import unauthorized
from tests.support.processes import free_port
from tests.support.s3_server import KEYS


def states(findings):
    findings = list(findings)
    assert all(finding.fix for finding in findings if finding.state != "ok")
    return [finding.state for finding in findings]


@pytest.fixture
def owner(services):
    """What it breaks is rolled back. One table holds a tenant's row."""
    with psycopg.connect(services.database_url) as owner, owner.transaction(force_rollback=True):
        owner.execute("INSERT INTO agents_enabledblueprint (tenant_id, name) VALUES (4711, 'x')")
        yield owner


TABLE = "agents_enabledblueprint"


def test_a_sound_database_passes(owner):
    (security,) = database.row_level_security(owner)
    assert states([*database.migrations(owner), security]) == ["ok", "ok"]
    assert "In the 0" not in security.text


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        ("DROP POLICY own_rows ON jobs_event", "policy is missing"),
        ("ALTER TABLE jobs_event DISABLE ROW LEVEL SECURITY", "switched off on jobs_event"),
        ("ALTER POLICY own_rows ON jobs_event USING (true)", "changed"),
        ("CREATE POLICY wide ON jobs_event USING (true)", "not ours"),
        ("ALTER ROLE auslese_app BYPASSRLS", "pass by all policies"),
        ("ALTER TABLE jobs_event OWNER TO auslese_app", "an owner's rights"),
        (f"REVOKE SELECT ON {TABLE} FROM auslese_app", "Cannot query"),
        # It reads like ours, so only asking shows it.
        (f"ALTER POLICY own_rows ON {TABLE} USING (current_setting('auslese.tenant') <> 'x')", "sees rows"),
    ],
)
def test_each_hole_in_row_level_security_is_found(services, damage, said):
    with psycopg.connect(services.database_url) as owner, owner.transaction(force_rollback=True):
        owner.execute(damage)
        owner.execute(f"INSERT INTO {TABLE} (tenant_id, name) VALUES (4711, 'x')")
        findings = list(database.row_level_security(owner))
    assert set(states(findings)) == {"failed"}
    assert said in findings[0].text


def test_a_policy_for_another_role_is_no_hole(owner):
    owner.execute("CREATE POLICY reports ON jobs_event TO pg_monitor USING (true)")
    assert states(database.row_level_security(owner)) == ["ok"]


def test_an_application_that_connects_as_the_owner_fails(db, monkeypatch):
    assert states(database.application_role()) == []
    connection.cursor().execute("SET LOCAL ROLE NONE")
    monkeypatch.setitem(connection.settings_dict, "ROLE", None)
    assert states(database.application_role()) == ["failed"]


def test_migrations_of_a_newer_release_fail(owner):
    owner.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('jobs', '9999_later', now())")
    (finding,) = database.migrations(owner)
    assert (finding.state, "jobs.9999_later" in finding.text) == ("failed", True)


def test_redis_and_workers(tenant, services, tmp_path):
    assert states(checks.redis_server(services.redis_url)) == ["ok"]
    assert states(checks.redis_server(f"unix://{tmp_path}/none")) == ["failed"]
    report_presence(["cpu"])
    assert states(checks.workers(expected=True)) == ["failed"]
    assert states(checks.workers(expected=False)) == ["warning"]
    report_presence(["model"])
    assert states(checks.workers(expected=True)) == ["ok"]


def test_the_file_store_must_take_files_and_hold_the_originals(member, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    assert (states(checks.file_store()), list(tmp_path.iterdir())) == (["ok"], [])
    make_collection(member, {"a.txt": "A"})
    assert states(checks.stored_files(connection.connection)) == []
    default_storage.delete(Content.objects.get().file.name)
    assert states(checks.stored_files(connection.connection)) == ["failed"]
    settings.MEDIA_ROOT = tmp_path / "file"
    settings.MEDIA_ROOT.touch()
    assert states(checks.file_store()) == ["failed"]


@pytest.mark.parametrize(("gigabytes", "state"), [(0.1, "failed"), (1.5, "warning"), (50, "ok")])
def test_free_disk(monkeypatch, tmp_path, gigabytes, state):
    usage = namedtuple("usage", "total free")(2**40, gigabytes * 2**30)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert states(checks.disks({"AUSLESE_HOME": tmp_path})) == [state]


def test_only_models_that_are_set_up_are_called_and_each_once(tenant, model_server):
    with in_tenant(None):
        Endpoint.objects.create(name="Shared", base_url=model_server.url, model="shared")
    Endpoint.objects.create(name="Not allowed", base_url=model_server.url, model="own")
    TaskModel.objects.create(task="main", endpoint=None)
    assert states(models.endpoints(call=False, stored=True)) == ["warning", "warning", "failed", "failed"]
    model_server.queue("Hello", unauthorized())
    assert states(models.endpoints(call=True, stored=True)) == ["ok", "failed", "failed", "failed"]
    assert [request.body["model"] for request in model_server.requests] == ["scripted", "shared"]


def test_the_embedding_model_is_not_fetched_unasked_and_a_broken_one_fails(monkeypatch, tmp_path):
    monkeypatch.setenv("AUSLESE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("host.hub.fetch_file", lambda *_: pytest.fail("It fetched."))
    for name, state in [
        ("none", "ok"),
        ("some/model", "warning"),
        ("no name", "failed"),
        (tmp_path, "failed"),
    ]:
        monkeypatch.setenv("AUSLESE_EMBEDDING_MODEL", str(name))
        assert states(models.embedding_model(fetch=False)) == [state]


def doctor(home, **variables):
    environment = {"PATH": os.defpath, "AUSLESE_HOME": str(home), "AUSLESE_CACHE": str(home / "cache")}
    done = subprocess.run(
        python_command("ops.cli", "doctor", "--json"),
        env=environment | variables | {"PYTHONPATH": str(PROJECT_FOLDER), "AUSLESE_EMBEDDING_MODEL": "none"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr
    return {line["check"]: line["state"] for line in map(json.loads, done.stdout.splitlines())}


def test_with_no_server_to_reach_it_still_checks_the_rest(tmp_path):
    found = doctor(
        tmp_path, DATABASE_URL=f"postgresql:///x?host={tmp_path}", REDIS_URL=f"unix://{tmp_path}/r"
    )
    assert (found["database"], found["redis"], found["file store"]) == ("failed", "failed", "ok")


def test_another_secret_key_than_the_databases_fails(owner):
    mark_secret(owner, "another")
    assert states(command._guarded("secret key", command._secret(owner))) == ["failed"]


def test_pending_migrations_are_named_and_not_applied(services, tmp_path):
    with psycopg.connect(services.database_url, autocommit=True) as owner:
        owner.execute("CREATE SCHEMA bare")
        try:
            url = f"{services.database_url}&options=-csearch_path%3Dbare"
            found = doctor(tmp_path, DATABASE_URL=url, REDIS_URL=services.redis_url)
        finally:
            owner.execute("DROP SCHEMA bare")  # Fails unless it is still empty.
    assert (found["database"], found["migrations"], found["redis"]) == ("ok", "failed", "ok")


def test_fetching_for_a_new_home_includes_the_embedded_servers(monkeypatch, tmp_path):
    monkeypatch.setattr("host.programs.fetch", lambda packages, **_: tmp_path / packages[0] / "bin")
    platform = SimpleNamespace(services=Services(Home(tmp_path / "home")))
    redis, postgres = command._fetch(platform)
    assert ("redis" in redis.text, "postgres" in postgres.text) == (True, True)


def test_an_s3_server_that_is_down_is_one_failure_with_its_own_fix(member, settings, monkeypatch):
    make_collection(member, {"a.md": "A"})
    store = file_store({"AUSLESE_S3_URL": f"http://127.0.0.1:{free_port()}/files", **KEYS})
    settings.STORAGES = {**settings.STORAGES, "default": store}
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    found = [*checks.file_store(), *checks.stored_files(connection.connection)]
    assert states(found) == ["failed", "warning"]
    assert "AUSLESE_S3_SECRET_KEY" in found[0].fix
