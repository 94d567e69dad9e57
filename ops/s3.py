"""Django's file storage in an S3 bucket. It fails as a disk does, with `OSError`."""

import errno
import io
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from django.core.files import File
from django.core.files.storage import Storage

from host.errors import HostError

_KEYS = ("AUSLESE_S3_ACCESS_KEY", "AUSLESE_S3_SECRET_KEY")
_FULL = ("QuotaExceeded", "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "InsufficientStorage")


@dataclass(frozen=True)
class Bucket:
    server: str
    name: str
    prefix: str
    region: str
    access_key: str = field(repr=False)
    secret_key: str = field(repr=False)


class StoreFault(OSError):
    """The server cannot be reached, or refuses."""


class NoBucket(StoreFault):
    pass


def file_store(environment: Mapping[str, str] = os.environ) -> dict[str, Any]:
    """The entry for `STORAGES`."""
    if not (url := environment.get("AUSLESE_S3_URL", "").strip()):
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    return {"BACKEND": "ops.s3.S3Storage", "OPTIONS": {"bucket": _bucket_at(url, environment)}}


def _bucket_at(url: str, environment: Mapping[str, str]) -> Bucket:
    wrong = HostError(
        "AUSLESE_S3_URL must look like https://HOST/BUCKET or https://HOST/BUCKET/FOLDER, without keys. "
        "Unset it to keep files in the home folder."
    )
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        raise wrong from None
    name, _, folder = unquote(parts.path).strip("/").partition("/")
    if not usable or not name or "@" in parts.netloc or parts.query:
        raise wrong
    if missing := [key for key in _KEYS if not environment.get(key)]:
        raise HostError(f"AUSLESE_S3_URL is set, so set {' and '.join(missing)} too.")
    return Bucket(
        f"{parts.scheme}://{parts.netloc}",
        name,
        f"{folder}/" if folder else "",
        environment.get("AUSLESE_S3_REGION") or "us-east-1",
        *(environment[key].strip() for key in _KEYS),
    )


@contextmanager
def _as_os_errors(name: str) -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError
    from urllib3.exceptions import HTTPError

    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        if code in ("NoSuchKey", "404"):
            raise FileNotFoundError(errno.ENOENT, "The bucket has no such file", name) from None
        kind = NoBucket if code == "NoSuchBucket" else StoreFault
        raise kind(errno.ENOSPC if code in _FULL else errno.EIO, f"The S3 server answered {code}") from None
    except (BotoCoreError, HTTPError) as error:
        raise StoreFault(errno.EIO, " ".join(str(error).split())) from None


class S3Storage(Storage):
    def __init__(self, bucket: Bucket) -> None:
        self.bucket = bucket
        self._client: Any = None
        self._lock = threading.Lock()

    def call(self, operation: str, name: str | None = None, **arguments: Any) -> Any:
        if name is not None:
            arguments["Key"] = self.bucket.prefix + name
        with _as_os_errors(name or ""):
            return getattr(self._connected(), operation)(Bucket=self.bucket.name, **arguments)

    def _connected(self) -> Any:
        with self._lock:
            if self._client is None:
                import botocore.config  # Slow to import, and most installations never need it.
                import botocore.session

                options = botocore.config.Config(
                    s3={"addressing_style": "path"},
                    connect_timeout=5,
                    read_timeout=60,
                    retries={"mode": "standard", "total_max_attempts": 3},
                    max_pool_connections=64,
                    defaults_mode="legacy",  # "auto" would ask a cloud's metadata service.
                    # Many compatible servers do not know the newer checksums.
                    request_checksum_calculation="when_required",
                    response_checksum_validation="when_required",
                )
                self._client = botocore.session.get_session().create_client(
                    "s3",
                    endpoint_url=self.bucket.server,
                    region_name=self.bucket.region,
                    aws_access_key_id=self.bucket.access_key,
                    aws_secret_access_key=self.bucket.secret_key,
                    config=options,
                )
            return self._client

    def prepare(self) -> bool:
        """Reach the bucket, and make it if there is none. Tells whether it was made."""
        try:
            self.is_empty()
        except NoBucket:
            region = self.bucket.region
            place = {"CreateBucketConfiguration": {"LocationConstraint": region}}
            try:
                self.call("create_bucket", None, **({} if region == "us-east-1" else place))
            except OSError as refusal:
                try:
                    self.is_empty()  # Another process may have been quicker.
                except NoBucket:
                    raise OSError(
                        errno.EIO, f"It is missing and cannot be made. {refusal.strerror}"
                    ) from None
                return False
            return True
        return False

    def is_empty(self) -> bool:
        pages = self._pages(self.bucket.prefix, MaxKeys=50)
        return all(entry["Key"].endswith("/") for page in pages for entry in page.get("Contents", []))

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name  # Names are random, so asking first would only cost a request.

    def _save(self, name: str, content: "File[Any]") -> str:
        body: Any = content
        while isinstance(body, File):  # One without a name counts as false, and would be sent as empty.
            body = body.file
        size = body.seek(0, os.SEEK_END)
        body.seek(0)
        self.call("put_object", name, Body=body, ContentLength=size, ContentType="application/octet-stream")
        return name

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        download = _Download(self, name)
        file = File(io.BufferedReader(download, 1 << 16), name)
        file.size = download.size
        return file

    def delete(self, name: str) -> None:
        self.call("delete_object", name)

    def exists(self, name: str) -> bool:
        try:
            self.size(name)
        except FileNotFoundError:
            return False
        return True

    def size(self, name: str) -> int:
        return int(self.call("head_object", name)["ContentLength"])

    def listdir(self, path: str) -> tuple[list[str], list[str]]:
        prefix = self.bucket.prefix + (f"{path.strip('/')}/" if path.strip("/") else "")
        folders, files = [], []
        for page in self._pages(prefix, Delimiter="/"):
            folders += [entry["Prefix"][len(prefix) : -1] for entry in page.get("CommonPrefixes", [])]
            files += [entry["Key"][len(prefix) :] for entry in page.get("Contents", [])]
        return folders, [name for name in files if name]

    def names_in(self, folder: str) -> Iterator[str]:
        """As they arrive, since `listdir` holds them all."""
        for page in self._pages(f"{self.bucket.prefix}{folder}/"):
            yield from (entry["Key"].removeprefix(self.bucket.prefix) for entry in page.get("Contents", []))

    def _pages(self, prefix: str, **arguments: Any) -> Iterator[dict[str, Any]]:
        while True:
            page = self.call("list_objects_v2", Prefix=prefix, **arguments)
            yield page
            if not page.get("IsTruncated"):
                return
            arguments["ContinuationToken"] = page["NextContinuationToken"]


class _Download(io.RawIOBase):
    """Reads straight from the response. After a seek or a dropped connection it asks for the rest."""

    _body: Any = None

    def __init__(self, storage: S3Storage, name: str) -> None:
        self._storage, self._name = storage, name
        response = storage.call("get_object", name)
        self.size = int(response["ContentLength"])
        self._body = response["Body"]
        self._position = self._body_at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self.size:
            return 0
        try:
            data = self._next(len(buffer))
        except OSError:
            self._drop_body()
            data = self._next(len(buffer))
        buffer[: len(data)] = data
        self._position = self._body_at = self._position + len(data)
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(1 << 20), b""))

    def _next(self, count: int) -> bytes:
        if self._body is None or self._body_at != self._position:
            self._drop_body()
            self._body = self._storage.call("get_object", self._name, Range=f"bytes={self._position}-")[
                "Body"
            ]
        with _as_os_errors(self._name):
            return bytes(self._body.read(count))

    def _drop_body(self) -> None:
        if self._body is not None:
            self._body.close()
            self._body = None

    def close(self) -> None:
        self._drop_body()
        super().close()
