"""An app's secret or certificate, in the form that msal takes."""

from django.utils.translation import gettext as _

from tenants.errors import Refusal

_PEM = "-----BEGIN"


def client_credential(credential: str) -> str | dict[str, str]:
    """A PEM text may hold a whole chain in any order, and msal needs the certificate of the key."""
    if _PEM not in credential:
        return credential
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

    try:
        key = serialization.load_pem_private_key(credential.encode(), None)
        certificates = x509.load_pem_x509_certificates(credential.encode())
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key, certificates = None, []
    for certificate in certificates:
        if isinstance(key, RSAPrivateKey) and certificate.public_key() == key.public_key():
            public = certificate.public_bytes(serialization.Encoding.PEM).decode()
            return {"private_key": credential, "public_certificate": public}
    raise Refusal(_("Give the certificate together with its RSA private key, as PEM and without a password."))


def checked_credential(credential: str) -> str:
    credential = credential.strip()
    if not (0 < len(credential) <= 20_000 and "".join(credential.split()).isprintable()):
        raise Refusal(_("Enter the app's client secret, or its certificate with the private key."))
    client_credential(credential)
    return credential
