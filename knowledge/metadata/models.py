"""Metadata, with one row for each value that a filter can meet: a list has several."""

from django.db import models

from knowledge.models import Content, Document
from tenants.models import TenantModel


class Value(TenantModel):
    # The name, folded.
    key = models.TextField(db_collation="C")
    name = models.TextField()
    # The whole value as it was given. Only a key's first row has it.
    given = models.JSONField(null=True)
    # What `knowledge.metadata.comparable` makes of one element.
    text = models.TextField(db_collation="C")
    number = models.DecimalField(max_digits=50, decimal_places=24, null=True)
    currency = models.CharField(max_length=3, default="", db_default="")
    day = models.DateField(null=True)
    moment = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class FileValue(Value):
    """What a file says about itself. It changes with the file."""

    content = models.ForeignKey(Content, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        indexes = [models.Index(fields=["content", "key"], name="file_value_by_key")]


class DocumentValue(Value):
    """What a source or a user says. It stays when the document moves or gets a new file."""

    class Origin(models.TextChoices):
        SOURCE = "source"
        USER = "user"

    document = models.ForeignKey(Document, models.CASCADE, related_name="+", db_index=False)
    origin = models.CharField(max_length=10, choices=Origin)
    # True for a source's value that a user's value overrides.
    overridden = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["document", "key"], name="document_value_by_key")]
