"""What the OpenAPI schema says of every operation: its refusals, and that ids are numbers."""

import re
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiResponse

from tenants.api.errors import RefusalSerializer

_REFUSALS = {
    "400": "The request is faulty or cannot be carried out.",
    "401": "The key is missing, wrong, expired or revoked.",
    "403": "You lack the role for this.",
    "404": "It does not exist, or you have no access to it.",
    "503": "The server is busy, or its file store is away. Try again.",
}
_OF_A_BODY = {"415": "The body has another media type.", "507": "The server's disk is full."}
_CONFLICT = {"409": "What the request builds on has changed."}


class Schema(AutoSchema):
    def _get_response_bodies(self, direction: Any = "response") -> Any:
        refusals = dict(_REFUSALS)
        if self.method in ("POST", "PUT", "PATCH"):
            refusals |= _OF_A_BODY | (_CONFLICT if getattr(self.view, "may_conflict", False) else {})
        return super()._get_response_bodies(direction) | {
            status: self._get_response_for_code(OpenApiResponse(RefusalSerializer, text), status)
            for status, text in sorted(refusals.items())
        }

    def _resolve_path_parameters(self, variables: Any) -> Any:
        parameters = super()._resolve_path_parameters(variables)
        for parameter in parameters:
            if re.fullmatch(r"\^\[0-9\]\{1,\d+\}\$", parameter["schema"].get("pattern", "")):
                parameter["schema"] = {"type": "integer"}
        return parameters
