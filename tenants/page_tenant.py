"""Finds the tenant that a request names. The session's tenant is not enough, since all tabs share it.

Scripts send a header, and forms a hidden field. Links, images and downloads use the referrer:
`static/js/tenant.js` writes the tenant into the page's URL.
"""

from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse, QueryDict

PARAMETER = "in_tenant"
HEADER = "X-Tenant"
_READS = ("GET", "HEAD")


def tenant_in(fields: QueryDict) -> int | None:
    return _number(str(fields.get(PARAMETER, "")))


def _number(text: str) -> int | None:
    """An invalid id maps to a nonexistent tenant; it must not fall back to the session's."""
    if not text:
        return None
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else 0


def take_named_tenant(request: HttpRequest) -> int | None:
    """Removes the parameter from the query, since the admin and the REST API refuse unknown ones."""
    named = [_number(request.headers.get(HEADER, ""))]
    # The APIs parse their bodies themselves.
    if request.method == "POST" and not request.path.startswith(("/api/", "/v1/")):
        named.append(tenant_in(request.POST))
    if PARAMETER in request.GET:
        named.append(tenant_in(request.GET))
        request.META["QUERY_STRING"] = _without_tenant(request.GET.urlencode())
        request.GET = QueryDict(request.META["QUERY_STRING"])
    return next((tenant_id for tenant_id in named if tenant_id is not None), None)


def referring_tenant(request: HttpRequest) -> int | None:
    return tenant_in(QueryDict(request.headers.get("Referer", "").partition("?")[2]))


def linked_tenant(request: HttpRequest) -> int | None:
    """For read-only requests. Writes name their tenant, since a browser may omit the referrer."""
    return referring_tenant(request) if request.method in _READS else None


def _without_tenant(query: str) -> str:
    return "&".join(pair for pair in query.split("&") if pair.partition("=")[0] != PARAMETER)


def address_in(tenant_id: int, address: str) -> str:
    parts = urlsplit(address)
    query = f"{_without_tenant(parts.query)}&{PARAMETER}={tenant_id}".lstrip("&")
    return parts._replace(query=query).geturl()


def add_tenant_to_redirect(tenant_id: int, response: HttpResponse) -> None:
    """Adds the tenant to the URL of a same-site redirect."""
    for header in ("Location", "HX-Redirect"):
        if header in response and not urlsplit(response[header]).netloc:
            response[header] = address_in(tenant_id, response[header])
