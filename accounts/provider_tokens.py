"""Token refresh and group look-ups at an identity provider. allauth implements only the sign-in."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

from accounts.models import SignInProvider
from accounts.provider_network import DISCOVERY, session_for
from providers.keys import decrypt_key

# At 999 groups a page, more than Entra lets a person have.
MOST_PAGES = 20


class TokenRefused(Exception):
    """The person is blocked or deleted, or the token was revoked or has expired."""


def _get(provider: SignInProvider, url: str, access_token: str = "") -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {access_token}"} if access_token else {}
    response = session_for(provider.tenant_id).get(url, headers=headers)
    response.raise_for_status()
    return dict(response.json())


def _configuration(provider: SignInProvider) -> dict[str, Any]:
    return _get(provider, provider.issuer + DISCOVERY)


def offline_options(provider: SignInProvider) -> dict[str, Any]:
    """The sign-in parameters that request an offline refresh token. Empty if the provider supports none."""
    if provider.issuer == "https://accounts.google.com":
        # Google has a parameter of its own, and its configuration does not tell.
        # It gives a refresh token only after its consent page, which it shows just once unless asked to.
        return {"auth_params": {"access_type": "offline", "prompt": "consent"}}
    if "offline_access" in _configuration(provider).get("scopes_supported", []):
        return {"scope": ["openid", "profile", "email", "offline_access"]}
    return {}


def refreshed(provider: SignInProvider, refresh_token: str) -> str:
    """The refresh token for the next time. Raises `TokenRefused` only for an answer about the person."""
    configuration = _configuration(provider)
    secret = decrypt_key(provider.encrypted_secret, provider.issuer)
    form, basic = {"grant_type": "refresh_token", "refresh_token": refresh_token}, None
    # The same choice as allauth makes at the sign-in.
    methods = configuration.get("token_endpoint_auth_methods_supported", [])
    if provider.secret_in_header or (
        "client_secret_basic" in methods and "client_secret_post" not in methods
    ):
        basic = (provider.client_id, secret)
    else:
        form |= {"client_id": provider.client_id, "client_secret": secret}
    response = session_for(provider.tenant_id).post(configuration["token_endpoint"], form, auth=basic)
    # Some providers name no reason. A pause in error does less harm than a blocked person's valid keys.
    if response.status_code == 400 and not response.content:
        raise TokenRefused
    reply = response.json()
    if response.status_code < 500 and reply.get("error") in ("invalid_grant", "access_denied"):
        raise TokenRefused
    if response.status_code != 200 or not reply.get("access_token"):
        raise ValueError(f"HTTP {response.status_code}: {reply.get('error')}")
    return str(reply.get("refresh_token") or refresh_token)


def entra_groups(provider: SignInProvider, access_token: str) -> Iterator[str]:
    """The ids of the person's groups at any depth.

    Entra's userinfo endpoint is on Microsoft Graph, so the token goes to no new host.
    The address in `_claim_sources` is of no use: it may be one of the retired Azure AD Graph.
    """
    graph = urljoin(_configuration(provider)["userinfo_endpoint"], "/v1.0/")
    url = f"{graph}me/transitiveMemberOf?$select=id&$top=999"
    for _ in range(MOST_PAGES):
        page = _get(provider, url, access_token)
        yield from (str(group["id"]) for group in page["value"])
        if not (url := page.get("@odata.nextLink", "")):
            return
        if not url.startswith(graph):
            raise ValueError("The next page is on another server.")
    raise ValueError("The list of groups does not end.")
