"""What people changed in a table. The rows as they were read are never overwritten."""

from functools import cached_property

from django.db import models

from extraction.models import Extraction
from extraction.plan import Condition
from extraction.records import Record
from knowledge.models import Content, Document
from tenants.models import TenantModel


class Edit(TenantModel):
    """A manual edit. It applies to a request and its follow-ups, and is deleted with its document."""

    class Kind(models.TextChoices):
        CONFIRM = "confirm"
        REJECT = "reject"
        CORRECT = "correct"
        ADD = "add"

    chain = models.ForeignKey(Extraction, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    content = models.ForeignKey(Content, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    # The row as it was read, by which it is found again in a later reading; or the row that was added.
    record_data = models.JSONField()
    # How many earlier rows of the document were indistinguishable from it.
    twin = models.PositiveIntegerField(default=0)
    added_row = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    # The plan's conditions on rows at the time.
    conditions = models.JSONField(default=list)
    column = models.TextField(blank=True)
    cell_data = models.JSONField(null=True)
    # An email address instead of a foreign key, so that the edit outlives the user.
    by = models.CharField(max_length=254)
    at = models.DateTimeField(auto_now_add=True)

    @cached_property
    def row_conditions(self) -> list[Condition]:
        return [Condition.model_validate(data) for data in self.conditions]

    @cached_property
    def record(self) -> Record:
        return Record.model_validate(self.record_data)
