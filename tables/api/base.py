"""The base of the REST views about one saved table."""

from typing import Any

from rest_framework.viewsets import GenericViewSet

from tables.results.access import OpenTable, open_table
from tables.results.models import Role, Table
from tenants.api.base import MemberApi


class SavedTableApi(MemberApi, GenericViewSet[Any]):
    queryset = Table.objects.none()
    lookup_value_regex = "[0-9]{1,18}"

    def opened(self, needs: Role = Role.READER) -> OpenTable:
        return open_table(self.actor, int(self.kwargs["pk"]), needs=needs)
