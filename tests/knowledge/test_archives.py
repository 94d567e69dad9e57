import io
from typing import get_args

import pytest

from knowledge import imports, read_job
from knowledge.failures import REASONS
from knowledge.imports import import_files
from knowledge.scope import Scope
from knowledge.viewer.html import has_images
from parsing.errors import Code
from parsing.formats import zipped as bounds
from tests.parsing.formats.making import docx, locked, zipped
from tests.parsing.formats.test_scans import picture, saved
from tests.support.factories import drain, make_collection


def imported(member, files, collection=None):
    collection = collection or make_collection(member)
    openers = [(path, lambda content=content: io.BytesIO(content)) for path, content in files.items()]
    result = import_files(actor=member, collection=collection, files=openers)
    drain()
    contents = {document.path: document.content for document in Scope.for_system(collection).documents()}
    return contents, [path for path, _ in result.refused]


def test_a_zip_becomes_a_folder_and_no_path_leaves_it(member):
    files = {
        "secret.txt": "Locked",
        "2025/ä.docx": docx("<p><r><t>Hello</t></r></p>"),
        "inner.zip": zipped({"b.txt": "Inner"}),
        "/root.txt": "Absolute",
        "../out.txt": "Outside",
        "__MACOSX/._a": "Litter",
    }
    contents, refused = imported(member, {"in/a.zip": locked(zipped(files))})
    assert {path: content.failure or content.state for path, content in contents.items()} == {
        "in/a.zip/secret.txt": "password",
        "in/a.zip/2025/ä.docx": "ready",
        "in/a.zip/inner.zip/b.txt": "ready",
        "in/a.zip/root.txt": "ready",
    }
    assert refused == ["in/a.zip/../out.txt"]


def test_an_archive_beyond_a_bound_is_listed_with_its_reason(member, monkeypatch):
    monkeypatch.setattr(bounds, "MAX_UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(bounds, "MAX_FILES", 5)
    half = zipped({"a": bytes(600_000)})
    files = {
        "big.zip": zipped({"a": bytes(2**20 + 1)}),
        "many.zip": zipped(dict.fromkeys("abcdef", "x")),
        "deep.zip": zipped({"2.zip": zipped({"3.zip": zipped({"4.zip": half})})}),
        "sum.zip": zipped({"1.zip": half, "2.zip": half}),
        "cut.zip": half[:100],
        "none.zip": zipped({}),
    }
    assert {path: content.failure for path, content in imported(member, files)[0].items()} == {
        "big.zip": "unpacks_too_large",
        "many.zip": "too_many_files",
        "deep.zip/2.zip/3.zip/4.zip": "nested_too_deep",
        "sum.zip/1.zip/a": "unsupported",
        "sum.zip/2.zip": "unpacks_too_large",
        "cut.zip": "damaged",
        "none.zip": "empty",
    }


def test_a_scan_that_an_earlier_version_could_not_read_is_read_when_uploaded_again(member):
    files, collection = {"scan.png": saved(picture())}, make_collection(member)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(read_job, "_parse", lambda content, name: imports.Failure("no_ocr"))
        assert imported(member, files, collection)[0]["scan.png"].failure == "no_ocr"
    content = imported(member, files, collection)[0]["scan.png"]
    assert (content.state, has_images(content)) == ("ready", True)


def test_every_reason_has_its_words():
    assert set(get_args(Code)) <= set(REASONS)
