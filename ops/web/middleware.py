"""Headers that hold for every request and page."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

_SOURCES = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)
POLICY = f"{_SOURCES}; form-action 'self'"


def https_unless_told_otherwise(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """With an https address, a health check or a proxy that names no protocol would be redirected forever."""

    def middleware(request: HttpRequest) -> HttpResponse:
        request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        return get_response(request)

    return middleware


def content_security_policy(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        # Browsers apply `form-action` to every redirect that follows a form.
        policy = _SOURCES if getattr(response, "form_leads_elsewhere", False) else POLICY
        response.headers.setdefault("Content-Security-Policy", policy)
        return response

    return middleware
