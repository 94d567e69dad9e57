import contextvars
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from psycopg.errors import DeadlockDetected

from jobs.models import Job
from knowledge import read_job, terminal
from knowledge.api import documents as documents_api
from knowledge.contents import parsed
from knowledge.documents import delete_document
from knowledge.failures import problem_of
from knowledge.imports import import_files
from knowledge.management.commands.ingest import Command
from knowledge.models import Content, Document
from ops.private_tenant import follow_path
from tenants.models import AuditEntry
from tests.parsing.formats.making import zipped
from tests.support.factories import as_files, document_at, drain, make_collection
from tests.support.web import aside, signed_in

BROKEN = b"%PDF-1.7 broken"


def put(member, collection, files):
    return import_files(actor=member, collection=collection, files=as_files(files))


def text_at(collection, path):
    return parsed(document_at(collection, path)).text.strip()


def audited():
    entries = AuditEntry.objects.filter(action__endswith="replaced").order_by("pk")
    return list(entries.values_list("action", "actor"))


@pytest.fixture
def commands_run_jobs(monkeypatch):
    monkeypatch.setattr(terminal.ReadingProgress, "wait", lambda _self, **_how: drain())


@pytest.mark.parametrize(("body", "reason"), [(b"", "empty"), (b" \r\n", "empty"), (BROKEN, "damaged")])
@pytest.mark.parametrize("route", ["/api/documents/{}/file/", "/knowledge/documents/{}/replace/"])
def test_an_unreadable_replacement_leaves_the_good_file_and_says_why(member, route, body, reason):
    collection, client = make_collection(member, {"a.txt": "good"}), signed_in(member)
    pk = document_at(collection, "a.txt").pk
    assert client.post(route.format(pk), {"file": SimpleUploadedFile("b.txt", body)}).status_code < 400
    drain()
    shown = client.get(f"/api/documents/{pk}/").json()
    assert (shown["state"], text_at(collection, "a.txt"), Content.objects.count()) == ("ready", "good", 1)
    assert reason in shown["error"]
    page = client.get(f"/knowledge/collections/{collection.name}/?state=not_replaced").text
    assert shown["error"] in page
    assert "has its new file" not in page
    assert audited() == [(f"document.{action}", member.user.email) for action in ("replaced", "not_replaced")]


def test_a_file_known_to_be_unreadable_replaces_nothing_and_the_next_upload_clears_the_reason(member):
    collection = make_collection(member, {"a.txt": "good", "empty.txt": b""})
    assert "earlier one stays" in problem_of(put(member, collection, {"a.txt": b""}).documents[0])
    assert text_at(collection, "a.txt") == "good"
    put(member, collection, {"a.txt": "good", "empty.txt": "filled"})
    drain()
    assert (problem_of(document_at(collection, "a.txt")), text_at(collection, "empty.txt")) == (
        None,
        "filled",
    )
    assert [action for action, _actor in audited()].count("document.replaced") == 2


@pytest.mark.parametrize(("second", "expected"), [(BROKEN, "good"), ("better", "better")])
def test_a_file_that_is_still_being_read_gives_way_only_to_a_readable_one(member, second, expected):
    collection = make_collection(member)
    for body in ("good", second):
        put(member, collection, {"a.txt": body})
    drain()
    assert (text_at(collection, "a.txt"), Content.objects.count()) == (expected, 1)


def test_an_archive_with_a_damaged_member_or_damaged_as_a_whole_destroys_nothing(member):
    collection = make_collection(member, {"a.zip": zipped({"1.txt": "one", "2.txt": "two"})})
    for body in (zipped({"1.txt": "", "2.txt": "second"}), b"damaged"):
        put(member, collection, {"a.zip": body})
        drain()
    assert [text_at(collection, f"a.zip/{number}.txt") for number in (1, 2)] == ["one", "second"]


def test_a_dataset_keeps_its_table_when_its_new_file_is_empty(member):
    collection = make_collection(member, {"a.csv": "name,amount\nx,1\ny,2\n"}, datasets=True)
    before = document_at(collection, "a.csv").content
    put(member, collection, {"a.csv": b""})
    drain()
    document = document_at(collection, "a.csv")
    assert document.content == before
    assert "earlier one stays" in problem_of(document)


def test_ingest_names_the_file_that_was_not_replaced(member, tmp_path, commands_run_jobs, capsys):
    collection = make_collection(member, {"a.txt": "good"})
    (tmp_path / "a.txt").touch()
    (tmp_path / "b.txt").write_text("new")
    Command().handle_in(member.tenant, {"collection": collection.name, "path": tmp_path, "datasets": False})
    said = "".join(capsys.readouterr())
    assert "a.txt: The new file could not be read" in said
    assert "1 of 2 files are ready" in said
    assert text_at(collection, "a.txt") == "good"


def test_extract_never_reads_an_earlier_version_of_a_file_on_disk(member, tmp_path, commands_run_jobs):
    collection = make_collection(member, {"a.txt": "good"})
    (tmp_path / "a.txt").touch()
    follow_path(collection=collection, source=tmp_path)
    assert document_at(collection, "a.txt").content.failure == "empty"


def _somebody_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0]


@pytest.mark.django_db(transaction=True)
def test_deleting_a_document_while_its_new_version_is_stored_does_not_deadlock(member, monkeypatch):
    collection = make_collection(member, {"a.txt": "old"})
    document = put(member, collection, {"a.txt": "new"}).documents[0]
    deletions = []

    def delete_meanwhile(indexes):
        context = contextvars.copy_context()
        deletions.append(thread.submit(context.run, aside, delete_document, actor=member, document=document))
        while not (deletions[0].done() or _somebody_waits_for_a_lock()):
            time.sleep(0.01)

    monkeypatch.setattr(read_job, "write_indexes", delete_meanwhile)
    with ThreadPoolExecutor(1) as thread:
        drain()
        deletions[0].result()
    assert (Document.objects.count(), Content.objects.count()) == (0, 0)
    assert not Job.objects.exclude(fault="").exists()


@pytest.mark.parametrize(("cause", "status"), [(DeadlockDetected(), 409), (None, 500)])
def test_the_api_answers_a_failure_of_the_database_in_json(member, monkeypatch, cause, status):
    def fail(**_arguments):
        raise OperationalError from cause

    monkeypatch.setattr(documents_api, "delete_document", fail)
    pk = put(member, make_collection(member), {"a.txt": "a"}).documents[0].pk
    client = signed_in(member)
    client.raise_request_exception = False
    response = client.delete(f"/api/documents/{pk}/")
    assert (response.status_code, list(response.json())) == (status, ["detail"])
