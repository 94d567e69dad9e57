"""Lets the REST API take `Authorization: Bearer KEY`."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from accounts.keys import key_in, wrong_key_message
from accounts.models import ApiKey
from tenants.errors import Refusal
from tenants.models import User


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Any) -> tuple[User, ApiKey] | None:
        header = request.headers.get("Authorization", "")
        # Another scheme may be meant for a proxy in front of us.
        if not header.lower().startswith("bearer"):
            return None
        try:
            key = key_in(header)
        except Refusal as refusal:
            raise AuthenticationFailed(str(refusal)) from None
        if key is None:
            raise AuthenticationFailed(wrong_key_message())
        request._request.member = key.member
        request._request.confined = True
        return key.member.user, key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
