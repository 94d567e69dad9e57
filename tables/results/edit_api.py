"""The REST routes for edits, comments and history, which answers and saved tables share."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column
from knowledge.scope import not_available
from tables.results import edit_actions, links
from tables.results import edit_shapes as shapes
from tables.results.api_shapes import InvoiceRemarkSerializer
from tables.results.as_json import row_as_json
from tables.results.conflicts import RowConflict
from tables.results.current_table import CurrentTable
from tables.results.history import edits_of, unplaced_edits
from tables.results.loader import find_document, find_row
from tables.results.locales import Formats, formats_of
from tables.results.models import Edit, EditQuerySet
from tables.results.remarks.actions import decide_remark
from tables.results.remarks.wording import remark_as_json
from tables.results.table import Row
from tenants.api.base import MemberApi
from tenants.people import member_named

CHANGED = {204: None, 409: shapes.RowConflictSerializer}
EDITS: dict[str, Any] = {
    "parameters": [shapes.EditQuerySerializer],
    "responses": shapes.EditSerializer(many=True),
}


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


def _row(findings: Findings, key: str) -> Row:
    entry, _dash, place = key.partition("-")
    return find_row(findings, int(entry), place)


class EditRoutes(MemberApi):
    serializer_class = shapes.EditSerializer

    def findings(self) -> Findings:
        raise NotImplementedError

    def get_serializer_class(self) -> Any:
        return (
            shapes.PastEditSerializer if getattr(self, "action", "") == "history" else self.serializer_class
        )

    def handle_exception(self, exc: Exception) -> Response:
        if not isinstance(exc, RowConflict):
            return super().handle_exception(exc)
        edits = dict.fromkeys(event.edit for event in exc.events)
        conflict = {
            "detail": str(exc),
            "row": row_as_json(exc.row, self.findings().plan.columns, with_keys=True),
            "edits": shapes.PastEditSerializer(list(edits), many=True).data,
        }
        return Response(conflict, exc.status)

    def _asked_edits(self) -> EditQuerySet:
        findings, given = self.findings(), self.checked(shapes.EditQuerySerializer)
        row = _row(findings, given["row"]) if "row" in given else None
        column = _column(findings, given["column"]) if "column" in given else None
        return edits_of(findings, row, column).select_related("document")

    @extend_schema(**EDITS)
    @action(["get"], detail=True)
    def edits(self, request: Request, pk: str) -> Response:
        """What was changed by hand, oldest first."""
        return self.paged(self._asked_edits().in_force().exclude(kind=Edit.Kind.COMMENT))

    @extend_schema(parameters=[shapes.EditQuerySerializer], responses=shapes.PastEditSerializer(many=True))
    @action(["get"], detail=True)
    def history(self, request: Request, pk: str) -> Response:
        """All edits and comments of the table, a row or a cell, also those that were undone."""
        return self.paged(self._asked_edits())

    @extend_schema(responses=shapes.EditSerializer(many=True))
    @action(["get"], detail=True, url_path="edits/unplaced")
    def unplaced(self, request: Request, pk: str) -> Response:
        """The edits that no longer find their row or column."""
        return self.paged(unplaced_edits(CurrentTable(self.findings())).select_related("document"))

    @extend_schema(**EDITS)
    @action(["get"], detail=True)
    def comments(self, request: Request, pk: str) -> Response:
        """The comments on the table, a row or a cell, oldest first."""
        return self.paged(self._asked_edits().in_force().filter(kind=Edit.Kind.COMMENT))

    @extend_schema(request=shapes.CommentSerializer, responses={201: shapes.EditSerializer})
    @comments.mapping.post
    def comment(self, request: Request, pk: str) -> Response:
        """Comment on a cell."""
        findings, given = self.findings(), self.checked(shapes.CommentSerializer)
        row, column = _row(findings, given["row"]), _column(findings, given["column"])
        edit = edit_actions.add_comment(
            actor=self.actor, findings=findings, row=row, column=column, text=given["text"]
        )
        return self.shown(edit, 201)

    @extend_schema(parameters=[OpenApiParameter("edit", int, "path")])
    @action(["delete"], detail=True, url_path="edits/(?P<edit>[0-9]{1,18})")
    def undo(self, request: Request, pk: str, edit: str) -> Response:
        """Take an edit or a comment back. It stays in the history."""
        edit_actions.undo(actor=self.actor, findings=self.findings(), edit_id=int(edit))
        return Response(status=204)

    @extend_schema(responses=InvoiceRemarkSerializer(many=True))
    @action(["get"], detail=True)
    def remarks(self, request: Request, pk: str) -> Response:
        """What the checks across your invoices point out."""
        remarks: Any = CurrentTable(self.findings()).remarks
        page = self.paginate_queryset(remarks)
        return self.get_paginated_response(list(map(remark_as_json, page or [])))

    @extend_schema(request=shapes.RemarkDecisionSerializer, responses={204: None})
    @remarks.mapping.post
    def decide_on_remark(self, request: Request, pk: str) -> Response:
        """Accept, dismiss or reopen a remark."""
        findings = self.findings()
        decide_remark(actor=self.actor, findings=findings, **self.checked(shapes.RemarkDecisionSerializer))
        return Response(status=204)

    def _judge(self, judge: Callable[..., int]) -> Response:
        judge(actor=self.actor, findings=self.findings(), **self.checked(shapes.VerdictSerializer))
        return Response(status=204)

    @extend_schema(request=shapes.VerdictSerializer, responses=CHANGED)
    @action(["post"], detail=True, url_path="edits/confirm")
    def confirm(self, request: Request, pk: str) -> Response:
        """Mark rows as checked, which also confirms uncertain ones. Among several, rejected rows stay so."""
        return self._judge(edit_actions.check_rows)

    @extend_schema(request=shapes.VerdictSerializer, responses=CHANGED)
    @action(["post"], detail=True, url_path="edits/reject")
    def reject(self, request: Request, pk: str) -> Response:
        """Reject rows."""
        return self._judge(edit_actions.reject_rows)

    @extend_schema(request=shapes.VerdictSerializer, responses=CHANGED)
    @action(["post"], detail=True, url_path="edits/reopen")
    def reopen(self, request: Request, pk: str) -> Response:
        """Make checked or rejected rows open again."""
        return self._judge(edit_actions.reopen_rows)

    @extend_schema(request=None, responses=shapes.RowCountSerializer)
    @action(["post"], detail=True, url_path="edits/accept-proved")
    def accept_proved(self, request: Request, pk: str) -> Response:
        """Mark the untouched rows of proved documents as checked."""
        return Response({"rows": edit_actions.accept_proved(actor=self.actor, findings=self.findings())})

    @extend_schema(request=shapes.AssignmentSerializer, responses=CHANGED)
    @action(["post"], detail=True, url_path="edits/assign")
    def assign(self, request: Request, pk: str) -> Response:
        """Assign rows to a member who may review them."""
        findings, given = self.findings(), self.checked(shapes.AssignmentSerializer)
        email = given.pop("member")
        assignee = member_named(self.actor.tenant, email) if email else None
        edit_actions.assign_rows(actor=self.actor, findings=findings, assignee=assignee, **given)
        return Response(status=204)

    @extend_schema(request=shapes.CorrectionSerializer, responses=CHANGED)
    @action(["post"], detail=True, url_path="edits/correct")
    def correct(self, request: Request, pk: str) -> Response:
        """Correct a cell."""
        findings, given = self.findings(), self.checked(shapes.CorrectionSerializer)
        edit_actions.correct_cell(
            actor=self.actor,
            findings=findings,
            row=_row(findings, given["row"]),
            column=_column(findings, given["column"]),
            text=given["value"] or "",
            formats=_json_formats(),
            stamp=given["stamp"],
        )
        return Response(status=204)

    @extend_schema(request=shapes.AmendmentLinkSerializer, responses={204: None})
    @action(["post"], detail=True, url_path="edits/link")
    def link(self, request: Request, pk: str) -> Response:
        """Say which contract a document amends."""
        findings, given = self.findings(), self.checked(shapes.AmendmentLinkSerializer)
        keys = {name: key if not key or "." in key else f"{key}.0" for name, key in given.items()}
        links.link(actor=self.actor, findings=findings, **keys)
        return Response(status=204)

    @extend_schema(request=shapes.NewRowSerializer, responses={201: shapes.EditSerializer})
    @action(["post"], detail=True, url_path="edits/add")
    def add(self, request: Request, pk: str) -> Response:
        """Add a row that was missed."""
        findings, given = self.findings(), self.checked(shapes.NewRowSerializer)
        document = find_document(findings, given["document"])
        texts = {_column(findings, name).name: text for name, text in given["values"].items()}
        cells = {
            column.name: edit_actions.typed_cell(
                findings, document, column, texts.get(column.name) or "", _json_formats()
            )
            for column in findings.plan.columns
            if not column.formula or texts.get(column.name)
        }
        edit = edit_actions.add_row(
            actor=self.actor, findings=findings, document=document, cells=cells, part=given["part"]
        )
        return self.shown(edit, 201)
