"""Questions and SQL about a saved table or a dataset."""

from typing import Any
from uuid import UUID

from django.http import HttpResponseBase
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.downloads import XLSX
from knowledge.datasets.query_runner import MOST_ROWS
from tables.api.base import SavedTableApi
from tables.queries.asking import result_of, sql_of
from tables.queries.model_questions import About, ask_model, question_of
from tables.queries.presentation import FORMS, download_of
from tables.results.locales import browser_formats
from tenants.api.base import MemberApi


class TableQuestionSerializer(serializers.Serializer[Any]):
    sql = serializers.CharField(required=False, help_text="One SELECT. A saved table is called `result`.")
    question = serializers.CharField(required=False)
    limit = serializers.IntegerField(default=100, min_value=1, max_value=MOST_ROWS)
    download = serializers.ChoiceField(FORMS, required=False, help_text="Gives a file in place of JSON.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("sql" in attrs) == ("question" in attrs):
            raise serializers.ValidationError(_("Give either “sql” or “question”."))
        return attrs


class DatasetQuestionSerializer(TableQuestionSerializer):
    table = serializers.CharField()


class QueryAnswerSerializer(serializers.Serializer[Any]):
    sql = serializers.CharField()
    columns = serializers.ListField(child=serializers.CharField())
    rows = serializers.ListField(child=serializers.ListField(child=serializers.JSONField(allow_null=True)))
    truncated = serializers.BooleanField()
    notes = serializers.ListField(child=serializers.CharField())


class WaitingQuestionSerializer(serializers.Serializer[Any]):
    question = serializers.UUIDField(help_text="A model is writing the query. Poll `questions/ID/`.")


REPLIES = {200: QueryAnswerSerializer, 202: WaitingQuestionSerializer}
WITH_FILES: dict[Any, Any] = {**REPLIES, (200, "text/csv", XLSX): OpenApiTypes.BINARY}


def _answer(request: Any, about: About, given: dict[str, Any]) -> HttpResponseBase:
    subject = about.subject(request.member)
    if not (sql := given.get("sql") or sql_of(subject, given["question"])):
        run = ask_model(actor=request.member, about=about, subject=subject, text=given["question"])
        return Response({"question": run.pk}, status=202)
    if form := given.get("download"):
        formats = browser_formats(request.headers.get("Accept-Language", ""))
        return download_of(request.member, result_of(subject, sql, MOST_ROWS), form, formats)
    return Response(QueryAnswerSerializer(result_of(subject, sql, given.get("limit", 100))).data)


class TableQueries(SavedTableApi):
    @extend_schema(request=TableQuestionSerializer, responses=WITH_FILES)
    @action(["post"], detail=True)
    def query(self, request: Request, pk: str) -> HttpResponseBase:
        """Ask about your rows of the table, in words or SQL. Exact decimals come back as strings."""
        return _answer(request, About(table=self.opened().table.pk), self.checked(TableQuestionSerializer))


class DatasetQuestions(MemberApi):
    @extend_schema(request=DatasetQuestionSerializer, responses=WITH_FILES)
    def post(self, request: Request, name: str) -> HttpResponseBase:
        """Ask about one of the collection's tables, in words or SQL."""
        given = self.checked(DatasetQuestionSerializer)
        return _answer(request, About(collection=name, dataset=given["table"]), given)


class Questions(MemberApi):
    @extend_schema(responses=REPLIES)
    def get(self, request: Request, run_id: UUID) -> HttpResponseBase:
        """The present result of the query that a model wrote for your question."""
        found = question_of(self.actor, run_id)
        if not found.sql:
            return Response({"question": run_id}, status=202)
        return _answer(request, found.about, {"sql": found.sql})


urlpatterns = [
    path("collections/<slug:name>/ask/", DatasetQuestions.as_view(), name="datasets-ask"),
    path("questions/<uuid:run_id>/", Questions.as_view(), name="questions"),
]
