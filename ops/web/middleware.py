"""Static files, and headers that hold for every request and page."""

from collections.abc import Callable
from io import BytesIO

from django.http import HttpRequest, HttpResponse
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

_SOURCES = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)
POLICY = f"{_SOURCES}; form-action 'self'"


class StaticFiles(WhiteNoiseMiddleware):
    """Sends each file whole, since all are small. Under ASGI, Django warns about WhiteNoise's own stream."""

    @staticmethod
    def serve(static_file: StaticFile, request: HttpRequest) -> HttpResponse:
        found = static_file.get_response(request.method, request.META)
        with found.file or BytesIO() as file:
            return HttpResponse(file.read(), status=found.status, headers=dict(found.headers))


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
