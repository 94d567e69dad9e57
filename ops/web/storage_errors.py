"""Shows a clear error instead of a bare 500 while the S3 server is unavailable."""

import logging

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from ops.s3 import StorageError

logger = logging.getLogger(__name__)


class StorageErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, StorageError):
            return None
        logger.error("The file store failed: %s", exception.strerror)
        message = _("The file store does not answer. Try again later, or tell a sysadmin.")
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": message}, status=503)
        return render(request, "tenants/refusal.html", {"message": message}, status=503)
