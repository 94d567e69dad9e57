"""The REST route of the expiry."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from administration.expiry.setting import MOST_DAYS, expiry_days, set_expiry
from tenants.api.base import AdminApi


class ExpirySerializer(serializers.Serializer[Any]):
    days = serializers.IntegerField(min_value=1, max_value=MOST_DAYS, allow_null=True)


class Expiry(AdminApi):
    """After how many days threads and runs are deleted. With null they are kept."""

    serializer_class = ExpirySerializer

    def get(self, request: Request) -> Response:
        return self.shown({"days": expiry_days()})

    def patch(self, request: Request) -> Response:
        if changes := self.checked():
            set_expiry(actor=self.actor, **changes)
        return self.get(request)
