"""The REST error format: `detail`, plus `fields` if particular fields are invalid."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.defaults import page_not_found, server_error
from psycopg.errors import DeadlockDetected
from rest_framework import serializers, views
from rest_framework.response import Response

from tenants.errors import Refusal, no_such_entry
from tenants.storable import with_gaps_marked

_WHOLE = "non_field_errors"


class RefusalSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField(help_text="The cause and the next step, in the caller's language.")

    def get_fields(self) -> dict[str, Any]:
        # As an attribute, it would hide the serializer's own `fields`.
        faults = serializers.DictField(
            child=serializers.ListField(child=serializers.CharField()),
            required=False,
            help_text="The faults of each field, by a path such as `columns.0.name`.",
        )
        return {**super().get_fields(), "fields": faults}


def _faults(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _faults(inner, path if name == _WHOLE else (*path, str(name)))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _faults(inner, path if isinstance(inner, str) else (*path, str(index)))
    else:
        yield with_gaps_marked(".".join(path)), with_gaps_marked(str(detail))


def _of_fields(detail: Any) -> dict[str, Any]:
    faults, fields = list(_faults(detail)), dict[str, list[str]]()
    for path, fault in faults:
        if path:
            fields.setdefault(path, []).append(fault)
    text = " ".join(f"{path}: {fault}" if path else fault for path, fault in faults[:5])
    return {"detail": text, "fields": fields} if fields else {"detail": text}


def refusal_for(error: Exception, context: dict[str, Any]) -> Response | None:
    """The error response for an exception, or None to let it become a 500."""
    if isinstance(error, Refusal):
        return Response({"detail": with_gaps_marked(str(error))}, error.status)
    if isinstance(error, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        message = _("The request is too large, or has too many files or fields. Split it.")
        return Response({"detail": message}, 400)
    if isinstance(error.__cause__, DeadlockDetected):
        return Response({"detail": _("This collided with another change. Send it again.")}, 409)
    response = views.exception_handler(error, context)
    if response and isinstance(error, serializers.ValidationError):
        response.data = _of_fields(error.detail)
    return response


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """For an address that fits no route, which under `/api/` is mostly an id of the wrong form."""
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": str(no_such_entry())}, status=404)
    return page_not_found(request, exception)


def internal_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        message = _("An internal error occurred. The server's log has the details.")
        return JsonResponse({"detail": message}, status=500)
    return server_error(request)
