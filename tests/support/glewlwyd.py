"""A real OpenID provider on loopback, with TLS: Glewlwyd, set up and used through its own API."""

import secrets
import sqlite3
import ssl
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.processes import free_port
from tests.support.programs import authority_pem, program, server_folder, serving

SECRET, PASSWORD = "a+secret/with=signs", "the provider's password"
SCOPES = ["openid", "offline_access"]
_SCHEMA = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
# The account that the schema creates.
_ADMIN = {"username": "admin", "password": "password"}
_SETTINGS = """
port={port}
bind_address="127.0.0.1"
external_url="https://127.0.0.1:{port}"
login_url="login.html"
api_prefix="api"
log_mode="console"
log_level="WARNING"
cookie_secure=1
session_key="SESSION"
admin_scope="g_admin"
profile_scope="g_profile"
user_module_path="/usr/lib/glewlwyd/user"
client_module_path="/usr/lib/glewlwyd/client"
user_auth_scheme_module_path="/usr/lib/glewlwyd/scheme"
plugin_module_path="/usr/lib/glewlwyd/plugin"
use_secure_connection=true
secure_connection_key_file="server.pem"
secure_connection_pem_file="server.pem"
hash_algorithm="SHA512"
database={{ type="sqlite3"; path="data.db"; }};
"""


def _key_pair():
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    return {"jwt-type": "rsa", "jwt-key-size": "256", "key": private.decode(), "cert": public.decode()}


class Glewlwyd:
    def __init__(self, folder, port):
        self.folder, self.origin = folder, f"https://127.0.0.1:{port}"
        self.issuer = f"{self.origin}/api/oidc"
        self.admin = self._session(**_ADMIN)

    def _session(self, username, password):
        context = ssl.create_default_context(cadata=authority_pem())
        client = httpx2.Client(base_url=f"{self.origin}/api/", verify=context, trust_env=False, timeout=30)
        client.post("auth/", json={"username": username, "password": password}).raise_for_status()
        return client

    def _send(self, method, path, **body):
        response = self.admin.request(method, path, json=body)
        assert response.is_success, (path, response.text, (self.folder / "log").read_text()[-1000:])

    def set_up(self):
        users = self.admin.get("mod/user/database").json()
        for name in ("groups", "email_verified"):
            users["parameters"]["data-format"][name] = {
                "multiple": name == "groups",
                "read": True,
                "write": True,
            }
        self._send("PUT", "mod/user/database", **users)
        self._send("PUT", "mod/user/database/reset")
        self._send(
            "POST",
            "scope/",
            name="offline_access",
            display_name="Offline",
            password_required=False,
            scheme={},
        )
        verified = {"type": "boolean", "boolean-value-true": "1", "boolean-value-false": "0"}
        parameters = {
            **_key_pair(),
            **{f"auth-type-{kind}-enabled": True for kind in ("code", "refresh")},
            "iss": self.issuer,
            "allowed-scope": SCOPES,
            "access-token-duration": 3600,
            "pkce-allowed": True,
            "pkce-required": True,
            "refresh-token-one-use": "always",
            "email-claim": "mandatory",
            "claims": [
                {"name": "groups", "user-property": "groups", "type": "string", "mandatory": True},
                {"name": "email_verified", "user-property": "email_verified", "mandatory": True, **verified},
            ],
        }
        self._send(
            "POST", "mod/plugin/", module="oidc", name="oidc", display_name="OIDC", parameters=parameters
        )

    def add_client(self, redirect_uri, method):
        client_id = secrets.token_hex(4)
        self._send(
            "POST",
            "client/",
            client_id=client_id,
            confidential=True,
            password=SECRET,
            scope=[],
            redirect_uri=[redirect_uri],
            authorization_type=["code", "refresh_token"],
            token_endpoint_auth_method=[method],
        )
        return client_id

    def add_user(self, email, **fields):
        usual = {"password": PASSWORD, "scope": [*SCOPES, "g_profile"], "email_verified": "1"}
        self._send("POST", "user/", username=email, email=email, **usual | fields)

    def delete_user(self, email):
        """It goes on refreshing the tokens of a user who is only disabled."""
        self._send("DELETE", f"user/{email}")

    def sign_in(self, email, address):
        """Makes the calls of its login page, and returns where the browser is sent."""
        with closing(self._session(email, PASSWORD)) as person:
            client_id = httpx2.URL(address).params["client_id"]
            person.put(f"auth/grant/{client_id}", json={"scope": " ".join(SCOPES)}).raise_for_status()
            return person.get(f"{address}&g_continue").headers["Location"]


@contextmanager
def glewlwyd():
    command, port = [program("glewlwyd", "glewlwyd"), "--config-file=settings"], free_port()
    with server_folder() as folder:
        (folder / "settings").write_text(_SETTINGS.format(port=port))
        with closing(sqlite3.connect(folder / "data.db")) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA.read_text()}")
        with serving(command, folder, port):
            provider = Glewlwyd(folder, port)
            with closing(provider.admin):
                provider.set_up()
                yield provider
