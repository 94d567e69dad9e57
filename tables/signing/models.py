"""A signed version is a copy that nothing updates. Its parts point to their documents, and go with them."""

from functools import cached_property, partial
from typing import Any, ClassVar

from django.contrib.postgres.fields import ArrayField
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.deletion import Collector
from django.utils import timezone

from extraction.plan import Plan
from knowledge.models import Content, Document
from tables.results.current_models import StoredRow
from tables.results.models import LONGEST_TITLE, Table
from tenants.isolation import current_tenant_id, in_tenant
from tenants.models import TenantModel


class Version(TenantModel):
    """It holds no count or name of its rows, since each viewer may read other ones."""

    table = models.ForeignKey(Table, models.CASCADE, related_name="versions")
    # From 1.
    number = models.PositiveIntegerField()
    title = models.CharField(max_length=LONGEST_TITLE)
    plan_data = models.JSONField()
    # An email address, so that the signature outlives the user.
    by = models.CharField(max_length=254)
    at = models.DateTimeField(default=timezone.now)
    # How many files were signed, which tells whether a viewer misses any.
    file_count = models.PositiveIntegerField()
    documents_waited = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "number"], name="one_version_per_number")]

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate(self.plan_data)


def signed_originals(names: list[str]) -> set[str]:
    """Those of the stored files that a version holds."""
    return set(SignedFile.objects.filter(file__in=names).values_list("file", flat=True))


def _delete_unused(tenant_id: int | None, names: list[str]) -> None:
    with in_tenant(tenant_id):
        in_contents = set(Content.objects.filter(file__in=names).values_list("file", flat=True))
        unused = set(names) - in_contents - signed_originals(names)
    for name in unused:
        default_storage.delete(name)


def delete_with_original(collector: Collector, field: Any, files: Any, using: str) -> None:
    """A cascade that also deletes the originals which only these rows have kept."""
    if names := list(files.exclude(file="").values_list("file", flat=True)):
        transaction.on_commit(partial(_delete_unused, current_tenant_id(), names))
    collector.collect(files, source=field.remote_field.model, nullable=field.null, fail_on_restricted=False)


class SignedFile(TenantModel):
    """A document as it was when the version was signed."""

    version = models.ForeignKey(Version, delete_with_original, related_name="files", db_index=False)
    document = models.ForeignKey(Document, delete_with_original, related_name="+")
    path = models.TextField(db_collation="C")
    sha256 = models.CharField(max_length=64)
    # The content's stored file, which then outlives a replacement of the document.
    file = models.FileField(max_length=200, blank=True, db_index=True)
    # Ids of that time. The rows that they name may be gone.
    entry_id = models.BigIntegerField()
    content_id = models.BigIntegerField()
    collection_id = models.BigIntegerField()
    collection_title = models.TextField()
    # These are copied from the `Entry`.
    state = models.CharField(max_length=10)
    reason = models.TextField(blank=True)
    partial = models.BooleanField()
    reading_data = models.JSONField(null=True)
    row_count = models.PositiveIntegerField()
    is_new = models.BooleanField()
    unjudged = ArrayField(models.TextField())
    # And these from its `CurrentDocument`.
    outcome = models.CharField(max_length=10)
    notes = models.JSONField(null=True)
    invoices = models.JSONField(null=True)
    nested = models.BooleanField()
    unplaced = ArrayField(models.BigIntegerField(), null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "entry_id"], name="one_signed_file")]


def delete_borrowers(collector: Collector, field: Any, loans: Any, using: str) -> None:
    borrowers = SignedFile.objects.filter(pk__in=list(loans.values_list("borrower_id", flat=True)))
    delete_with_original(collector, field, borrowers, using)


class SignedLoan(TenantModel):
    """The borrower's rows show edits that were made in an identical file, so they need that document too."""

    borrower = models.ForeignKey(SignedFile, models.CASCADE, related_name="+")
    lender = models.ForeignKey(Document, delete_borrowers, related_name="+")


class SignedRow(StoredRow):
    """A `CurrentRow` with its record. Both include the computed cells."""

    document = models.ForeignKey(
        SignedFile, models.CASCADE, related_name="+", db_index=False, db_constraint=False
    )
    # None for a row that an edit brought.
    record_data = models.JSONField(null=True)

    tenant_links: ClassVar[dict[str, Any]] = {"document_id": (SignedFile, "id")}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "position"], name="one_signed_row")]


class SignedEdit(TenantModel):
    """What the record of review needs of an `Edit`, which may be undone or renamed later."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="+", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    edit_id = models.BigIntegerField()
    kind = models.CharField(max_length=10)
    column = models.TextField(blank=True)
    # Both only for a correction.
    record_data = models.JSONField(null=True)
    cell_data = models.JSONField(null=True)
    text = models.TextField(blank=True)
    by = models.CharField(max_length=254)
    at = models.DateTimeField()
    undone_by = models.CharField(max_length=254, blank=True)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "edit_id"], name="one_signed_edit")]
