"""The REST route for searching."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from knowledge.scope import Scope
from knowledge.search.api_results import as_json, within
from knowledge.search.hits import MODES
from knowledge.search.scope_search import search
from tenants.api.base import MemberApi


class SearchSerializer(serializers.Serializer[Any]):
    q = serializers.CharField(help_text="Words or a question. Put a phrase in quotes.")
    collection = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        max_length=100,
        help_text="Technical names. If none, all.",
    )
    mode = serializers.ChoiceField(MODES, default="hybrid")
    limit = serializers.IntegerField(default=10)
    filter = serializers.JSONField(
        required=False, allow_null=True, help_text="A metadata filter, or its JSON."
    )

    def to_internal_value(self, data: Any) -> Any:
        if type(data) is dict and isinstance(data.get("collection"), str):
            data = data | {"collection": [data["collection"]]}
        return super().to_internal_value(data)


class SearchQuery(SearchSerializer):
    filter = serializers.CharField(required=False, help_text="A metadata filter, as JSON.")  # type: ignore[assignment]


class CopySerializer(serializers.Serializer[Any]):
    document = serializers.IntegerField()
    path = serializers.CharField()


class HitSerializer(CopySerializer):
    collection = serializers.CharField()
    page = serializers.IntegerField(allow_null=True)
    heading = serializers.CharField()
    text = serializers.CharField()
    highlights = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="Start and end in `text`, counted in Unicode code points.",
    )
    score = serializers.FloatField()
    metadata = serializers.DictField()
    copies = CopySerializer(many=True, help_text="Other documents that are the very same file.")
    url = serializers.CharField(help_text="Opens the document at the passage.")


class FoundSerializer(serializers.Serializer[Any]):
    mode = serializers.ChoiceField(MODES, help_text="The mode that was used.")
    notice = serializers.CharField(allow_null=True)
    results = HitSerializer(many=True)


class SearchApi(MemberApi):
    """The best passages in the documents that you can read."""

    serializer_class = FoundSerializer

    @extend_schema(parameters=[SearchQuery])
    def get(self, request: Request) -> Response:
        return self._found(self.checked(SearchQuery))

    @extend_schema(request=SearchSerializer)
    def post(self, request: Request) -> Response:
        return self._found(self.checked(SearchSerializer))

    def _found(self, given: dict[str, Any]) -> Response:
        scope = within(Scope.for_member(self.actor), given.pop("collection"))
        return self.shown(as_json(scope, search(scope, given.pop("q"), **given)))
