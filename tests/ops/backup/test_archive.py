import gzip
import io
import lzma
import random

import pytest

from host.errors import HostError
from ops.backup import archive, commands, restoration

DATA = random.Random(1).randbytes(3000)


def written(name="files/1/a", **contents):
    target = io.BytesIO()
    writer = archive.Writer(target, release="9.9")
    writer.add_bytes("secrets/django", b"hush")
    writer.add_bytes(name, DATA)
    writer.finish({"made": "2025-01-01", "lost": 0, "migrations": [], **contents})
    return target.getvalue()


@pytest.fixture
def saved(tmp_path):
    def saved(data):
        (tmp_path / "backup").write_bytes(data)
        return tmp_path / "backup"

    return saved


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_a_whole_archive_gives_back_what_went_in(saved, packed):
    path = saved(packed(written()))
    assert archive.verified(path).secrets == {"django": b"hush"}
    assert {name: source.read() for name, source in archive.members(path)}["files/1/a"] == DATA


def test_a_cut_or_a_changed_byte_is_noticed_wherever_it_matters(saved):
    whole = written()
    end = len(whole.rstrip(b"\0"))
    packed = gzip.compress(whole)
    broken = [whole[:cut] for cut in range(0, end, 97)] + [packed[:cut] for cut in range(0, 3000, 500)]
    broken += [
        whole[:at] + bytes([whole[at] ^ 64]) + whole[at + 1 :] for at in range(0, end, 13) if whole[at]
    ]
    packed = lzma.compress(whole, preset=0)
    broken += [packed[:at] + bytes([packed[at] ^ 64]) + packed[at + 1 :] for at in range(0, 3300, 50)]
    for data in [*broken, b"plain text", written("files/../outside")]:
        with pytest.raises(HostError, match="damaged"):
            archive.verified(saved(data))


def test_a_backup_of_a_later_release_is_refused(saved, monkeypatch):
    unknown = archive.verified(saved(written(migrations=[["jobs", "9999_later"]])))
    with pytest.raises(HostError, match=r"later Auslese \(9.9\)"):
        restoration.require_restorable(unknown)
    with monkeypatch.context() as later:
        later.setattr(archive, "FORMAT", archive.FORMAT + 1)
        path = saved(written())
    with pytest.raises(HostError, match=r"later Auslese \(9.9\)"):
        archive.verified(path)


def test_another_secret_in_the_environment_is_refused(saved, monkeypatch):
    monkeypatch.setenv("AUSLESE_SECRET_KEY", "another")
    with pytest.raises(HostError, match="secrets/django"):
        restoration.require_restorable(archive.verified(saved(written())))


def test_a_damaged_archive_is_refused_before_a_home_is_made(saved, monkeypatch, tmp_path):
    monkeypatch.setenv("AUSLESE_HOME", str(tmp_path / "home"))
    with pytest.raises(HostError, match="damaged"):
        commands.restore([str(saved(written()[:4000]))])
    assert not (tmp_path / "home").exists()


def test_only_a_finished_backup_replaces_a_file_and_only_an_earlier_backup(saved, tmp_path):
    path = saved(b"a letter")
    with pytest.raises(HostError, match="not a backup"), commands._target(str(path)):
        pass
    saved(earlier := written())
    with pytest.raises(KeyboardInterrupt), commands._target(str(path)):
        raise KeyboardInterrupt
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [earlier]
