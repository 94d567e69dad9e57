"""Describes a table's JSON for the REST schema. `as_json` writes it, since serializers are too slow."""

from typing import Any, get_args

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from extraction.checks.verdict import Check
from extraction.plan import ColumnType
from providers.api.usage import CallsSerializer
from tables.results.remarks.records import Kind
from tables.results.table import State, Status

Shape = serializers.Serializer[Any]
ROW_STATES = get_args(State)


def _texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


@extend_schema_field(
    {"oneOf": [{"type": "string"}, {"type": "boolean"}, {"type": "array", "items": {"type": "string"}}]}
)
class CellValue(serializers.JSONField):
    pass


class QuoteSerializer(Shape):
    text = serializers.CharField()
    page = serializers.IntegerField(allow_null=True)
    verified = serializers.BooleanField()


class ReadValueSerializer(Shape):
    value = CellValue(allow_null=True, help_text="A decimal string, an ISO date, text, texts or a boolean.")
    text = serializers.CharField(allow_null=True, help_text="What the document prints.")
    page = serializers.IntegerField(allow_null=True)
    basis = serializers.ChoiceField(("printed", "derived", "empty"))
    verified = serializers.BooleanField(help_text="Code found the value, or all its quotes, in the source.")
    quotes = QuoteSerializer(many=True, required=False)
    header = serializers.CharField(required=False)
    currency = serializers.CharField(required=False)
    redacted = serializers.BooleanField(required=False)
    reason = serializers.CharField(required=False, help_text="Why code left the cell empty.")


class AmendedValueSerializer(ReadValueSerializer):
    path = serializers.CharField()


class AmendmentSerializer(Shape):
    key = serializers.CharField()
    path = serializers.CharField()
    in_force = serializers.BooleanField()


class ReadCellSerializer(ReadValueSerializer):
    conflicts = ReadValueSerializer(many=True, required=False, help_text="Other values in the document.")


class ChangeSerializer(Shape):
    by = serializers.CharField()
    at = serializers.DateTimeField()


class CellChangeSerializer(ChangeSerializer):
    original = ReadCellSerializer()


class CellSerializer(ReadCellSerializer):
    corrected = CellChangeSerializer(required=False)
    earlier_correction = serializers.DictField(
        required=False, help_text="The `value` of a correction that a new version of the file has outdated."
    )
    amended = AmendedValueSerializer(
        many=True, required=False, help_text="The contract's value, then each amendment's."
    )
    steps = _texts(required=False, help_text="How a deadline was worked out.")
    comments = serializers.IntegerField(required=False)
    formula = serializers.CharField(required=False, help_text="That of a computed column.")


class EarlierCheckSerializer(ChangeSerializer):
    values = serializers.DictField(help_text="Those that have changed, as they were checked.")


class RowReviewSerializer(Shape):
    state = serializers.ChoiceField(ROW_STATES)
    by = serializers.CharField(allow_null=True)
    at = serializers.DateTimeField(required=False)
    reason = serializers.CharField(required=False)
    assignee = serializers.CharField(required=False)
    checked = EarlierCheckSerializer(required=False, help_text="Where a checked row is open again.")


class FromDocumentSerializer(Shape):
    path = serializers.CharField()
    collection = serializers.CharField(required=False)
    identical_to = serializers.CharField(required=False, help_text="The path of the very same file.")
    repeats = serializers.CharField(required=False, help_text="The path of the same invoice, which counts.")


class RowSerializer(FromDocumentSerializer):
    key = serializers.CharField()
    stamp = serializers.CharField(help_text="Changes with the row. Send it with an edit.")
    review = RowReviewSerializer()
    match = serializers.ChoiceField(("yes", "uncertain"))
    part = serializers.IntegerField(
        required=False, help_text="From 1, where the file holds several documents."
    )
    cells = serializers.DictField(child=CellSerializer(), help_text="By the names of the columns.")
    partial: Any = serializers.BooleanField(required=False)
    confirmed = ChangeSerializer(required=False)
    rejected = ChangeSerializer(required=False)
    added = ChangeSerializer(required=False)
    amendments = AmendmentSerializer(many=True, required=False)


class PartSerializer(Shape):
    part = serializers.IntegerField()
    kind = serializers.CharField(allow_null=True)
    seller = serializers.CharField(allow_null=True)
    number = serializers.CharField(allow_null=True)
    date = serializers.DateField(allow_null=True)


class LayoutSerializer(Shape):
    page = serializers.IntegerField(help_text="Where its first row stands.")
    rows = serializers.IntegerField()
    columns = serializers.DictField(child=serializers.CharField(), help_text="Each one's source, in words.")


class OutcomeSerializer(FromDocumentSerializer):
    key = serializers.IntegerField()
    status = serializers.ChoiceField(get_args(Status))
    rows = serializers.IntegerField()
    partial: Any = serializers.BooleanField()
    reason = serializers.CharField(allow_null=True)
    check = serializers.ChoiceField(
        get_args(Check),
        help_text="proved: a printed total, balance or count, or a structured source, bears the rows out. "
        "read: nothing speaks against them, and nothing proves them. review: a person should look.",
    )
    proofs = _texts(help_text="What was checked and held.")
    method = serializers.CharField(required=False)
    notes = _texts(required=False)
    kind = serializers.CharField(required=False, help_text="Such as invoice, reminder, order or contract.")
    credit_note = serializers.BooleanField(required=False)
    parts = PartSerializer(many=True, required=False, help_text="Where the file holds several documents.")
    layouts = LayoutSerializer(many=True, required=False, help_text="How each layout of its rows was read.")
    unplaced_edits = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="Edits that find no row or column."
    )
    same_number_as = _texts(required=False)


class ColumnSerializer(Shape):
    name = serializers.CharField()
    type = serializers.ChoiceField(get_args(ColumnType))
    choices = _texts(required=False)
    formula = serializers.CharField(required=False)


class SumSerializer(Shape):
    column = serializers.CharField()
    currency = serializers.CharField(allow_null=True)
    value = serializers.CharField()
    uncertain = serializers.CharField(allow_null=True)


class RemarkedInvoiceSerializer(Shape):
    path = serializers.CharField()
    part = serializers.IntegerField(allow_null=True)
    number = serializers.CharField(allow_null=True)


class RemarkStateSerializer(Shape):
    state = serializers.CharField(help_text="open, accepted or dismissed")
    by = serializers.CharField(allow_null=True)
    at = serializers.DateTimeField(allow_null=True)


class InvoiceRemarkSerializer(RemarkStateSerializer):
    key = serializers.CharField()
    kind = serializers.CharField(help_text=", ".join(get_args(Kind)))
    text = serializers.CharField()
    history = RemarkStateSerializer(many=True, help_text="All decisions on it, oldest first.")
    invoice = RemarkedInvoiceSerializer()
    other = RemarkedInvoiceSerializer(allow_null=True)


class TableSerializer(Shape):
    columns = ColumnSerializer(many=True)
    rows = RowSerializer(many=True)
    rejected_rows = RowSerializer(many=True, required=False)
    documents = OutcomeSerializer(many=True)
    usage = CallsSerializer()
    sums = SumSerializer(many=True)
    invoice_remarks = InvoiceRemarkSerializer(many=True, required=False)
    remarks = _texts()
