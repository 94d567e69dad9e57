from datetime import timedelta

import pytest
from django.apps import apps
from django.db import models
from django.utils import timezone

from administration.expiry import cleanup
from administration.expiry.models import Retention
from administration.expiry.setting import expiry_days, set_expiry
from agents.models import Thread
from extraction.models import Extraction
from jobs.models import Event, Run
from jobs.runs import starting
from knowledge.models import Document
from knowledge.search.models import CollectionIndex
from knowledge.sources.models import Source
from providers.models import ModelCall
from tables.results.models import Edit, Table
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import AuditEntry
from tests.guards.traces import files_holding, tables_holding
from tests.support.asking import Chat, invoice, scripted
from tests.support.factories import as_files, drain, make_collection, make_member, make_tenant, step
from tests.support.reviews import reviewing
from tests.support.web import signed_in
from tests.support.workflows import CANTEENS, quoting
from workflows.review.models import Review


def age(days=40):
    then = timezone.now() - timedelta(days)
    Thread.objects.update(changed_at=then)
    Run.objects.exclude(ended_at=None).update(ended_at=then)


def sweep():
    Retention.objects.update(due_at=timezone.now())
    with in_tenant(None):
        cleanup.start_due_expiries()


def expire():
    set_expiry(actor=None, days=30)
    sweep()
    drain()


def old_runs(count):
    for _ in range(count):
        with starting("old", member=None):
            pass
    age()
    return Run.objects.filter(kind="old")


def test_an_old_thread_goes_whole_and_usage_stays(member, model_server, django_capture_on_commit_callbacks):
    model_server.respond = scripted()
    make_collection(member, {"kept.md": invoice("Cable")})
    old = Chat.of(member).ask("List numbatcreek", files=as_files({"a.md": invoice("numbatcreek")}))
    assert "numbatcreek" in old.values()
    age()
    fresh, calls = Chat.of(member).ask(), ModelCall.objects.count()
    with django_capture_on_commit_callbacks(execute=True):
        expire()
    assert (tables_holding("numbatcreek"), files_holding("numbatcreek", member.tenant)) == ([], [])
    assert not Event.objects.filter(run=old.message.run_id).exists()
    assert (fresh.values(), ModelCall.objects.count()) == (["Cable"], calls)
    assert AuditEntry.objects.get(action="expiry.deleted").details == {"threads": 1, "days": 30}


def test_a_recent_correction_keeps_its_thread(member):
    make_collection(member, {"a.md": invoice("Cable")})
    Chat.of(member).ask()
    age()
    document = Document.objects.get()
    table, _created = Table.objects.get_or_create(chain=Extraction.objects.get(), thread=Thread.objects.get())
    Edit.objects.create(table=table, document=document, content=document.content, record_data={})
    expire()
    assert Thread.objects.exists()


def test_a_waiting_review_stays_and_a_closed_one_leaves_its_record(member, model_server):
    make_collection(member, CANTEENS)
    model_server.respond = quoting
    waiting = reviewing(member)
    age()
    expire()
    assert waiting.texts
    waiting.confirm()
    expire()
    record = list(waiting.review.entries.values_list("action", "by", "sha256"))
    age()
    expire()
    assert not Thread.objects.exists()
    assert list(Review.objects.get().entries.values_list("action", "by", "sha256")) == record != []


def test_runs_go_in_batches_except_those_that_hold_a_state(member, monkeypatch):
    monkeypatch.setattr(cleanup, "RUNS_AT_ONCE", 2)
    collection = make_collection(member)
    runs = old_runs(8)
    sync, embedding, parent = runs[:3]
    Source.objects.create(collection=collection, run=sync, interval_minutes=60)
    CollectionIndex.objects.update_or_create(pk=collection.pk, defaults={"embedding": embedding})
    Run.objects.create(kind="child", parent=parent)
    set_expiry(actor=None, days=30)
    sweep()
    step()
    assert runs.count() == 6
    drain()
    assert set(runs.all()) == {sync, embedding, parent}


def test_nothing_goes_unasked_or_early_or_in_another_tenant(tenant):
    runs = old_runs(1)
    with in_tenant(make_tenant().pk):
        expire()
    assert expiry_days() is None
    set_expiry(actor=None, days=30)
    cleanup.start_due_expiries()
    assert not step()
    sweep()
    set_expiry(actor=None, days=None)
    drain()
    assert runs.exists()


def test_an_admin_sets_it_on_the_page_or_by_rest(member):
    client = signed_in(make_member(member.tenant, admin=True))
    patch = lambda days: client.patch("/api/admin/expiry/", {"days": days}, "application/json")  # noqa: E731
    assert patch(90).json() == {"days": 90}
    assert [patch(days).status_code for days in (0, 10**9, "soon")] == [400] * 3
    assert 'value="90"' in client.get("/admin/expiry/").text
    client.post("/admin/expiry/", {"days": ""})
    assert client.get("/api/admin/expiry/").json() == {"days": None}
    logged = AuditEntry.objects.filter(action__startswith="expiry").values_list("action", flat=True)
    assert sorted(logged) == ["expiry.off", "expiry.set"]
    with pytest.raises(Refusal):
        set_expiry(actor=member, days=1)


def test_each_table_that_outlives_a_run_has_been_considered():
    """A new one either keeps its run from expiring, or must work without it."""
    outliving = {
        model._meta.label
        for model in apps.get_models()
        for field in model._meta.fields
        if field.related_model is Run and field.remote_field.on_delete is not models.CASCADE
    }
    assert outliving == {
        "following.Following",
        "review.Review",
        "search.CollectionIndex",
        "sources.Source",
        "standing.PrintedCopy",
    }
