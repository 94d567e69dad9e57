"""The settings and errors of the S3 file store. `ops.s3_storage` has the backend, which is slow to import."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

from django.core.files.storage import FileSystemStorage, default_storage

from host.errors import HostError

_KEYS = ("AUSLESE_S3_ACCESS_KEY", "AUSLESE_S3_SECRET_KEY")


def uses_s3() -> bool:
    return not isinstance(default_storage, FileSystemStorage)


class StorageError(OSError):
    """The S3 server cannot be reached, or refuses a request."""


class NoBucket(StorageError):
    """The S3 server has no bucket of that name."""


def file_store(environment: Mapping[str, str] = os.environ) -> dict[str, Any]:
    """The default entry of Django's `STORAGES`: the bucket in AUSLESE_S3_URL, else the home folder."""
    if not (url := environment.get("AUSLESE_S3_URL", "").strip()):
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    wrong = HostError(
        "AUSLESE_S3_URL must look like https://HOST/BUCKET or https://HOST/BUCKET/FOLDER, without keys. "
        "Unset it to keep files in the home folder."
    )
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        raise wrong from None
    bucket, _, folder = unquote(parts.path).strip("/").partition("/")
    if not usable or not bucket or "@" in parts.netloc or parts.query:
        raise wrong
    if missing := [key for key in _KEYS if not environment.get(key)]:
        raise HostError(f"AUSLESE_S3_URL is set, so set {' and '.join(missing)} too.")
    options = {
        "endpoint_url": f"{parts.scheme}://{parts.netloc}",
        "bucket_name": bucket,
        "location": folder,
        "region_name": environment.get("AUSLESE_S3_REGION") or "us-east-1",
        "access_key": environment["AUSLESE_S3_ACCESS_KEY"].strip(),
        "secret_key": environment["AUSLESE_S3_SECRET_KEY"].strip(),
    }
    return {"BACKEND": "ops.s3_storage.S3Storage", "OPTIONS": options}
