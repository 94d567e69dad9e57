from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from administration.tenant_lifecycle import delete_tenant
from jobs.heartbeats import report_presence
from jobs.models import Job, Queue
from jobs.registry import JobKind, job_kinds
from jobs.runs import add_job, starting
from ops.monitoring.counters import store
from tenants import counters
from tenants.models import Tenant, User
from tests.support.asking import Chat, invoice, scripted
from tests.support.factories import drain, make_collection
from tests.support.model_server import server_error


@pytest.fixture
def scrape(client, tenant, monkeypatch):
    monkeypatch.setenv("AUSLESE_METRICS_TOKEN", "sesame")
    counters.take()

    def figures():
        text = client.get("/metrics", headers={"Authorization": "Bearer sesame"}).text
        families = list(text_string_to_metric_families(text))
        assert all(family.type != "unknown" for family in families)
        return {
            (sample.name.removeprefix("auslese_"), *sample.labels.values()): sample.value
            for family in families
            for sample in family.samples
        }

    return figures


def test_only_the_token_opens_them(client, db, monkeypatch):
    monkeypatch.delenv("AUSLESE_METRICS_TOKEN", raising=False)
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    monkeypatch.setenv("AUSLESE_METRICS_TOKEN", "sesame")
    for header, status in [("", 401), ("Bearer sésame", 401), ("sesame", 401), ("Bearer sesame", 200)]:
        assert client.get("/metrics", headers={"Authorization": header}).status_code == status


def test_queues_and_faults_show(scrape, monkeypatch):
    monkeypatch.setitem(job_kinds, "test.bug", JobKind(Queue.CPU, lambda work: 1 / 0, None))
    with starting("test.bug", member=None) as run:
        add_job(run, "test.bug")
    Job.objects.update(not_before=timezone.now() - timedelta(minutes=5))
    report_presence(["model"])
    now = scrape()
    assert (now["jobs", "cpu", "queued"], now["jobs", "model", "queued"], now["runs_active",]) == (1, 0, 1)
    assert (now["queue_has_worker", "cpu"], now["queue_has_worker", "model"]) == (0, 1)
    assert now["queue_wait_seconds", "cpu"] >= 300
    drain()
    now = scrape()
    faults = [now["job_faults_total", "ZeroDivisionError", "test.bug", end] for end in ("retried", "failed")]
    assert (faults, now["logged_errors_total", "jobs"], now["runs_active",]) == ([4, 1], 5, 0)


def test_counters_name_no_tenant_and_outlive_it(
    scrape, member, model_server, django_capture_on_commit_callbacks
):
    make_collection(member, {"numbat.md": invoice("numbat")}, name="numbat")
    model_server.queue(server_error())
    model_server.respond = scripted()
    with django_capture_on_commit_callbacks(execute=True):
        kind = Chat.of(member).ask("List every numbat").message.run.kind
    before = scrape()
    assert before["runs_total", kind, "done"] == before["run_seconds_bucket", kind, "+Inf"] == 1
    total = lambda name: sum(value for key, value in before.items() if key[0] == name)  # noqa: E731
    assert total("model_call_seconds_count") == len(model_server.requests) - 1
    assert total("model_failures_total") == 1
    assert total("model_tokens_total") > 0
    assert not [word for word in ("numbat", member.tenant.slug, "scripted") if word in str(before)]
    sysadmin = User.objects.create(email="root@example.com", is_superuser=True)
    delete_tenant(actor=sysadmin, tenant=member.tenant, confirmation=member.tenant.slug)
    drain()
    assert not Tenant.objects.exists()
    after = scrape()
    assert all(after[key] >= value for key, value in before.items() if key[0].endswith(("total", "count")))


def test_counts_add_up_and_wait_for_a_database_that_fails(scrape):
    counters.count("http_requests", 2, status='5"x\\')
    store()
    counters.count("http_requests", 3, status='5"x\\')
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL transaction_read_only = on")
        store()
        transaction.set_rollback(True)
    assert scrape()["http_requests_total", '5"x\\'] == 5
