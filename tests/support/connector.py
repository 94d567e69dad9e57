"""An app that connects by OAuth, step by step, through Django's test client."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlsplit

from django.test import Client

CALLBACK = "https://assistant.example/callback"
VERIFIER = "v" * 50


def registered(**metadata):
    metadata = {"client_name": "Assistant", "redirect_uris": [CALLBACK], **metadata}
    return Client().post("/oauth/register", metadata, content_type="application/json")


class Connector:
    def __init__(self, **metadata):
        self.registration = registered(**{"token_endpoint_auth_method": "none", **metadata}).json()
        self.client_id, self.tokens = self.registration["client_id"], {}
        digest = hashlib.sha256(VERIFIER.encode()).digest()
        self.request = {
            "client_id": self.client_id,
            "redirect_uri": self.registration["redirect_uris"][0],
            "response_type": "code",
            "state": "s t",
            "code_challenge": base64.urlsafe_b64encode(digest).decode().rstrip("="),
            "code_challenge_method": "S256",
            "resource": "http://testserver/mcp",
        }

    def ask(self, browser, decision="allow", **changes):
        """The consent form's response. A change of None leaves a parameter out."""
        query = {name: value for name, value in (self.request | changes).items() if value is not None}
        return browser.post("/oauth/authorize", {"decision": decision}, query_params=query)

    def code(self, browser, **changes):
        return answer_in(self.ask(browser, **changes))["code"]

    def post(self, path="/oauth/token", headers=None, **form):
        """The tokens, or the error's code."""
        response = Client().post(path, {"client_id": self.client_id, **form}, headers=headers)
        if response.status_code != 200:
            return response.json()["error"]
        self.tokens = response.json() if response.content else self.tokens
        return self.tokens

    def redeem(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": self.request["redirect_uri"]}
        return self.post(grant_type="authorization_code", **form | changes)

    def refresh(self, **changes):
        return self.post(
            grant_type="refresh_token", **{"refresh_token": self.tokens["refresh_token"], **changes}
        )

    def connect(self, browser, **changes):
        assert "access_token" in self.redeem(self.code(browser, **changes))
        return self


def answer_in(response):
    assert response.status_code == 303, response.text
    return dict(parse_qsl(urlsplit(response["Location"]).query))
