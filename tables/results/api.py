"""The REST routes of an answer's table: its JSON, its exports and its edits."""

from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.own_answers import OwnAnswerApi
from agents.downloads import attachment
from extraction.pipeline.visible_rows import Findings, findings_of
from extraction.plan import Column
from knowledge.scope import Scope, not_available
from tables.results import edit_actions
from tables.results.api_shapes import TableSerializer
from tables.results.as_json import as_json
from tables.results.exports import MEDIA_TYPES, export
from tables.results.loader import document_table, find_row, load_table, readable_edits
from tables.results.locales import Formats, browser_formats, formats_of
from tables.results.table import ResultTable, Row
from tenants.audit import audit
from tenants.errors import NotAvailable

VALUE = "As in the table's JSON: 1234.56, 2025-12-31, true. Null empties the cell."


class ValueField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_blank=True, allow_null=True, help_text=VALUE, **options)

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data).lower() if isinstance(data, bool) else data)


class RowKeySerializer(serializers.Serializer[Any]):
    row = serializers.RegexField(r"^[0-9]{1,18}-e?[0-9]{1,18}$", help_text="A row's `key`.")


class CorrectionSerializer(RowKeySerializer):
    column = serializers.CharField()
    value = ValueField()


class NewRowSerializer(serializers.Serializer[Any]):
    document = serializers.IntegerField(help_text="A document's `key`.")
    values = serializers.DictField(child=ValueField(), help_text="By the names of the columns.")


class EditSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    path = serializers.CharField(source="document.path")
    column = serializers.CharField()
    by = serializers.CharField()
    at = serializers.DateTimeField()


def _no_table() -> NotAvailable:
    return NotAvailable(_("This answer has no table, or none yet."))


def _json_formats() -> Formats:
    """Values come in as the JSON spells them, whatever the caller's language."""
    formats = formats_of("en")
    assert formats is not None
    return formats


def _column(findings: Findings, name: str) -> Column:
    for column in findings.plan.columns:
        if column.name == name:
            return column
    raise not_available(name)


class Tables(OwnAnswerApi):
    serializer_class = EditSerializer

    def _findings(self) -> Findings:
        if findings := findings_of(self.get_object().run_id, Scope.for_member(self.actor), so_far=True):
            return findings
        raise _no_table()

    def _row(self, findings: Findings, given: dict[str, Any]) -> Row:
        entry, _dash, place = given["row"].partition("-")
        return find_row(findings, int(entry), place)

    def _exported(self, form: str) -> ResultTable:
        run = self.get_object().run
        table = load_table(run, Scope.for_member(self.actor))
        if table is None:
            raise _no_table()
        audit(self.actor, "table.exported", run=str(run.pk), format=form, rows=len(table.kept_rows))
        return table

    @extend_schema(responses=TableSerializer)
    @action(["get"], detail=True)
    def table(self, request: Request, pk: str) -> Response:
        """All rows that the extraction has found so far. Each row and document has a `key` for edits."""
        table = self._exported("json")
        shown = as_json(table)
        for name, rejected in (("rows", False), ("rejected_rows", True)):
            rows = [row for row in table.rows if bool(row.rejected) == rejected]
            for data, row in zip(shown.get(name, []), rows, strict=True):
                data["key"] = row.key
        for data, document in zip(shown["documents"], table.documents, strict=True):
            data["key"] = document.entry_id
        return Response(shown)

    @extend_schema(
        parameters=[OpenApiParameter("form", str, "path", enum=["csv", "xlsx"])],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    @action(["get"], detail=True, url_path="export/(?P<form>csv|xlsx)")
    def export(self, request: Request, pk: str, form: str) -> HttpResponse:
        """The table as a file. Numbers and separators follow `Accept-Language`."""
        data = export(self._exported(form), form, browser_formats(request.headers.get("Accept-Language", "")))
        return attachment(data, MEDIA_TYPES[form], f"auslese.{form}")

    @extend_schema(responses=EditSerializer(many=True))
    @action(["get"], detail=True)
    def edits(self, request: Request, pk: str) -> Response:
        """What was changed by hand, oldest first."""
        return self.paged(readable_edits(self._findings()).in_force().select_related("document"))

    @extend_schema(parameters=[OpenApiParameter("edit", int, "path")])
    @action(["delete"], detail=True, url_path="edits/(?P<edit>[0-9]{1,18})")
    def undo(self, request: Request, pk: str, edit: str) -> Response:
        """Take an edit back."""
        edit_actions.undo(actor=self.actor, findings=self._findings(), edit_id=int(edit))
        return Response(status=204)

    def _judge(self, *, belongs: bool) -> Response:
        findings = self._findings()
        row = self._row(findings, self.checked(RowKeySerializer))
        edit_actions.judge_match(actor=self.actor, findings=findings, row=row, belongs=belongs)
        return Response(status=204)

    @extend_schema(request=RowKeySerializer, responses={204: None})
    @action(["post"], detail=True, url_path="edits/confirm")
    def confirm(self, request: Request, pk: str) -> Response:
        """Confirm an uncertain row."""
        return self._judge(belongs=True)

    @extend_schema(request=RowKeySerializer, responses={204: None})
    @action(["post"], detail=True, url_path="edits/reject")
    def reject(self, request: Request, pk: str) -> Response:
        """Reject a row."""
        return self._judge(belongs=False)

    @extend_schema(request=CorrectionSerializer, responses={204: None})
    @action(["post"], detail=True, url_path="edits/correct")
    def correct(self, request: Request, pk: str) -> Response:
        """Correct a cell."""
        findings, given = self._findings(), self.checked(CorrectionSerializer)
        edit_actions.correct_cell(
            actor=self.actor,
            findings=findings,
            row=self._row(findings, given),
            column=_column(findings, given["column"]),
            text=given["value"] or "",
            formats=_json_formats(),
        )
        return Response(status=204)

    @extend_schema(request=NewRowSerializer, responses={201: EditSerializer})
    @action(["post"], detail=True, url_path="edits/add")
    def add(self, request: Request, pk: str) -> Response:
        """Add a row that was missed."""
        findings, given = self._findings(), self.checked(NewRowSerializer)
        document = document_table(findings, given["document"]).documents[0]
        texts = {_column(findings, name).name: text for name, text in given["values"].items()}
        cells = {
            column.name: edit_actions.typed_cell(
                findings, document, column, texts.get(column.name) or "", _json_formats()
            )
            for column in findings.plan.columns
        }
        edit = edit_actions.add_row(actor=self.actor, findings=findings, document=document, cells=cells)
        return self.shown(edit, 201)
