"""What the REST routes for edits take and give."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from tables.results.api_shapes import CellValue, RowSerializer, Shape
from tables.results.models import Edit

VALUE = "As in the table's JSON: 1234.56, 2025-12-31, true. Null empties the cell."
STAMP = "The row's `stamp` as you saw it. If somebody else has changed the row since, the reply is 409."
MOST_ROWS = 100_000


class ValueField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_blank=True, allow_null=True, help_text=VALUE, **options)

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data).lower() if isinstance(data, bool) else data)


def _key(**options: Any) -> serializers.RegexField:
    return serializers.RegexField(r"^[0-9]{1,18}-e?[0-9]{1,18}$", help_text="A row's `key`.", **options)


class RowKeysSerializer(Shape):
    """One `row`, or several `rows`."""

    row = _key(required=False)
    stamp = serializers.CharField(required=False, help_text=STAMP)
    rows = serializers.ListField(child=_key(), required=False, min_length=1, max_length=MOST_ROWS)
    stamps = serializers.DictField(child=serializers.CharField(), required=False, help_text="By `key`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("row" in attrs) == ("rows" in attrs) or ("stamp" in attrs and "rows" in attrs):
            raise serializers.ValidationError(_("Give either “row” and “stamp”, or “rows” and “stamps”."))
        attrs["keys"] = attrs.pop("rows", None) or [attrs.pop("row")]
        if "stamp" in attrs:
            attrs["stamps"] = {attrs["keys"][0]: attrs.pop("stamp")}
        return attrs


class VerdictSerializer(RowKeysSerializer):
    reason = serializers.CharField(required=False, allow_blank=True)


class AssignmentSerializer(RowKeysSerializer):
    member = serializers.CharField(allow_null=True, help_text="An email address, or null for nobody.")


class CellKeySerializer(Shape):
    row = _key()
    column = serializers.CharField()


class CorrectionSerializer(CellKeySerializer):
    value = ValueField()
    stamp = serializers.CharField(default="", help_text=STAMP)


class CommentSerializer(CellKeySerializer):
    text = serializers.CharField()


class NewRowSerializer(Shape):
    document = serializers.IntegerField(help_text="A document's `key`.")
    part = serializers.IntegerField(
        default=0, min_value=0, help_text="Where the file holds several documents."
    )
    values = serializers.DictField(child=ValueField(), help_text="By the names of the columns.")


class AmendmentLinkSerializer(Shape):
    amendment = serializers.CharField(help_text="An amendment's or a document's `key`; `7.2` for its part 2.")
    contract = serializers.CharField(allow_null=True, help_text="Likewise. Null gives it a row of its own.")


class EditQuerySerializer(Shape):
    row = _key(required=False)
    column = serializers.CharField(required=False, help_text="Leaves out what concerns other columns.")


class RowCountSerializer(Shape):
    rows = serializers.IntegerField()


class EditSerializer(Shape):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    path = serializers.CharField(source="document.path")
    column = serializers.CharField()
    by = serializers.CharField()
    at = serializers.DateTimeField()
    text = serializers.CharField(help_text="The reason, the comment, or the assignee.")
    value = CellValue(source="cell_data.value", default=None, allow_null=True, help_text="Of a correction.")
    values = serializers.SerializerMethodField(help_text="The row as it was read then, or as it was added.")

    def get_values(self, edit: Edit) -> dict[str, Any]:
        return {name: cell.value for name, cell in edit.record.cells.items()}


class PastEditSerializer(EditSerializer):
    undone_by = serializers.CharField()
    undone_at = serializers.DateTimeField(allow_null=True)


class RowConflictSerializer(Shape):
    detail = serializers.CharField()
    row = RowSerializer(help_text="As it is now.")
    edits = PastEditSerializer(many=True, help_text="What others have done or undone since.")


class RemarkDecisionSerializer(Shape):
    key = serializers.CharField(help_text="A remark's `key`.")
    state = serializers.RegexField("^(accepted|dismissed|open)$")
    seen = serializers.CharField(
        required=False, help_text="Its `state` as you saw it; 409 if that has changed."
    )
