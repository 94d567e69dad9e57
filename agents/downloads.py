"""Helpers shared by an answer's file downloads."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def attachment(data: bytes, media_type: str, name: str) -> HttpResponse:
    """A download that must not be cached, since the user's permissions can be revoked."""
    disposition = content_disposition_header(True, name) or ""
    headers = {"Content-Disposition": disposition, "Cache-Control": "private, no-store"}
    return HttpResponse(data, media_type, headers=headers)


def for_a_cell(text: str) -> str:
    """XlsxWriter takes a text between `<r>` and `</r>` for markup, and copies it into the file as it is."""
    text = text.encode(errors="replace").decode()
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text
