"""The REST routes of the search strategy, and of an answer's sources and search."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.own_answers import OwnAnswerApi
from agents.retrieval.presentation import as_json
from agents.retrieval.report import RetrievalReport
from agents.retrieval.strategy import is_agentic, set_search_strategy
from knowledge.scope import Scope
from providers.api.usage import CallsSerializer
from tenants.api.base import AdminApi
from tenants.errors import NotAvailable


class SearchStrategySerializer(serializers.Serializer[Any]):
    agentic = serializers.BooleanField()


class SearchStrategyApi(AdminApi):
    """Whether retrieval agents search agentically, unless their profile says otherwise."""

    serializer_class = SearchStrategySerializer

    def get(self, request: Request) -> Response:
        return self.shown({"agentic": is_agentic()})

    def patch(self, request: Request) -> Response:
        if changes := self.checked():
            set_search_strategy(actor=self.actor, **changes)
        return self.get(request)


class PassagePlaceSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField(allow_null=True, help_text="What the answer cites it as.")
    path = serializers.CharField()
    page = serializers.IntegerField(allow_null=True)
    url = serializers.CharField()
    superseded_by = serializers.CharField(required=False, help_text="The path of the version in force.")


class PassageSerializer(PassagePlaceSerializer):
    text = serializers.CharField()
    verdict = serializers.CharField(allow_null=True, help_text="suitable, excluded or unclear.")
    sentence = serializers.CharField(allow_null=True)
    cited = serializers.ListField(child=serializers.CharField(), help_text="The sentences that are cited.")


class SearchRoundSerializer(serializers.Serializer[Any]):
    round = serializers.IntegerField()
    tool = serializers.CharField()
    query = serializers.CharField(allow_null=True, help_text="Null if it may repeat what you cannot read.")
    found = PassagePlaceSerializer(many=True)


class StepUsageSerializer(CallsSerializer):
    step = serializers.CharField()
    model = serializers.CharField()
    cost = serializers.DecimalField(None, 6, allow_null=True)
    currency = serializers.CharField(allow_null=True)
    seconds = serializers.FloatField()


class RetrievalSerializer(serializers.Serializer[Any]):
    agentic = serializers.BooleanField()
    notices = serializers.ListField(child=serializers.CharField())
    sources = PassageSerializer(many=True)
    searches = SearchRoundSerializer(many=True)
    verdicts = PassageSerializer(many=True)
    steps = StepUsageSerializer(many=True)


class Retrievals(OwnAnswerApi):
    @extend_schema(responses=RetrievalSerializer)
    @action(["get"], detail=True)
    def retrieval(self, request: Request, pk: str) -> Response:
        """A Document Assistant's sources, searches and verdicts, and the usage of each step."""
        if account := RetrievalReport.of(self.get_object(), Scope.for_member(self.actor)):
            return Response(as_json(account))
        raise NotAvailable(_("This answer has retrieved no passages."))
