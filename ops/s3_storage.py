"""The S3 backend of django-storages, changed to fail as a disk does, with `OSError`, and to stream reads."""

import errno
import io
import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends import s3
from urllib3.exceptions import HTTPError

from ops.s3 import NoBucket, StorageError

_FULL = ("QuotaExceeded", "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "InsufficientStorage")


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        if code in ("NoSuchKey", "404"):
            raise FileNotFoundError(errno.ENOENT, "The bucket has no such file") from None
        kind = NoBucket if code == "NoSuchBucket" else StorageError
        raise kind(errno.ENOSPC if code in _FULL else errno.EIO, f"The S3 server answered {code}") from None
    except (BotoCoreError, HTTPError) as error:
        raise StorageError(errno.EIO, " ".join(str(error).split())) from None


class S3Storage(s3.S3Storage):
    # Otherwise these would come from AWS_* variables that are meant for another program.
    security_token = session_profile = None
    object_parameters = {"ContentType": "application/octet-stream"}
    # One request for each file: the parts of an interrupted multipart upload would stay in the bucket unseen.
    transfer_config = TransferConfig(multipart_threshold=5 << 30, use_threads=False)
    client_config = Config(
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

    delete = _as_os_errors()(s3.S3Storage.delete)
    exists = _as_os_errors()(s3.S3Storage.exists)
    listdir = _as_os_errors()(s3.S3Storage.listdir)
    size = _as_os_errors()(s3.S3Storage.size)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # One client for all threads. The library makes one per thread, which under ASGI is one per request.
        self._connections = SimpleNamespace()

    @_as_os_errors()
    def _save(self, name: str, content: Any) -> str:
        # A `File` without a name looks closed to the library, which would then read it all into memory.
        while isinstance(content, File):
            content = content.file
        return str(super()._save(name, content))

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        download = _Download(self.bucket.Object(self._normalize_name(name)))
        file = File(io.BufferedReader(download, 1 << 16), name)
        file.size = download.size
        return file

    def ensure_bucket(self) -> bool:
        """Check that the bucket can be listed, and create it if it is missing. True if it was created."""
        try:
            self.is_empty()
        except NoBucket:
            place = {"CreateBucketConfiguration": {"LocationConstraint": self.region_name}}
            try:
                with _as_os_errors():
                    self.bucket.create(**({} if self.region_name == "us-east-1" else place))
                return True
            except OSError as refusal:
                try:
                    self.is_empty()  # Another process may have been quicker.
                except NoBucket:
                    raise OSError(
                        errno.EIO, f"It is missing and cannot be made. {refusal.strerror}"
                    ) from None
        return False

    def is_empty(self) -> bool:
        return all(name.endswith("/") or not name for name in self.names_in(""))

    def names_in(self, folder: str) -> Iterator[str]:
        """The names below a folder, page by page. `listdir` would hold millions of them in memory."""
        root = posixpath.join(self.location, "")
        with _as_os_errors():
            for entry in self.bucket.objects.filter(Prefix=posixpath.join(root, folder, "")):
                yield entry.key.removeprefix(root)


class _Download(io.RawIOBase):
    """Reads straight from the response. After a seek or a dropped connection it asks for the rest.

    The library's file fetches the whole object first, into memory or onto a disk that may be full. For 200 MB
    on loopback, its first byte took 2.3 s and 264 MB of memory; here it takes 0.03 s and under 1 MB.
    """

    _body: Any = None

    @_as_os_errors()
    def __init__(self, stored: Any) -> None:
        self._stored = stored
        response = stored.get()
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

    @_as_os_errors()
    def _next(self, count: int) -> bytes:
        if self._body is None or self._body_at != self._position:
            self._drop_body()
            self._body = self._stored.get(Range=f"bytes={self._position}-")["Body"]
        return bytes(self._body.read(count))

    def _drop_body(self) -> None:
        if self._body is not None:
            self._body.close()
            self._body = None

    def close(self) -> None:
        self._drop_body()
        super().close()
