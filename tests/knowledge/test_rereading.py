from collections import OrderedDict
from pathlib import Path

import pytest

from jobs.models import Run
from knowledge import imports, read_job
from knowledge.contents import parsed
from knowledge.models import Content, ParsedForm, SeenDocument
from knowledge.reimport import reread
from parsing.formats.registry import READER_VERSION
from tests.support.factories import as_files, document_at, drain, make_collection

OLD_FORM = (Path(__file__).parent.parent / "parsing" / "formats" / "stored" / "reader-6.bin").read_bytes()


@pytest.fixture
def collection(member, monkeypatch):
    collection = make_collection(member, {"a.txt": "today"})
    Content.objects.update(reader_version=6)
    ParsedForm.objects.update(packed=OLD_FORM)
    monkeypatch.setattr("knowledge.contents._recent", OrderedDict())
    return collection


def reading(collection):
    document = document_at(collection, "a.txt")
    return document.content.reader_version, parsed(document).text.split()[0]


def test_an_older_reading_serves_until_the_new_one_is_ready(collection):
    reread(collection=collection)
    assert reading(collection) == (6, "Rechnung")
    drain()
    assert (reading(collection), Content.objects.count()) == ((READER_VERSION, "today"), 1)
    assert reread(collection=collection) == []


def test_an_older_reading_stays_if_the_new_one_fails(collection, monkeypatch):
    monkeypatch.setattr(read_job, "_parse", lambda content, name: imports.Failure("no_ocr"))
    reread(collection=collection)
    drain()
    assert (reading(collection), Content.objects.count()) == ((6, "Rechnung"), 1)
    assert document_at(collection, "a.txt").incoming is None


def test_a_file_that_an_answer_used_is_read_again_only_on_request(collection, member):
    SeenDocument.objects.create(run=Run.objects.first(), document=document_at(collection, "a.txt"))
    uploaded = imports.import_files(actor=member, collection=collection, files=as_files({"a.txt": "today"}))
    assert (uploaded.runs, reread(collection=collection), Content.objects.count()) == ([], [], 1)
    reread(collection=collection, used_too=True)
    drain()
    assert reading(collection) == (READER_VERSION, "today")
