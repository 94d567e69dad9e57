"""Refuses a request whose body does not fit on the disk, where Django keeps it before any view sees it."""

import io
import json
import tempfile
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.utils import translation
from django.utils.html import format_html

from host.disk import has_room, is_disk_full_error
from knowledge.storage import disk_is_full
from ops.web.body_limit import Application


def refuse_when_full(application: Application) -> Application:
    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        more_to_come = True

        async def noted() -> Any:
            nonlocal more_to_come
            message = await receive()
            more_to_come = message.get("more_body", False)
            return message

        # The body is written twice: as it arrives, and again as the files of its form.
        if declared <= settings.FILE_UPLOAD_MAX_MEMORY_SIZE or has_room(tempfile.gettempdir(), 2 * declared):
            try:
                return await application(scope, noted, send)
            except OSError as error:
                if not is_disk_full_error(error):
                    raise
        # A browser shows no reply to a request that it could not finish sending.
        while more_to_come:
            await noted()
        media_type, body = _refusal(ASGIRequest(scope, io.BytesIO()))
        await send({"type": "http.response.start", "status": 507, "headers": [(b"content-type", media_type)]})
        return await send({"type": "http.response.body", "body": body.encode()})

    return guarded


def _refusal(request: ASGIRequest) -> tuple[bytes, str]:
    with translation.override(translation.get_language_from_request(request)):
        message = str(disk_is_full())
    if request.path.startswith("/api/"):
        return b"application/json", json.dumps({"detail": message})
    if request.path.startswith("/v1/"):
        return b"application/json", json.dumps({"error": {"message": message, "type": "server_error"}})
    return b"text/html; charset=utf-8", format_html("<p data-refusal>{}</p>", message)
