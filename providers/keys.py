"""Encrypts endpoints' API keys under the installation's secret."""

import base64
import os
from urllib.parse import urlsplit

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.utils.crypto import salted_hmac

from providers.types import Refused

NONCE_BYTES = 12


def encrypt_key(key: str, address: str) -> str:
    """The ciphertext is bound to the origin, so editing the URL cannot send the key to another host."""
    nonce = os.urandom(NONCE_BYTES)
    return base64.b64encode(nonce + _cipher().encrypt(nonce, key.encode(), _origin(address))).decode()


def decrypt_key(encrypted: str, address: str) -> str:
    try:
        data = base64.b64decode(encrypted)
        return _cipher().decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], _origin(address)).decode()
    except (InvalidTag, ValueError):
        raise Refused("key_unreadable") from None


def _cipher() -> AESGCM:
    return AESGCM(salted_hmac("providers.keys", "", settings.SECRET_KEY, algorithm="sha256").digest())


def _origin(address: str) -> bytes:
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc}".lower().encode()
