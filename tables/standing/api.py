"""The REST routes for "tables as datasets" and for standing tables. All are an owner's."""

from typing import Any, get_args

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from extraction.plan import MOST_CHOICES, ColumnType, Operator, Plan
from knowledge.api.documents import RefusedFileSerializer
from knowledge.models import Collection
from knowledge.scope import Scope
from tables.following.models import Following
from tables.following.places import extraction_of
from tables.standing import definitions
from tables.standing.forms import with_unshown_parts
from tables.standing.progress import CollectionProgress, printed_progress, standing_progress
from tenants.api.base import MemberApi


class StandingColumnSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    type = serializers.ChoiceField(get_args(ColumnType), default="text")
    description = serializers.CharField(default="", allow_blank=True)
    per_document = serializers.BooleanField(default=False)
    choices = serializers.ListField(child=serializers.CharField(), default=list, max_length=MOST_CHOICES)
    formula = serializers.CharField(default="", allow_blank=True)


class StandingConditionSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(help_text="The condition in words, which a model judges.")
    operator = serializers.ChoiceField(get_args(Operator), default="about")
    subject = serializers.CharField(default="", allow_blank=True)
    values = serializers.ListField(child=serializers.CharField(), default=list)
    currency = serializers.CharField(default="", allow_blank=True, max_length=3)
    whole_words = serializers.BooleanField(default=False)
    negated = serializers.BooleanField(default=False)


class ProgressSerializer(serializers.Serializer[Any]):
    read = serializers.IntegerField(read_only=True)
    waiting = serializers.IntegerField(read_only=True)
    failed = RefusedFileSerializer(many=True, read_only=True)


class StandingTableSerializer(ProgressSerializer):
    name = serializers.CharField(read_only=True)
    table = serializers.IntegerField(read_only=True, help_text="Its id under `tables/`.")
    unit = serializers.ChoiceField(("document", "record"))
    record = serializers.CharField(help_text="What one row is, such as “invoice line”.")
    columns = StandingColumnSerializer(many=True)
    row_conditions = StandingConditionSerializer(many=True, required=False)
    document_conditions = StandingConditionSerializer(many=True, required=False)
    language = serializers.ChoiceField(("de", "en"), default="en")


class TablesAsDatasetsSerializer(ProgressSerializer):
    enabled = serializers.BooleanField()


class OwnersApi(MemberApi):
    def owned(self) -> Collection:
        collection = Scope.for_member(self.actor).listed_collection(self.kwargs["name"])
        definitions.require_owner(self.actor, collection)
        return collection

    def counted(self, progress: CollectionProgress) -> dict[str, Any]:
        failed = [{"path": each.path, "reason": each.reason} for each in progress.failed]
        return {"read": progress.read, "waiting": len(progress.waiting), "failed": failed}

    def described(self, standing: Following) -> dict[str, Any]:
        plan = extraction_of(standing).plan.model_dump(exclude={"selection"})
        progress = standing_progress(standing, Scope.for_member(self.actor))
        return {"name": standing.name, "table": standing.table_id, **plan, **self.counted(progress)}


class TablesAsDatasets(OwnersApi):
    serializer_class = TablesAsDatasetsSerializer

    def get(self, request: Request, name: str) -> Response:
        """Whether the tables in the collection's documents can be queried, and how far that has come."""
        option = definitions.printed_tables(self.owned())
        nothing = CollectionProgress(0, {}, [], can_retry=False)
        progress = printed_progress(option, Scope.for_member(self.actor)) if option else nothing
        return Response({"enabled": bool(option), **self.counted(progress)})

    def patch(self, request: Request, name: str) -> Response:
        """Switch the option on or off."""
        collection = self.owned()
        if changes := self.checked():
            definitions.set_tables_as_datasets(actor=self.actor, collection=collection, **changes)
        return self.get(request, name)


class StandingTables(OwnersApi):
    serializer_class = StandingTableSerializer

    @extend_schema(operation_id="standing_tables_list", responses=StandingTableSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """The collection's standing tables. Their rows come from its `query` route."""
        return self.paged([self.described(table) for table in definitions.standing_tables(self.owned())])


class StandingTable(OwnersApi):
    serializer_class = StandingTableSerializer
    # A definition is sent whole.
    http_method_names = ["get", "put", "delete"]

    def get(self, request: Request, name: str, table: str) -> Response:
        """Its definition, and how far the reading has come."""
        return self.shown(self.described(definitions.standing_table(self.owned(), table)))

    def put(self, request: Request, name: str, table: str) -> Response:
        """Create or change it. After a change, the changed columns or all documents are read again."""
        collection, plan = self.owned(), Plan.model_validate(self.checked())
        for earlier in definitions.standing_tables(collection):
            plan = with_unshown_parts(plan, extraction_of(earlier).plan) if earlier.name == table else plan
        saved = definitions.save_standing_table(
            actor=self.actor, collection=collection, name=table, plan=plan, replace=True
        )
        return self.shown(self.described(saved))

    def delete(self, request: Request, name: str, table: str) -> Response:
        """Delete it with its rows."""
        definitions.delete_standing_table(actor=self.actor, collection=self.owned(), name=table)
        return Response(status=204)


class Retry(OwnersApi):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, name: str) -> Response:
        """Read the failed documents again, for all of the collection's tables."""
        definitions.retry_failed(actor=self.actor, collection=self.owned())
        return Response(status=202)


urlpatterns = [
    path(
        "collections/<slug:name>/tables-as-datasets/", TablesAsDatasets.as_view(), name="tables-as-datasets"
    ),
    path("collections/<slug:name>/standing-tables/", StandingTables.as_view(), name="standing-tables"),
    path(
        "collections/<slug:name>/standing-tables/<slug:table>/",
        StandingTable.as_view(),
        name="standing-table",
    ),
    path("collections/<slug:name>/retry-tables/", Retry.as_view(), name="retry-tables"),
]
