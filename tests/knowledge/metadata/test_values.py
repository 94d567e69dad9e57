import json
from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge.documents import delete_document
from knowledge.metadata.edits import checked, from_lines, set_user_metadata
from knowledge.metadata.filters import matching
from knowledge.metadata.values import metadata_of, set_source_metadata
from knowledge.moves import move
from knowledge.replacement import replace_file
from knowledge.scope import Scope
from tenants.errors import Refusal
from tests.guards.traces import tables_holding
from tests.support.factories import as_files, document_at, drain, folder_at, make_collection
from tests.support.web import signed_in


def mail(subject):
    return (
        f"From: Sales <sales@example.com>\nTo: a@example.org, b@example.org\nSubject: {subject}\n"
        "Date: Tue, 04 Mar 2025 10:30:00 +0100\nMIME-Version: 1.0\n\nOur offer.\n"
    )


def of(document):
    return metadata_of([document.pk])[document.pk]


def test_the_user_beats_the_source_and_the_source_the_file_wherever_the_document_goes(member):
    document = document_at(make_collection(member, {"in/a.eml": mail("Offer")}), "in/a.eml")
    documents = Scope.for_member(member).documents()

    def subjects():
        return [one for one in ("Offer", "Synced", "Mine", "Numbat") if matching(documents, {"subject": one})]

    assert subjects() == ["Offer"]
    assert matching(documents, {"from": "sales@example.com", "to": "b@example.org", "date": "4.3.2025"})
    set_source_metadata(
        document=document, values={"subject": "Synced", "name": "x", "on": date(2025, 1, 2), "odd": {}}
    )
    assert subjects() == ["Synced"]
    assert [of(document).get(key) for key in ("name", "on", "odd")] == ["a.eml", "2025-01-02", None]
    set_user_metadata(actor=member, document=document, values={"Subject": "Mine", "tag": "numbat"})
    replace_file(actor=member, document=document, opener=as_files({"": mail("Numbat")})[0][1])
    drain()
    move(actor=member, target=document, into=folder_at(make_collection(member), ""), name="b.eml")
    assert (subjects(), of(document)["Subject"], of(document)["path"]) == (["Mine"], "Mine", "b.eml")
    set_user_metadata(actor=member, document=document, values={"subject": None})
    assert subjects() == ["Synced"]
    set_source_metadata(document=document, values={})
    assert subjects() == ["Numbat"]
    assert {"metadata_filevalue", "metadata_documentvalue"} <= set(tables_holding("numbat"))
    delete_document(actor=member, document=document)
    assert tables_holding("numbat") == []


def test_metadata_is_set_at_upload_by_rest_and_in_the_panel(member):
    collection, client = make_collection(member, name="papers"), signed_in(member)

    def upload(url, name, metadata):
        file = SimpleUploadedFile(name, b"Text.")
        return client.post(url, {"file": file, "collection": "papers", "metadata": metadata})

    assert upload("/api/documents/", "wrong.txt", '{"size": 1}').status_code == 400
    pk = upload("/api/documents/", "a.txt", '{"rate": 1.125, "old": 1}').json()["id"]
    upload("/knowledge/collections/papers/upload/", "b.txt", "Tag: x\n\ntag: at 10:30")
    assert of(document_at(collection, "b.txt"))["Tag"] == ["x", "at 10:30"]
    assert Scope.for_member(member).documents().count() == 2

    changed = client.patch(
        f"/api/documents/{pk}/metadata/", {"paid": False}, content_type="application/json"
    ).json()
    assert (changed["metadata"]["paid"], changed["metadata"]["old"], changed["origins"]["paid"]) == (
        False,
        1,
        "user",
    )
    page = client.post(f"/knowledge/documents/{pk}/metadata/", {"metadata": "rate: 1.125\nNote: <b>"})
    assert "Note: &lt;b&gt;" in page.text
    assert list(metadata_of([pk])[pk].items())[-2:] == [("rate", 1.125), ("Note", "<b>")]
    gone = client.get("/api/documents/", {"filter": json.dumps({"old": None})})
    assert (gone.status_code, "has the key “old”" in gone.text) == (400, True)
    listed = client.get("/api/documents/", {"filter": json.dumps({"rate": {"$lt": 2}, "tag": None})}).json()
    assert [one["path"] for one in listed["results"]] == ["a.txt"]


@pytest.mark.parametrize(
    "values", ["{", [1], {"$a": 1}, {" ": 1}, {"Path": "x"}, {"a": {"b": 1}}, {"a": "x" * 2001}, {"a": 1e99}]
)
def test_wrong_metadata_is_refused(values):
    with pytest.raises(Refusal):
        checked(values)


def test_a_line_without_a_key_is_named():
    with pytest.raises(Refusal, match="Line 2 "):
        from_lines("a: 1\nb")
