import gzip

import psycopg
import pytest
from django.core.files.storage import default_storage

from knowledge.contents import remove_unused
from knowledge.models import Content, Document
from ops.backup import archive, dump, tables
from tests.support.factories import make_collection

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def names(member):
    make_collection(member, {f"{name}.txt": f"The note {name}, long enough to be read." for name in "abc"})
    return dict(Document.objects.values_list("path", "content__file"))


def backed_up(services, path):
    with psycopg.connect(services.database_url, autocommit=True) as owner, path.open("wb") as target:
        saved = dump.save(owner=owner, archive=archive.Writer(target, release="test"))
    parts = {name: source.read() for name, source in archive.members(path)}
    files = {name.removeprefix("files/") for name in parts if name.startswith("files/")}
    rows = gzip.decompress(parts["database/knowledge_content/000001.gz"]).decode()
    return saved, files - set(archive.verified(path).contents["dropped"]), rows


def test_rows_and_files_agree_though_documents_come_and_go_during_the_backup(
    member, names, services, tmp_path, monkeypatch
):
    def delete(name):
        content = Content.objects.get(file=name)
        content.documents.all().delete()
        remove_unused([content.pk])

    def after_the_first_list():
        delete(names["a.txt"])
        make_collection(member, {"d.txt": "A note that came late."})

    def after_the_snapshot():
        delete(names["b.txt"])
        delete(Document.objects.get(path="d.txt").content.file.name)
        make_collection(member, {"e.txt": "A note that came even later."})

    def after_the_next_snapshot():
        delete(names["c.txt"])

    changes, listed = [after_the_first_list, after_the_snapshot, after_the_next_snapshot], tables.stored_files

    def disturbed(owner):
        yield from listed(owner)
        changes.pop(0)()

    monkeypatch.setattr(tables, "stored_files", disturbed)
    saved, files, rows = backed_up(services, tmp_path / "backup")

    assert files == {names["c.txt"], Document.objects.get().content.file.name}
    assert (saved.files, saved.lost, len(rows.splitlines())) == (2, 0, 2)
    assert all(name in rows for name in files)


def test_a_file_that_was_lost_before_is_reported_and_the_rest_is_saved(names, services, tmp_path):
    default_storage.delete(lost := names.pop("a.txt"))
    saved, files, _ = backed_up(services, tmp_path / "backup")
    assert (saved.lost, saved.some_lost, files) == (1, [lost], set(names.values()))
