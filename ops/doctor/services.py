"""Checks Redis, the workers, the file store and the disks."""

import secrets
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import psycopg
import redis
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from host.disk import has_room
from jobs.heartbeats import unattended_queues
from ops.doctor.finding import Finding, one_line
from ops.s3 import NoBucket, uses_s3

LITTLE_BYTES = 2 * 2**30


def redis_server(url: str) -> Iterator[Finding]:
    try:
        with redis.Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5) as client:
            # A full server and a replica answer a ping too.
            client.set("auslese:doctor", 1, ex=1)
    except (redis.RedisError, ValueError) as error:
        fix = "Start Redis or give it memory. If you have set REDIS_URL, correct it."
        yield Finding("redis", "failed", one_line(error), fix)
    else:
        yield Finding("redis", "ok", "It answers and takes writes.")


def workers(*, expected: bool) -> Iterator[Finding]:
    missing = unattended_queues()
    if missing and not expected:
        yield Finding("workers", "warning", "Auslese is not running.", "Start it with `auslese serve`.")
        return
    for queue in missing:
        fix = f"Start `auslese worker --queue {queue}` or `auslese serve`. If one runs, read its log."
        yield Finding("workers", "failed", f"No worker has reported for the queue {queue}.", fix)
    if not missing:
        yield Finding("workers", "ok", "Both queues have one.")


def file_store() -> Iterator[Finding]:
    data = secrets.token_bytes(16)
    try:
        name = default_storage.save(f"doctor-{secrets.token_hex(8)}", ContentFile(data))
        try:
            with default_storage.open(name) as file:
                if file.read() != data:
                    raise OSError("A file came back changed.")
        finally:
            default_storage.delete(name)
    except OSError as error:
        yield Finding("file store", "failed", error.strerror or one_line(error), _storage_fix(error))
    else:
        yield Finding("file store", "ok", "A file was written, read and deleted.")


def _storage_fix(error: OSError) -> str:
    if isinstance(error, NoBucket):
        return "Correct AUSLESE_S3_URL, or start Auslese, which makes the bucket."
    if uses_s3():
        return "Check the S3 server, AUSLESE_S3_URL, AUSLESE_S3_ACCESS_KEY and AUSLESE_S3_SECRET_KEY."
    return f"Check the rights and free space of {settings.MEDIA_ROOT}."


def stored_files(owner: psycopg.Connection) -> Iterator[Finding]:
    newest = owner.execute("SELECT file FROM knowledge_content WHERE file <> '' ORDER BY id DESC LIMIT 20")
    names = [name for (name,) in newest]
    try:
        missing = sum(not default_storage.exists(name) for name in names)
    except OSError:
        yield Finding("not checked", "warning", "The newest originals.", "Mend the file store first.")
        return
    if missing:
        text = f"{missing} of the {len(names)} newest originals are not in it."
        fix = "Give every process the same AUSLESE_S3_URL or home folder, or restore a backup."
        yield Finding("file store", "failed", text, fix)


def disks(folders: Mapping[str, Path]) -> Iterator[Finding]:
    """`folders` are named by the variable that moves them."""
    for variable, folder in folders.items():
        free = shutil.disk_usage(folder).free
        text, fix = f"{free / 2**30:.1f} GB are free for {folder}.", f"Free some space, or move {variable}."
        if not has_room(folder, 0):
            yield Finding("disk", "failed", text, fix)
        elif free < LITTLE_BYTES:
            yield Finding("disk", "warning", text, fix)
        else:
            yield Finding("disk", "ok", text)
