import io
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from host.errors import HostError
from knowledge.models import Document
from ops.launch import shared_state
from ops.s3 import NoBucket, file_store
from tests.support.factories import make_collection
from tests.support.processes import free_port
from tests.support.s3_server import KEYS


@pytest.fixture
def use(settings):
    def use(url, **others):
        store = file_store({"AUSLESE_S3_URL": url, **KEYS, **others})
        settings.STORAGES = {**settings.STORAGES, "default": store}

    return use


@pytest.mark.parametrize(
    "url", ["s3://bucket", "https://s3.example", "https://me:hush@s3.example/b", "https://s3.example:x/b"]
)
def test_a_wrong_address_is_refused_without_repeating_it(url):
    with pytest.raises(HostError, match="must look like") as refusal:
        file_store({"AUSLESE_S3_URL": url, **KEYS})
    assert "hush" not in str(refusal.value)


def test_a_missing_key_is_named():
    with pytest.raises(HostError, match="set AUSLESE_S3_SECRET_KEY too"):
        file_store({"AUSLESE_S3_URL": "https://s3.example/b", "AUSLESE_S3_ACCESS_KEY": "a"})


@pytest.mark.slow
def test_a_wrong_key_is_refused_with_the_servers_reason(s3_url, use):
    use(f"{s3_url}/files", AUSLESE_S3_SECRET_KEY="wrong")
    with pytest.raises(HostError, match="SignatureDoesNotMatch"):
        shared_state.reach_file_store()


@pytest.mark.slow
def test_a_bucket_behaves_like_a_disk(s3_url, use):
    use(f"{s3_url}/files/like a disk")
    shared_state.reach_file_store()
    data = random.Random(1).randbytes(5 << 20)
    assert default_storage.is_empty()
    default_storage.save("1/large", File(io.BytesIO(data)))
    default_storage.save("1/empty", ContentFile(b""))
    default_storage.save("10/other", ContentFile(b"other"))

    with default_storage.open("1/large") as file:
        assert (file.size, file.read(10)) == (len(data), data[:10])
        file.seek(-7, 2)
        assert file.read() == data[-7:]
        file.seek(0)
        opening = file.read(1 << 20)
        file.file.raw._body.close()  # As when the server drops a slow reader.
        assert opening + file.read() == data
    assert default_storage.open("1/empty").read() == b""
    assert default_storage.listdir("") == (["1", "10"], [])
    assert default_storage.listdir("1") == ([], ["empty", "large"])
    assert list(default_storage.names_in("1")) == ["1/empty", "1/large"]

    default_storage.delete("1/large")
    default_storage.delete("1/large")
    assert not default_storage.exists("1/large")
    with pytest.raises(FileNotFoundError):
        default_storage.open("1/large")


@pytest.mark.slow
def test_keys_are_the_folder_and_the_name_whatever_aws_variables_say(s3_url, use, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "for another program")
    monkeypatch.setenv("AWS_S3_SESSION_PROFILE", "another")
    use(f"{s3_url}/keys/our%20files/")
    with pytest.raises(NoBucket):
        default_storage.open("1/a")
    shared_state.reach_file_store()
    default_storage.save("1/a", File(File(io.BytesIO(b"text"))))
    assert [(entry.key, entry.size) for entry in default_storage.bucket.objects.all()] == [
        ("our files/1/a", 4)
    ]
    assert not default_storage.is_empty()


def test_threads_share_one_client(use):
    use("http://127.0.0.1/files")
    ours = default_storage.connection
    with ThreadPoolExecutor(1) as other:
        assert other.submit(lambda: default_storage.connection).result() is ours


def test_while_the_server_is_away_an_upload_is_refused_and_leaves_nothing(member, client, use, monkeypatch):
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    make_collection(member, name="notes")
    use(f"http://127.0.0.1:{free_port()}/files")
    client.force_login(member.user)
    response = client.post("/api/documents/", {"collection": "notes", "file": ContentFile(b"Note", "a.txt")})
    assert (response.status_code, "file store" in response.json()["detail"]) == (503, True)
    assert not Document.objects.exists()
