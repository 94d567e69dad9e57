"""Discovery, registration, the consent page, and the endpoints for tokens."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from oauthlib.common import add_params_to_uri
from oauthlib.oauth2 import AccessDeniedError, InvalidClientIdError, OAuth2Error
from pydantic import ValidationError

from api.mcp import PATH
from api.mcp.extraction_calls import viewer_notice
from api.mcp.oauth import addresses
from api.mcp.oauth.registration import AUTH_METHODS, GRANT_TYPES, Metadata, destination_of, register
from api.mcp.oauth.server import server_for
from tenants.errors import Refusal
from tenants.middleware import MemberRequest, member_view, other_tenants


@login_not_required
@require_safe
def resource_metadata(request: HttpRequest) -> HttpResponse:
    """RFC 9728."""
    return JsonResponse(
        {
            "resource": addresses.resource(request),
            "resource_name": "Auslese",
            "authorization_servers": [addresses.issuer(request)],
            "scopes_supported": [addresses.SCOPE],
            "bearer_methods_supported": ["header"],
        }
    )


@login_not_required
@require_safe
def server_metadata(request: HttpRequest) -> HttpResponse:
    """RFC 8414."""
    issuer = addresses.issuer(request)
    endpoints = ("authorization", "token", "registration", "revocation")
    return JsonResponse(
        {
            "issuer": issuer,
            **{f"{name}_endpoint": issuer + reverse(f"oauth:{name}") for name in endpoints},
            "scopes_supported": [addresses.SCOPE],
            "response_types_supported": ["code"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "authorization_response_iss_parameter_supported": True,
        }
    )


def _for_programs(view: Callable[[HttpRequest], HttpResponse]) -> Any:
    return login_not_required(csrf_exempt(never_cache(require_POST(view))))


@_for_programs
def registration(request: HttpRequest) -> HttpResponse:
    # A form's body has been consumed by now, and is no JSON anyway.
    body = b"" if request.content_type == "multipart/form-data" else request.body
    try:
        return JsonResponse(register(Metadata.model_validate_json(body)), status=201)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        field = first["loc"][0] if first["loc"] else "body"
        code = "invalid_redirect_uri" if field == "redirect_uris" else "invalid_client_metadata"
        return JsonResponse({"error": code, "error_description": f"{field}: {first['msg']}"}, status=400)


def _answered(endpoint: Any, request: HttpRequest) -> HttpResponse:
    given = {"Authorization": request.headers.get("Authorization", "")}
    try:
        with transaction.atomic():
            headers, body, status = endpoint(request.path, "POST", request.POST.urlencode(), given)
    except OAuth2Error as error:
        headers, body, status = {"Content-Type": "application/json"}, error.json, error.status_code
    return HttpResponse(body, status=status, headers=headers)


@_for_programs
def token(request: HttpRequest) -> HttpResponse:
    return _answered(server_for(request).create_token_response, request)


@_for_programs
def revocation(request: HttpRequest) -> HttpResponse:
    return _answered(server_for(request).create_revocation_response, request)


def _checked(server: Any, uri: str) -> dict[str, Any]:
    """No error leads back to the client unasked: anyone can register one, to send people to their site."""
    try:
        asked: dict[str, Any] = server.validate_authorization_request(uri)[1]
    except InvalidClientIdError:
        raise Refusal(
            _("This app is not registered here. Remove the connection in the app, and add it again.")
        ) from None
    except OAuth2Error as error:
        message = _("The app's request is not valid, so nothing was allowed: %(reason)s")
        raise Refusal(message % {"reason": error.description or error.error}) from None
    return asked


@never_cache
@require_http_methods(["GET", "POST"])
@member_view
def authorization(request: MemberRequest) -> HttpResponse:
    server, uri = server_for(request), f"{request.path}?{request.GET.urlencode()}"
    asked = _checked(server, uri)
    if request.method == "GET":
        context = {
            "name": asked["request"].client.name,
            "destination": destination_of(asked["redirect_uri"]),
            "other_tenants": other_tenants(request),
            "disclosure": viewer_notice(request.member),
        }
        page: Any = render(request, "mcp/consent.html", context)
        page.form_leads_elsewhere = True
        return page
    if request.POST.get("decision") == "allow":
        onward = server.create_authorization_response(uri)[0]["Location"]
    else:
        denial = AccessDeniedError(state=asked["state"]).twotuples
        onward = add_params_to_uri(asked["redirect_uri"], [*denial, ("iss", addresses.issuer(request))])
    # Django's own redirect refuses the schemes of desktop programs.
    return HttpResponse(status=303, headers={"Location": onward})


app_name = "oauth"
urlpatterns = [
    path(f".well-known/oauth-protected-resource{PATH}", resource_metadata, name="resource"),
    path(".well-known/oauth-protected-resource", resource_metadata, name="resource_at_root"),
    path(".well-known/oauth-authorization-server", server_metadata, name="server"),
    path("oauth/register", registration, name="registration"),
    path("oauth/authorize", authorization, name="authorization"),
    path("oauth/token", token, name="token"),
    path("oauth/revoke", revocation, name="revocation"),
]
