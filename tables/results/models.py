"""Tables, who they are shared with, and what people changed. Rows as they were read are never overwritten."""

from functools import cached_property

from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.models import Thread
from extraction.models import Extraction
from extraction.plan import Condition
from extraction.records import Record
from knowledge.models import Collection, Content, Document
from tenants.models import Group, Member, TenantModel

LONGEST_TITLE = 200


class Table(TenantModel):
    """Unsaved, it belongs to a thread and its rows are the answers'. Saved, it has rows of its own."""

    # Empty while it is unsaved.
    title = models.CharField(max_length=LONGEST_TITLE, blank=True)
    # Set only while it is unsaved, so that a saved table outlives its thread.
    thread = models.ForeignKey(Thread, models.CASCADE, null=True, related_name="+")
    # The first extraction of the request and follow-ups that show this table's edits.
    chain = models.OneToOneField(Extraction, models.SET_NULL, null=True, related_name="+")
    # A saved table's definition, documents and rows.
    extraction = models.OneToOneField(Extraction, models.CASCADE, null=True, related_name="+")
    # Whose rights it reads with. A standing table reads its whole collection instead.
    owner = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="+")
    follow = models.BooleanField(default=True)
    # Rises with every change, so that an open page knows when to load again.
    revision = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def saved(self) -> bool:
        return self.extraction_id is not None


class Role(models.TextChoices):
    """Each includes those before it."""

    READER = "reader", _("Reader")
    REVIEWER = "reviewer", _("Reviewer")
    EDITOR = "editor", _("Editor")

    def includes(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class Grant(TenantModel):
    """A member's or a group's role in a table. It opens no document."""

    table = models.ForeignKey(Table, models.CASCADE, related_name="grants")
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    group = models.ForeignKey(Group, models.CASCADE, null=True, related_name="+")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["table", "member"], name="one_table_grant_per_member"),
            models.UniqueConstraint(fields=["table", "group"], name="one_table_grant_per_group"),
            models.CheckConstraint(
                condition=models.Q(member=None) ^ models.Q(group=None), name="table_grant_has_one_holder"
            ),
        ]


class Edit(TenantModel):
    """A manual edit. It is deleted with its document."""

    class Kind(models.TextChoices):
        CONFIRM = "confirm"
        REJECT = "reject"
        CORRECT = "correct"
        ADD = "add"

    table = models.ForeignKey(Table, models.CASCADE, related_name="edits")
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
