"""Matches, and what people decided in them. The result is worked out for each viewer, and never stored."""

from django.db import models
from django.utils import timezone

from knowledge.datasets.models import Sheet
from knowledge.models import Document
from tables.matching.rules import Rule, SideName
from tables.results.models import LONGEST_TITLE, Table
from tenants.models import Member, TenantModel


class Match(TenantModel):
    """Each side is a saved table or a dataset's sheet. It has no grants: its tables' roles apply."""

    title = models.CharField(max_length=LONGEST_TITLE)
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    left_table = models.ForeignKey(Table, models.CASCADE, null=True, related_name="+")
    left_sheet = models.ForeignKey(Sheet, models.CASCADE, null=True, related_name="+")
    right_table = models.ForeignKey(Table, models.CASCADE, null=True, related_name="+")
    right_sheet = models.ForeignKey(Sheet, models.CASCADE, null=True, related_name="+")
    rule_data = models.JSONField()
    # A hash of what a chat asked for, so that asking again finds this match and its decisions.
    asked_as = models.CharField(max_length=64, blank=True)
    # Rises with each change of the rule or the decisions.
    revision = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def rule(self) -> Rule:
        return Rule.model_validate(self.rule_data)

    def source(self, side: SideName) -> Table | Sheet:
        found = (
            (self.left_table or self.left_sheet) if side == "left" else (self.right_table or self.right_sheet)
        )
        assert found is not None
        return found

    @property
    def tables(self) -> list[Table]:
        return [table for table in (self.left_table, self.right_table) if table]


class MatchDecision(TenantModel):
    match = models.ForeignKey(Match, models.CASCADE, related_name="decisions")
    # Otherwise no left row belongs with a right one.
    together = models.BooleanField()
    # How many rows it was made on. Those of a deleted document are gone.
    size = models.PositiveIntegerField()
    by = models.CharField(max_length=254)
    at = models.DateTimeField(default=timezone.now)


class DecidedRow(TenantModel):
    """Enough to find a row again after its file was replaced or read again, or its values were corrected."""

    decision = models.ForeignKey(MatchDecision, models.CASCADE, related_name="rows")
    side = models.CharField(max_length=5)
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    # As they were read, by column.
    values = models.JSONField()
    # How many earlier rows of the document had the same values.
    twin = models.PositiveIntegerField()
