"""Every Redis client checks the certificate of a `rediss://` server."""

import asyncio
import datetime
import subprocess

import pytest
import redis
from celery import Celery
from channels_redis.core import RedisChannelLayer
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.cache.backends.redis import RedisCache
from kombu.exceptions import OperationalError

from host import programs
from host.daemons import wait_for
from host.redis_server import PACKAGES
from ops.connections import celery_broker, channel_layer
from tests.support.processes import free_port, is_listening


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The port of a Redis whose certificate is for localhost, and the file of that certificate."""
    folder, port = tmp_path_factory.mktemp("redis"), free_port()
    key, now, day = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(), datetime.timedelta(1)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "certificate").write_bytes(certificate.public_bytes(pem))
    (folder / "key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    options += " --tls-cert-file certificate --tls-key-file key"
    with subprocess.Popen(
        [programs.fetch(PACKAGES) / "redis-server", *options.split()], cwd=folder
    ) as process:
        try:
            assert wait_for(lambda: is_listening(port), seconds=20)
            yield port, folder / "certificate"
        finally:
            process.kill()


def through_celery(url):
    with Celery(broker=celery_broker(url), set_as_current=False).connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        return broker.default_channel.client.ping()


def through_cache(url):
    return RedisCache(url, {}).get_or_set("key", True)


def through_channels(url):
    async def send_and_receive():
        layer = RedisChannelLayer(**channel_layer(url)["CONFIG"])
        try:
            await layer.send("channel", {"arrived": True})
            return (await layer.receive("channel"))["arrived"]
        finally:
            await layer.close_pools()

    return asyncio.run(send_and_receive())


@pytest.mark.parametrize("use", [through_celery, through_cache, through_channels])
def test_a_certificate_must_be_trusted_and_name_the_host(server, use):
    port, certificate = server
    assert use(f"rediss://localhost:{port}/0?ssl_ca_certs={certificate}") is True
    for url in (f"rediss://localhost:{port}/0", f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}"):
        with pytest.raises((redis.ConnectionError, OperationalError), match="CERTIFICATE_VERIFY_FAILED"):
            use(url)
