"""What views need to read a browser's request and to answer it."""

from functools import partial
from typing import IO, Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from knowledge.documents import Opener


def text_in(fields: QueryDict, name: str) -> str:
    """PostgreSQL takes no NUL character."""
    return str(fields.get(name, "")).replace("\x00", "")


def number_in(fields: QueryDict, name: str) -> int:
    """0 for anything but a whole number."""
    text = text_in(fields, name)
    return int(text) if text.isdecimal() and len(text) < 16 else 0


def _opened(upload: Any) -> IO[bytes]:
    file: IO[bytes] = upload.open()
    return file


def uploaded_files(request: HttpRequest) -> list[tuple[str, Opener]]:
    """Each `file` with its `path`, which is sent apart because Django strips folders from a file's name."""
    uploads, paths = request.FILES.getlist("file"), request.POST.getlist("path")
    if len(paths) != len(uploads):
        paths = [upload.name or "" for upload in uploads]
    return [(path, partial(_opened, upload)) for path, upload in zip(paths, uploads, strict=True)]


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    """A redirect of the whole page, also where htmx sent the request."""
    if "HX-Request" in request.headers:
        return HttpResponse(headers={"HX-Redirect": url})
    return redirect(url)
