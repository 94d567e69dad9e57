"""A full disk refuses the upload and damages nothing."""

import asyncio
import errno
import io
import json
import shutil
import zipfile

import pytest
from django.core.files.base import File
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from host.disk import RESERVE_BYTES, has_room
from knowledge import archives
from knowledge.contents import parsed
from knowledge.imports import import_files
from ops.web.full_disk import refuse_when_full
from tests.support.factories import as_files, document_at, drain, make_collection

MB = 2**20


def no_space():
    return OSError(errno.ENOSPC, "No space left on device")


def disk_with(monkeypatch, *, free, total=100 * RESERVE_BYTES):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(total, total - free, free))


def only_the_reserve_is_left(monkeypatch):
    disk_with(monkeypatch, free=RESERVE_BYTES)


def fills_up_while_writing(monkeypatch):
    def chunks(self, chunk_size=None):
        yield b"New"
        raise no_space()

    monkeypatch.setattr(File, "chunks", chunks)


@pytest.mark.parametrize("fill", [only_the_reserve_is_left, fills_up_while_writing])
def test_the_upload_is_refused_and_the_document_that_it_would_replace_stays(member, client, settings, fill):
    collection = make_collection(member, {"a.txt": "Old words"})
    stored = set(settings.MEDIA_ROOT.rglob("*"))
    client.force_login(member.user)

    def upload():
        given = {"collection": collection.name, "file": SimpleUploadedFile("a.txt", b"New words")}
        reply = client.post(reverse("api:documents-list"), given)
        drain()
        return reply, parsed(document_at(collection, "a.txt")).text.strip()

    with pytest.MonkeyPatch.context() as full:
        fill(full)
        reply, text = upload()

    assert (reply.status_code, text) == (400, "Old words")
    assert "disk is full" in reply.json()["detail"]
    assert set(settings.MEDIA_ROOT.rglob("*")) == stored
    assert upload()[1] == "New words"


def test_an_archive_that_cannot_be_unpacked_for_lack_of_space_replaces_nothing(member, monkeypatch):
    def packed(text):
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            archive.writestr("a.txt", text)
        return {"all.zip": data.getvalue()}

    class Full(io.BytesIO):
        def write(self, data):
            raise no_space()

    collection = make_collection(member, packed("Old words"))
    monkeypatch.setattr(archives, "SpooledTemporaryFile", lambda size: Full())

    [(path, reason)] = import_files(
        actor=member, collection=collection, files=as_files(packed("New"))
    ).refused

    assert "disk is full" in reason
    assert parsed(document_at(collection, f"{path}/a.txt")).text.strip() == "Old words"


def test_a_small_disk_keeps_a_tenth(monkeypatch):
    disk_with(monkeypatch, free=30 * MB, total=200 * MB)
    assert (has_room(".", 10 * MB), has_room(".", 10 * MB + 1)) == (True, False)


@pytest.mark.parametrize(("declared", "reaches_django"), [(30 * MB, False), (0, True)])
@pytest.mark.parametrize("path", ["/api/documents/", "/collections/"])
def test_a_body_that_does_not_fit_is_read_to_its_end_and_refused(monkeypatch, declared, reaches_django, path):
    disk_with(monkeypatch, free=RESERVE_BYTES + 40 * MB)
    read, sent, entered = [], [], []

    async def receive():
        read.append(1)
        return {"type": "http.request", "body": b"1234", "more_body": len(read) < 3}

    async def send(message):
        sent.append(message)

    async def application(scope, receive, send):
        entered.append(await receive())
        raise no_space()

    headers = [(b"content-length", b"%d" % declared), (b"accept-language", b"de")]
    asyncio.run(
        refuse_when_full(application)({"path": path, "method": "POST", "headers": headers}, receive, send)
    )

    assert (sent[0]["status"], len(read), bool(entered)) == (507, 3, reaches_django)
    body = sent[1]["body"].decode()
    text = json.loads(body)["detail"] if "api" in path else body.removeprefix("<p data-refusal>")
    assert text.startswith("Der Datenträger des Servers ist voll")
