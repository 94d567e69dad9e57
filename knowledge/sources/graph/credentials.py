"""An app's secret or certificate, as the fields of a request for a token."""

import base64
import time
import uuid
from typing import Any

from django.utils.translation import gettext as _

from tenants.errors import Refusal

_PEM = "-----BEGIN"


def _key_and_thumbprint(pem: str) -> tuple[Any, str]:
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

    try:
        key = serialization.load_pem_private_key(pem.encode(), None)
        certificates = x509.load_pem_x509_certificates(pem.encode())
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key, certificates = None, []
    for certificate in certificates:
        if isinstance(key, RSAPrivateKey) and certificate.public_key() == key.public_key():
            digest = certificate.fingerprint(hashes.SHA256())
            return key, base64.urlsafe_b64encode(digest).decode().rstrip("=")
    raise Refusal(_("Give the certificate together with its RSA private key, as PEM and without a password."))


def checked_credential(credential: str) -> str:
    credential = credential.strip()
    if not (0 < len(credential) <= 20_000 and "".join(credential.split()).isprintable()):
        raise Refusal(_("Enter the app's client secret, or its certificate with the private key."))
    if _PEM in credential:
        _key_and_thumbprint(credential)
    return credential


def proof(credential: str, client_id: str, token_url: str) -> dict[str, str]:
    if _PEM not in credential:
        return {"client_secret": credential}
    import jwt

    key, thumbprint = _key_and_thumbprint(credential)
    now = int(time.time())
    claims = {"aud": token_url, "iss": client_id, "sub": client_id, "jti": str(uuid.uuid4())}
    signed = jwt.encode(claims | {"nbf": now, "exp": now + 600}, key, "PS256", {"x5t#S256": thumbprint})
    return {
        "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        "client_assertion": signed,
    }
