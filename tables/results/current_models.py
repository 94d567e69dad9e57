"""A table's current values, stored so that SQL can page, sort, filter and sum them.

They are derived from readings and edits, so they can be worked out again at any time.
"""

from typing import Any, ClassVar

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.deletion import Collector

from extraction.models import Entry, Extraction
from knowledge.models import Document
from tenants.isolation import current_tenant_id
from tenants.models import BulkTenantModel, Tenant, TenantModel


class ExactNumber(models.Field[Any, Any]):
    def db_type(self, connection: Any) -> str:
        return "numeric"


class CurrentDocument(BulkTenantModel):
    """An entry whose rows are stored, with what holds for all of them."""

    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="+")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="+", db_index=False)
    # The other documents whose edits it shows, as those of an identical file: sorted ids with commas between.
    # A viewer who may not read one of them gets another `CurrentDocument` of the same entry.
    # For a contract or an amendment, `tables.results.families.family_keys` follows.
    lenders = models.TextField(blank=True)
    # Of the plan and the code that worked it out. Empty once it is out of date.
    version = models.CharField(max_length=16, blank=True)
    last_edit = models.BigIntegerField(default=0)
    # The ids of the edits that find no row or column.
    unplaced = ArrayField(models.BigIntegerField(), null=True)
    # The check and its notes, which take all rows as they were read to work out.
    outcome = models.CharField(max_length=10)
    notes = models.JSONField(null=True)
    # What `tables.results.remarks.facts` keeps of its invoices, and hashes of their sellers.
    invoices = models.JSONField(null=True)
    marks = ArrayField(models.BigIntegerField(), default=list)
    # Whether some of its rows are part of others.
    nested = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entry", "lenders"], name="one_current_document")]


def delete_borrowers(collector: Collector, field: Any, loans: Any, using: str) -> None:
    borrowers = CurrentDocument.objects.filter(pk__in=loans.values("borrower_id"))
    collector.collect(borrowers, source=field.remote_field.model, nullable=True)


class Loan(TenantModel):
    """Makes the values that show another document's edits go with that document."""

    borrower = models.ForeignKey(CurrentDocument, models.CASCADE, related_name="+")
    lender = models.ForeignKey(Document, delete_borrowers, related_name="+")


class StoredRow(TenantModel):
    """One row of a table. `tables.results.row_values` says what the fields hold."""

    # Without an index, which would cost time for each row and tempt the planner. One foreign key, from
    # `tenant_links`, checks both tenant and document.
    tenant = models.ForeignKey(
        Tenant,
        models.CASCADE,
        default=current_tenant_id,
        related_name="+",
        db_index=False,
        db_constraint=False,
    )
    position = models.BigIntegerField()
    flags = models.IntegerField()
    part = models.IntegerField()
    assignee = models.BigIntegerField(null=True)
    units = models.TextField(db_collation="C")
    amounts = ArrayField(ExactNumber(null=True))
    rank = models.TextField(null=True, db_collation="C")  # noqa: DJ001
    sorts = models.TextField(db_collation="C")
    words = models.TextField(db_collation="C")
    starts = ArrayField(models.IntegerField(null=True))
    part_of = models.JSONField(null=True)
    changes = models.JSONField(null=True)

    class Meta:
        abstract = True


class CurrentRow(StoredRow):
    document = models.ForeignKey(
        CurrentDocument, models.CASCADE, related_name="+", db_index=False, db_constraint=False
    )
    plain = models.TextField(db_default="")

    tenant_links: ClassVar[dict[str, Any]] = {"document_id": (CurrentDocument, "id")}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "position"], name="one_current_row")]


class CurrentTotal(BulkTenantModel):
    """A document's rows that agree in all that counts and sums depend on, added up."""

    document = models.ForeignKey(CurrentDocument, models.CASCADE, related_name="+")
    flags = models.IntegerField()
    assignee = models.BigIntegerField(null=True)
    units = models.TextField(db_collation="C")
    rows = models.IntegerField()
    # For each column of numbers: how many of the rows hold one, and their sum.
    counts = ArrayField(models.IntegerField())
    amounts = ArrayField(ExactNumber(null=True))
