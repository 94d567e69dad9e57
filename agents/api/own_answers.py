"""The base of the REST views about one answer."""

from typing import Any

from rest_framework.viewsets import GenericViewSet

from agents.models import Message
from agents.threads import own_message
from jobs.models import Run
from tenants.api.base import MemberApi

UUID_PATTERN = "[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"


class OwnAnswerApi(MemberApi, GenericViewSet[Any]):
    # An answer goes by its run's id.
    queryset = Run.objects.none()
    lookup_value_regex = UUID_PATTERN

    def get_object(self) -> Message:
        return own_message(self.actor, self.kwargs["pk"])
