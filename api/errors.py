"""Errors in OpenAI's shape."""

from typing import Any

from django.utils.translation import gettext as _

_TYPES = {429: "rate_limit_error", 500: "server_error", 502: "server_error", 503: "server_error"}


class ApiError(Exception):
    def __init__(
        self,
        status: int,
        message: str,
        *,
        code: str | None = None,
        param: str | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.retry_after = status, code, param, retry_after

    @property
    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}

    @property
    def headers(self) -> dict[str, str]:
        if self.retry_after is not None:
            return {"Retry-After": str(self.retry_after)}
        # OpenAI's clients would otherwise repeat a 409 or a 502, and get the same again.
        return {"X-Should-Retry": "false", **({"WWW-Authenticate": "Bearer"} if self.status == 401 else {})}


def invalid(param: str | None, message: str) -> ApiError:
    return ApiError(400, message, code="invalid_value", param=param)


def fault() -> ApiError:
    message = _("Something went wrong on the server. Send the same request again.")
    return ApiError(500, message, code="internal_error", retry_after=1)
