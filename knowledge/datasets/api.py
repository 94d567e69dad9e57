"""The REST routes of datasets: tables, queries, ingestion and the sysadmin's switch."""

import json
from decimal import Decimal
from typing import IO, Any, get_args

from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from knowledge.datasets.catalogue import name_of, tables_of
from knowledge.datasets.ingestion import ingest_rows
from knowledge.datasets.loader.outcome import CHOICES, SheetLayout
from knowledge.datasets.query_runner import MOST_ROWS, run_query
from knowledge.datasets.reload import reload_table
from knowledge.datasets.schemas import schema_of
from knowledge.datasets.switch import queries_enabled, switch_queries
from knowledge.datasets.transforms import remove_transform, save_transform
from knowledge.scope import Scope
from knowledge.sql_tables import Type
from tenants.api.base import MemberApi, PlatformApi

MOST_BODY_MB = 20


class ExactParser(JSONParser):
    """Parses JSON numbers as Decimal instead of float."""

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        body = stream.read(MOST_BODY_MB * 2**20 + 1)
        if len(body) > MOST_BODY_MB * 2**20:
            raise ParseError(_("One call takes at most %(limit)s MB. Split it.") % {"limit": MOST_BODY_MB})
        try:
            return json.loads(body, parse_float=Decimal, parse_constant=int)
        except (ValueError, ArithmeticError, RecursionError) as error:
            raise ParseError(_("The body is not valid JSON: %(error)s") % {"error": error}) from None


class CollectionApi(MemberApi):
    def place(self) -> dict[str, Any]:
        scope = Scope.for_member(self.actor)
        return {"scope": scope, "collection": scope.listed_collection(self.kwargs["name"])}

    def described(self, table: str) -> Response:
        tables = tables_of(**self.place())
        name = name_of(tables, table)
        return Response(schema_of(name, tables[name]))


class DatasetColumnSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    type = serializers.CharField(help_text="As in SQL.")


class DatasetTableSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    row_count = serializers.IntegerField(allow_null=True)
    file = serializers.CharField(required=False)
    sheet = serializers.CharField(required=False)
    transform_of = serializers.CharField(required=False)
    query = serializers.CharField(required=False)
    problem = serializers.CharField(required=False, help_text="Why it cannot be queried at present.")
    columns = DatasetColumnSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())


class DatasetTables(CollectionApi):
    serializer_class = DatasetTableSerializer

    @extend_schema(responses=DatasetTableSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """The collection's tables that you can read."""
        return self.paged([schema_of(*named) for named in tables_of(**self.place()).items()])


class SqlSerializer(serializers.Serializer[Any]):
    sql = serializers.CharField(write_only=True)
    limit = serializers.IntegerField(write_only=True, default=100, min_value=1, max_value=MOST_ROWS)
    columns = serializers.ListField(child=serializers.CharField(), read_only=True)
    rows = serializers.ListField(
        child=serializers.ListField(child=serializers.JSONField(allow_null=True)), read_only=True
    )
    truncated = serializers.BooleanField(read_only=True)
    notes = serializers.ListField(child=serializers.CharField(), read_only=True)


class DatasetQuery(CollectionApi):
    serializer_class = SqlSerializer

    def post(self, request: Request, name: str) -> Response:
        """Run one SELECT. Exact decimals come back as strings."""
        return Response(run_query(**self.place(), **self.checked()).as_json())


class RowsField(serializers.ListField):
    """Checks only the shape: a serializer field per cell would be slower than storing the rows."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, list) or not all(isinstance(row, dict) for row in data):
            raise serializers.ValidationError(_("Send a list of objects, one for each row."))
        return data


class IngestionSerializer(serializers.Serializer[Any]):
    table = serializers.CharField(max_length=200, help_text="It is made if it is new.")
    mode = serializers.ChoiceField(["append", "replace"], default="append")
    rows = RowsField(child=serializers.DictField(), write_only=True)
    types = serializers.DictField(
        child=serializers.ChoiceField(get_args(Type)),
        required=False,
        write_only=True,
        help_text="For a new table.",
    )
    written = serializers.IntegerField(read_only=True)
    row_count = serializers.IntegerField(read_only=True)
    repeated = serializers.BooleanField(read_only=True, help_text="This is the answer to an earlier call.")


class Rows(CollectionApi):
    serializer_class = IngestionSerializer
    parser_classes = [ExactParser]
    may_conflict = True

    @extend_schema(parameters=[OpenApiParameter("Idempotency-Key", str, OpenApiParameter.HEADER)])
    def post(self, request: Request, name: str) -> Response:
        """Append rows to a table or replace its rows, all or nothing."""
        collection, key = self.place()["collection"], request.headers.get("Idempotency-Key", "")
        return Response(ingest_rows(actor=self.actor, collection=collection, key=key, **self.checked()))


class TableNameSerializer(serializers.Serializer[Any]):
    table = serializers.CharField()


class ReloadSerializer(TableNameSerializer):
    header_row = serializers.IntegerField(
        required=False, allow_null=True, help_text="0: none. Null: find it."
    )
    types = serializers.DictField(child=serializers.ChoiceField(CHOICES), required=False)


class Reload(CollectionApi):
    @extend_schema(request=ReloadSerializer, responses=DatasetTableSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Reload a table. `header_row` and `types` together replace the previous settings."""
        place, given = self.place(), self.checked(ReloadSerializer)
        table = given.pop("table")
        reload_table(**place, table=table, layout=SheetLayout(**given) if given else None)
        return self.described(table)


class TransformSerializer(TableNameSerializer):
    query = serializers.CharField(allow_null=True, help_text="Null removes the transform.")


class Transforms(CollectionApi):
    @extend_schema(request=TransformSerializer, responses={200: DatasetTableSerializer, 204: None})
    def post(self, request: Request, name: str) -> Response:
        """Save a SELECT as the view `<table>_clean`."""
        place, given = self.place(), self.checked(TransformSerializer)
        if given["query"] is not None:
            return self.described(save_transform(**place, **given))
        remove_transform(**place, table=given["table"])
        return Response(status=204)


class DatasetQueriesSerializer(serializers.Serializer[Any]):
    enabled = serializers.BooleanField()


class Switch(PlatformApi):
    """Whether any tenant may run SQL over its collections."""

    serializer_class = DatasetQueriesSerializer

    def get(self, request: Request) -> Response:
        return self.shown({"enabled": queries_enabled()})

    def patch(self, request: Request) -> Response:
        if changes := self.checked():
            switch_queries(actor=self.actor, **changes)
        return self.get(request)


urlpatterns = [
    path("collections/<slug:name>/tables/", DatasetTables.as_view(), name="datasets-tables"),
    path("collections/<slug:name>/query/", DatasetQuery.as_view(), name="datasets-query"),
    path("collections/<slug:name>/rows/", Rows.as_view(), name="datasets-rows"),
    path("collections/<slug:name>/reload/", Reload.as_view(), name="datasets-reload"),
    path("collections/<slug:name>/transforms/", Transforms.as_view(), name="datasets-transforms"),
    path("platform/dataset-queries/", Switch.as_view(), name="platform-dataset-queries"),
]
