"""The sheets of dataset files, what was loaded from them, and what editors and the REST API added."""

from django.db import models
from django.utils.translation import gettext_lazy

from knowledge.models import Content, Document
from tenants.models import PlatformOrTenantModel, TenantModel


class Sheet(TenantModel):
    """One table of a document. The row and the editor's settings survive when the file is replaced."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="sheets", db_index=False)
    # Empty for a CSV file. A sheet's second table has "[2]" added.
    name = models.TextField(blank=True)
    # When its import began; the older table wins a name clash. None sorts first.
    arrived_at = models.DateTimeField(null=True)
    # Counted from 1. 0: there is no header. None: the loader finds it.
    header_row = models.PositiveIntegerField(null=True)
    # A key of `loader.outcome.CHOICES` by column name.
    types = models.JSONField(default=dict)
    # The file whose rows were replaced through the REST API.
    replaced = models.ForeignKey(Content, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "name"], name="one_sheet_per_name")]


class Load(TenantModel):
    """A sheet's data as loaded from one content. It is deleted with that content."""

    sheet = models.OneToOneField(Sheet, models.CASCADE, related_name="load")
    content = models.ForeignKey(Content, models.CASCADE, related_name="+")
    loader_version = models.PositiveIntegerField()
    # Parquet, in Django's storage.
    file = models.CharField(max_length=200)
    # Whether the workbook came with other sheets, so that the table is named after this one.
    one_of_several = models.BooleanField()
    header_row = models.PositiveIntegerField()
    rows = models.BigIntegerField()
    # name, type, places, and whether it is empty.
    columns = models.JSONField()
    # Each has a `code`, for which `knowledge.datasets.notes` has the message.
    notes = models.JSONField()
    # The file's first rows, unprocessed, each with its number.
    head = models.JSONField()


class Batch(TenantModel):
    """Rows that came through the REST API in one call."""

    sheet = models.ForeignKey(Sheet, models.CASCADE, related_name="batches")
    columns = models.JSONField()
    rows = models.PositiveIntegerField()
    size = models.PositiveIntegerField()
    lines = models.TextField()


class Receipt(TenantModel):
    """The answer to a call with an idempotency key, for when the call is repeated."""

    sheet = models.ForeignKey(Sheet, models.CASCADE, related_name="+")
    # Hashes: of collection, caller and key, and of what was asked.
    key = models.CharField(max_length=64)
    request = models.CharField(max_length=64)
    answer = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "key"], name="one_receipt_per_key")]


class Transform(TenantModel):
    """The SELECT behind the view `<table>_clean`."""

    sheet = models.OneToOneField(Sheet, models.CASCADE, related_name="transform")
    sql = models.TextField()
    # The sheet for each table name in the SQL, since names depend on what the caller may read.
    inputs = models.JSONField()
    columns = models.JSONField()
    # Why it failed on the present data.
    error = models.TextField(blank=True)
    # Tables that arrive later cannot take the view's name. None for views from an earlier release.
    created_at = models.DateTimeField(null=True, auto_now_add=True)


class QuerySwitch(PlatformOrTenantModel):
    """The platform's one row. Without it, queries are on."""

    enabled = models.BooleanField(gettext_lazy("Allow dataset queries"), default=True)

    class Meta:
        verbose_name = gettext_lazy("Dataset queries")
        verbose_name_plural = gettext_lazy("Dataset queries")
