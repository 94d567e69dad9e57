from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge.imports import import_files
from knowledge.models import Document, Folder
from knowledge.sharing import create_collection, restrict
from tests.parsing.formats.making import zipped
from tests.support.factories import as_files


def upload(client, member, content):
    client.force_login(member.user)
    name = create_collection(actor=member, title="Papers").name
    return client.post("/api/documents/", {"collection": name, "file": SimpleUploadedFile("a.zip", content)})


def test_an_uploaded_zip_answers_with_every_member_stored_or_refused(client, member):
    response = upload(client, member, zipped({"1.txt": "One", "../out.txt": "Out", "2.txt": "Two"}))
    assert response.status_code == 201
    assert sorted(one["path"] for one in response.json()["documents"]) == ["a.zip/1.txt", "a.zip/2.txt"]
    assert [one["path"] for one in response.json()["refused"]] == ["a.zip/../out.txt"]


def test_replacing_a_restricted_zip_puts_no_member_outside_the_restriction(client, member):
    upload(client, member, b"damaged")
    document = Document.objects.get()
    restrict(actor=member, target=document)
    whole = SimpleUploadedFile("a.zip", zipped({"secret.txt": "Secret"}))
    response = client.post(f"/api/documents/{document.pk}/file/", {"file": whole})
    assert (response.status_code, Document.objects.count()) == (400, 1)
    assert "becomes a folder" in response.json()["detail"]
    again = as_files({document.path: zipped({"secret.txt": "Secret"})})
    added = import_files(actor=member, collection=document.collection, files=again)
    assert (len(added.refused), Document.objects.count(), Folder.objects.count()) == (1, 1, 1)
