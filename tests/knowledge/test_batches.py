"""Small files are stored and read many at a time, with the outcome that each would have alone."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from host.limited import ChildDied
from jobs import work
from jobs.models import Event, Job
from knowledge import read_job
from knowledge.contents import parsed
from knowledge.imports import READ, files_of, import_files
from knowledge.models import Content, Document
from knowledge.search.models import IndexedContent, TermList
from parsing.child_process import parse
from tenants.models import Tenant
from tests.support.factories import as_files, drain, make_collection

FILES = {f"shelf/{number:02}.txt": f"Note number{number}" for number in range(20)}


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    def run(_target, path, name, **_limits):
        if name == "deadly.txt":
            raise ChildDied
        return parse(path, name)

    monkeypatch.setattr(read_job, "run_limited", run)
    monkeypatch.setattr(work, "BATCH_SECONDS", 1000)


def put(member, files, collection=None):
    pairs = [one for each in files for one in as_files(each)]
    return import_files(actor=member, collection=collection or make_collection(member), files=pairs)


def texts():
    return {one.path: parsed(one).text for one in Document.objects.filter(content__state="ready")}


def jobs():
    return [len(files_of(job)) for job in Job.objects.filter(kind=READ).order_by("pk")]


def test_more_small_files_take_no_more_queries(member):
    counts = []
    for count in 14, 24:
        collection = make_collection(member, name=f"of-{count}")
        with CaptureQueriesContext(connection) as queries:
            put(member, [{f"{number}.txt": f"Note {count} {number}" for number in range(count)}], collection)
            drain()
        counts.append(len(queries))
    assert counts[1] <= counts[0]
    assert jobs() == [14, 24]


def test_each_file_of_a_job_gets_its_own_text_index_and_event(member):
    put(member, [FILES, {"copy.txt": FILES["shelf/03.txt"], "empty.txt": ""}])
    drain()
    assert jobs() == [21]
    assert texts() == FILES | {"copy.txt": "Note number3"}
    assert Document.objects.get(path="empty.txt").content.failure == "empty"
    assert IndexedContent.objects.filter(posted=1, chunks=1).count() == 20
    assert (
        TermList.objects.get(terms__contains="number7 ").content
        == Document.objects.get(path="shelf/07.txt").content
    )
    events = list(Event.objects.order_by("number").values_list("number", "kind"))
    assert events == list(enumerate(["document_read"] * 21 + ["ended"], 1))


def test_a_file_that_kills_the_parser_fails_alone(member):
    put(member, [{"deadly.txt": "x"}, FILES])
    drain()
    assert (texts(), jobs()) == (FILES, [21, 1])
    assert Document.objects.get(path="deadly.txt").content.failure == "damaged"


def test_after_a_workers_death_each_file_gets_a_job_of_its_own(member):
    put(member, [FILES])
    Job.objects.update(attempts=1, fault="LeaseExpired")
    drain()
    assert (texts(), jobs()) == (FILES, [20] + [1] * 20)


def test_slow_files_are_passed_on_in_halves(member, monkeypatch):
    monkeypatch.setattr(work, "BATCH_SECONDS", 0)
    put(member, [FILES])
    drain()
    assert (texts(), jobs()[:3]) == (FILES, [20, 10, 9])
    assert Event.objects.filter(kind="document_read").count() == 20


def test_files_that_swap_their_texts_or_come_twice_end_as_if_sent_in_turn(member):
    collection = make_collection(member, {"a.txt": "one", "b.txt": "two"})
    sent = [{"c.txt": "one", "a.txt": "two", "b.txt": "one", "d.txt": "first"}, {"d.txt": "second"}]
    assert [one.path[0] for one in put(member, sent, collection).documents] == list("cabdd")
    drain()
    assert texts() == {"a.txt": "two", "b.txt": "one", "c.txt": "one", "d.txt": "second"}
    assert Content.objects.count() == 3


def test_the_quota_counts_the_files_of_the_same_batch(member, tenant):
    Tenant.objects.filter(pk=tenant.pk).update(max_storage_mb=1)
    large = {name: name * 120_000 for name in ("a.txt", "x/b.txt")}
    added = put(member, [large, {"copy.txt": large["a.txt"], "small.txt": "fits"}])
    assert [path for path, _reason in added.refused] == ["x/b.txt"]
    assert [one.path for one in added.documents] == ["a.txt", "copy.txt", "small.txt"]
