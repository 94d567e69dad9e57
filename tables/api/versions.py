"""Signs a table off, and lists and compares its versions."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from tables.api.base import SavedTableApi
from tables.results.api_shapes import CellValue, RowSerializer, Shape
from tables.results.as_json import row_as_json
from tables.results.models import Role
from tables.results.selection import Selection
from tables.signing.comparison import KINDS, Comparison, Difference
from tables.signing.originals import originals_of
from tables.signing.sign_off import counts_of, proposal_of, sign_off
from tables.signing.signed_table import SignedTable, signed_table, table_at

NUMBER = "versions/(?P<number>[0-9]{1,9})"


def version_field(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(required=False, min_value=1, max_value=10**9, help_text=help_text)


class SignOffSerializer(Shape):
    stamp = serializers.CharField(
        required=False,
        help_text="From the GET of this route. If the table has changed since, the reply is 409.",
    )


class RowCountsSerializer(Shape):
    rows = serializers.IntegerField(help_text="Like all counts, of the rows that the caller may read.")
    checked = serializers.IntegerField()
    rejected = serializers.IntegerField()
    unchecked = serializers.IntegerField()


class ProposalSerializer(RowCountsSerializer):
    pending = serializers.IntegerField(help_text="How many documents wait to be read.")
    stamp = serializers.CharField()


class TableVersionSerializer(Shape):
    version = serializers.IntegerField(source="number")
    title = serializers.CharField()
    by = serializers.CharField()
    at = serializers.DateTimeField()
    documents_waited = serializers.BooleanField(help_text="Whether it was signed before all were read.")


class SignedDocumentSerializer(Shape):
    path = serializers.CharField()
    sha256 = serializers.CharField(allow_null=True, help_text="Null if the file was never stored.")


class SignedVersionSerializer(TableVersionSerializer, RowCountsSerializer):
    version = serializers.IntegerField()
    withheld = serializers.BooleanField(
        help_text="Signed documents were deleted, or are closed to the caller."
    )
    documents = SignedDocumentSerializer(many=True)


class ComparedWithSerializer(Shape):
    to = version_field("The other version. Without it, the current table.")


class ChangedCellSerializer(Shape):
    column = serializers.CharField()
    old = CellValue()
    new = CellValue()


class DifferenceSerializer(Shape):
    change = serializers.CharField(help_text="added, removed or changed")
    old = RowSerializer(allow_null=True)
    new = RowSerializer(allow_null=True)
    cells = ChangedCellSerializer(many=True, help_text="Empty if only the row's review has changed.")


class ComparisonSerializer(Shape):
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)
    results = DifferenceSerializer(many=True)
    added = serializers.IntegerField()
    removed = serializers.IntegerField()
    changed = serializers.IntegerField()
    added_columns = serializers.ListField(child=serializers.CharField())
    removed_columns = serializers.ListField(child=serializers.CharField())
    renamed_columns = serializers.DictField(child=serializers.CharField(), help_text="By the old name.")
    replaced_files = serializers.ListField(child=serializers.CharField())
    withheld = serializers.BooleanField()


def _described(table: SignedTable) -> dict[str, Any]:
    originals = originals_of(table)
    documents = [
        {"path": each.path, "sha256": originals[each.entry_id].sha256 or None} for each in table.files
    ]
    return {
        **TableVersionSerializer(table.version).data,
        **RowCountsSerializer(counts_of(Selection(table))).data,
        "withheld": table.withheld,
        "documents": documents,
    }


def _difference(found: Difference, comparison: Comparison) -> dict[str, Any]:
    old, new = found.old, found.new
    return {
        "change": found.kind,
        "old": old and row_as_json(old, comparison.old.plan.columns, with_keys=True),
        "new": new and row_as_json(new, comparison.new.plan.columns, with_keys=True),
        "cells": [
            {"column": now.name, "old": old.cell(before).value, "new": new.cell(now).value}
            for before, now in found.columns
            if old and new
        ],
    }


class TableVersions(SavedTableApi):
    serializer_class = TableVersionSerializer
    may_conflict = True

    @extend_schema(responses=ProposalSerializer)
    @action(["get"], detail=True, url_path="sign-off")
    def proposal(self, request: Request, pk: str) -> Response:
        """What the caller would sign now."""
        proposal = proposal_of(self.opened(Role.EDITOR))
        counts = RowCountsSerializer(counts_of(proposal.found)).data
        return Response({**counts, "pending": proposal.pending, "stamp": proposal.stamp})

    @extend_schema(request=SignOffSerializer, responses={201: SignedVersionSerializer})
    @proposal.mapping.post
    def sign(self, request: Request, pk: str) -> Response:
        """Freeze the rows that the caller may read as the table's next version."""
        opened = self.opened(Role.EDITOR)
        version = sign_off(actor=self.actor, table=opened.table, **self.checked(SignOffSerializer))
        return Response(_described(SignedTable(opened, version)), 201)

    @extend_schema(operation_id="tables_versions_list", responses=TableVersionSerializer(many=True))
    @action(["get"], detail=True)
    def versions(self, request: Request, pk: str) -> Response:
        """The signed versions, the latest first."""
        return self.paged(self.opened().table.versions.order_by("-number"))

    @extend_schema(responses=SignedVersionSerializer)
    @action(["get"], detail=True, url_path=NUMBER)
    def signed(self, request: Request, pk: str, number: str) -> Response:
        """One version, with its counts and its documents' hashes."""
        return Response(_described(signed_table(self.opened(), int(number))))

    @extend_schema(
        parameters=[ComparedWithSerializer, *(OpenApiParameter(name, int) for name in ("page", "page_size"))],
        responses=ComparisonSerializer,
    )
    @action(["get"], detail=True, url_path=f"{NUMBER}/changes")
    def changes(self, request: Request, pk: str, number: str) -> Response:
        """What differs from this version in another one, or in the current table."""
        opened, other = self.opened(), self.checked(ComparedWithSerializer).get("to")
        found = Comparison(signed_table(opened, int(number)), table_at(opened, other))
        differences = found.differences(self.paginate_queryset(found.pairs) or [])
        reply = self.get_paginated_response([_difference(each, found) for each in differences])
        reply.data |= {kind: found.counts[kind] for kind in KINDS} | {
            "added_columns": found.added_columns,
            "removed_columns": found.removed_columns,
            "renamed_columns": dict(found.renamed_columns),
            "replaced_files": found.replaced_files,
            "withheld": found.withheld,
        }
        return reply
