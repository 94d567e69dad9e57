"""An OpenID Connect provider on loopback that signs in whoever is in `claims`."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT_ID, SECRET = "auslese", "the client's secret, long enough to sign with"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        provider, parts = self.server, urlsplit(self.path)
        provider.paths.append(parts.path)
        if parts.path.endswith("/authorize"):
            query, code = dict(parse_qsl(parts.query)), secrets.token_hex()
            provider.challenges[code] = query["code_challenge"]
            provider.scopes[code] = query["scope"].split()
            refused = "offline_access" in query["scope"] and provider.refuses_offline == "invalid_scope"
            answer = urlencode(
                {**({"error": "invalid_scope"} if refused else {"code": code}), "state": query["state"]}
            )
            self.reply({}, 302, Location=f"{query['redirect_uri']}?{answer}")
        elif parts.path.endswith("/userinfo"):
            self.reply(provider.claims)
        elif parts.path == "/v1.0/me/transitiveMemberOf":
            if provider.groups is None or self.headers["Authorization"] != "Bearer token":
                return self.reply({"error": {"code": "Authorization_RequestDenied"}}, 403)
            end = int(dict(parse_qsl(parts.query)).get("$skiptoken", 0)) + 100
            more = {"@odata.nextLink": f"{provider.origin}{parts.path}?$skiptoken={end}"}
            page = {"value": [{"id": group} for group in provider.groups[end - 100 : end]]}
            self.reply(page | (more if end < len(provider.groups) else {}))
        else:
            self.reply(provider.discovery)
        return None

    def tokens(self, subject, **more):
        """Each refresh token works once."""
        self.server.refresh_tokens[token := f"refresh-{secrets.token_hex()}"] = subject
        return self.reply({"access_token": "token", "refresh_token": token, **more})

    def refresh(self, form):
        provider = self.server
        if provider.failure or form["client_secret"] != SECRET:
            return self.reply(*provider.failure or ({"error": "invalid_client"}, 401))
        subject = provider.refresh_tokens.pop(form["refresh_token"], None)
        if subject is None or subject in provider.blocked:
            return self.reply({"error": "invalid_grant"}, 400)
        return self.tokens(subject)

    def do_POST(self):
        provider = self.server
        provider.paths.append(self.path)
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if form["grant_type"] == "refresh_token":
            return self.refresh(form)
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if form["client_secret"] != SECRET or provider.challenges.pop(form["code"], "") != proof.decode():
            return self.reply({"error": "invalid_grant"}, 400)
        usual = {
            "iss": provider.url,
            "aud": CLIENT_ID,
            "exp": time.time() + 60,
            "sub": provider.claims["sub"],
        }
        offline = "offline_access" in provider.scopes[form["code"]]
        if offline and provider.refuses_offline:
            return self.reply({"error": provider.refuses_offline}, 400)
        # As at Keycloak, a refresh token comes unasked too, and then ends with the session.
        return self.tokens(
            usual["sub"] if offline else None, id_token=jwt.encode(usual | provider.token, SECRET)
        )


class IdentityProvider(ThreadingHTTPServer):
    """`token` overrides claims of the ID token, and `paths` lists what was asked for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/realm"
        self.scopes, self.refresh_tokens, self.blocked = {}, {}, set()
        # The error for `offline_access`, the reply to every refresh, and the groups that Graph lists.
        self.refuses_offline = self.failure = self.groups = None
        self.claims, self.token, self.challenges, self.paths = {}, {}, {}, []
        self.discovery = {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "userinfo_endpoint": f"{self.url}/userinfo",
            "scopes_supported": ["openid", "profile", "email", "offline_access"],
            "jwks_uri": f"{self.url}/keys",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
