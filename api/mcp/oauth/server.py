"""Tells oauthlib about our clients and tokens. It runs the authorization code flow with PKCE."""

import base64
import re
from typing import Any
from urllib.parse import unquote

from django.http import HttpRequest
from django.utils.crypto import constant_time_compare
from oauthlib.oauth2 import InvalidRequestError, OAuth2Error, RequestValidator, WebApplicationServer

from accounts import connectors
from accounts.models import ConnectorToken
from api.mcp.oauth.addresses import SCOPE, issuer, resource
from api.mcp.oauth.registration import GRANT_TYPES, client_with, destination_of

Kind = ConnectorToken.Kind


class InvalidTargetError(OAuth2Error):
    """RFC 8707."""

    error = "invalid_target"


def _credentials(request: Any) -> tuple[str | None, str]:
    scheme, _space, encoded = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return request.client_id, request.client_secret or ""
    try:
        client_id, _colon, secret = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        return None, ""
    return unquote(client_id), unquote(secret)


class _Validator(RequestValidator):
    """Lasts for one request. `request` is oauthlib's, and `http` Django's."""

    # The code or refresh token that is being exchanged.
    presented: ConnectorToken

    def __init__(self, http: Any) -> None:
        self.http = http

    def check_resource(self, request: Any) -> dict[str, Any]:
        """Tokens work only at /mcp. Older clients name no resource."""
        ours = resource(self.http)
        named = [*self.http.GET.getlist("resource"), *self.http.POST.getlist("resource")]
        if any(one.rstrip("/").lower() != ours.lower() for one in named):
            raise InvalidTargetError(f"The only resource is {ours}.", request=request)
        return {}

    def check_challenge(self, request: Any) -> dict[str, Any]:
        if request.code_challenge_method != "S256" or not re.fullmatch(
            r"[\w-]{43}", request.code_challenge, re.A
        ):
            raise InvalidRequestError("Use PKCE with the method S256.", request=request)
        return {}

    def validate_client_id(self, client_id: str, request: Any) -> bool:
        request.client = client_with(client_id)
        return request.client is not None

    def authenticate_client(self, request: Any) -> bool:
        client_id, secret = _credentials(request)
        client = request.client = client_with(client_id)
        if client is None or request.client_id not in (None, "", client_id):
            return False
        return client.is_public or constant_time_compare(secret, client.secret)

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, request: Any) -> bool:
        return bool(request.client.may_return_to(redirect_uri))

    def get_default_redirect_uri(self, client_id: str, request: Any) -> str | None:
        uris = request.client.redirect_uris
        return uris[0] if len(uris) == 1 else None

    def validate_response_type(self, client_id: str, response_type: str, *_: Any) -> bool:
        return response_type == "code"

    def validate_grant_type(self, client_id: str, grant_type: str, *_: Any) -> bool:
        return grant_type in GRANT_TYPES

    def get_default_scopes(self, *_: Any) -> list[str]:
        return [SCOPE]

    def validate_scopes(self, *_: Any) -> bool:
        """Whatever a client asks for, it gets the one scope, and the reply says so."""
        return True

    get_original_scopes = get_default_scopes
    is_within_original_scope = validate_scopes

    def is_pkce_required(self, *_: Any) -> bool:
        return True

    def save_authorization_code(self, client_id: str, code: dict[str, str], request: Any) -> None:
        code["iss"] = issuer(self.http)
        code["code"] = connectors.consent(
            member=self.http.member,
            client=request.client.digest,
            name=request.client.name,
            destination=destination_of(request.redirect_uri),
            redirect_uri=request.redirect_uri,
            challenge=request.code_challenge,
        )

    def _present(self, kind: str, secret: str, client: Any) -> bool:
        if found := connectors.exchangeable(kind, secret, client=client.digest):
            self.presented = found
        return found is not None

    def validate_code(self, client_id: str, code: str, client: Any, request: Any) -> bool:
        return self._present(Kind.CODE, code, client)

    def validate_refresh_token(self, refresh_token: str, client: Any, request: Any) -> bool:
        return self._present(Kind.REFRESH, refresh_token, client)

    def get_code_challenge(self, *_: Any) -> str:
        return self.presented.challenge

    def get_code_challenge_method(self, *_: Any) -> str:
        return "S256"

    def confirm_redirect_uri(self, client_id: str, code: str, redirect_uri: str, *_: Any) -> bool:
        return redirect_uri == self.presented.redirect_uri

    def save_bearer_token(self, token: dict[str, Any], *_: Any) -> None:
        """Replaces oauthlib's random strings, since ours name their tenant."""
        token["access_token"], token["refresh_token"] = connectors.exchange(self.presented)
        token |= {"scope": SCOPE, "expires_in": int(connectors.LIFETIMES[Kind.ACCESS].total_seconds())}

    def invalidate_authorization_code(self, *_: Any) -> None:
        """`exchange` has done so."""

    def revoke_token(self, token: str, hint: str | None, request: Any) -> None:
        connectors.give_back(token, client=request.client.digest)


def server_for(request: HttpRequest) -> Any:
    validator = _Validator(request)
    server = WebApplicationServer(validator)
    server.auth_grant.custom_validators.post_auth.extend(
        [validator.check_resource, validator.check_challenge]
    )
    for grant in (server.auth_grant, server.refresh_grant):
        grant.custom_validators.pre_token.append(validator.check_resource)
    return server
