"""Tables, who they are shared with, and what people changed. Rows as they were read are never overwritten."""

from functools import cached_property

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.models import Thread
from extraction.models import Extraction
from extraction.plan import Condition
from extraction.records import Cell, Record
from knowledge.models import Collection, Content, Document
from tables.results import current_models  # noqa: F401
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

    @property
    def holder(self) -> Member | Group:
        holder = self.member or self.group
        assert holder is not None
        return holder


class Outline(TenantModel):
    """Hashes of all rows of one reading, by which its edits find their rows in the file's next version."""

    table = models.ForeignKey(Table, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    # Tells a document's readings apart.
    key = models.CharField(max_length=64)
    # Of the file. A newer parser gives the same file another content.
    sha256 = models.CharField(max_length=64)
    # `tables.results.outlines.Hashes`
    hashes = models.JSONField()


class EditQuerySet(models.QuerySet["Edit"]):
    def in_force(self) -> "EditQuerySet":
        return self.filter(undone_at=None)

    def for_contents(self, content_ids: set[int]) -> "EditQuerySet":
        """Those made in these contents or in earlier versions of their files, as `apply_edits` needs them."""
        edits = self.annotate(present_content_id=models.F("document__content_id"))
        return edits.around(content_ids)

    def around(self, content_ids: set[int]) -> "EditQuerySet":
        """The same without a join, so that indexes find them among many."""
        documents = list(Document.objects.filter(content__in=content_ids).values_list("pk", flat=True))
        return self.filter(models.Q(content__in=content_ids) | models.Q(document__in=documents))


class Edit(TenantModel):
    """A person's decision or comment on a row. It outlives the file's version, and goes with the document."""

    class Kind(models.TextChoices):
        CONFIRM = "confirm"
        REJECT = "reject"
        REOPEN = "reopen"
        CORRECT = "correct"
        ADD = "add"
        ASSIGN = "assign"
        COMMENT = "comment"
        # On an amendment. `cell_data["contract"]` has its contract's document and part, or None.
        LINK = "link"

    table = models.ForeignKey(Table, models.CASCADE, related_name="edits")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    # The version of the file that it was made in.
    content = models.ForeignKey(Content, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    # The row as it was read, by which it is found again in a later reading; or the row that was added.
    record_data = models.JSONField()
    # For an edit without an outline: how many earlier rows of the document were indistinguishable from it.
    twin = models.PositiveIntegerField(default=0)
    # The reading that it was made in, and the row's number there.
    outline = models.ForeignKey(Outline, models.SET_NULL, null=True, related_name="+")
    number = models.PositiveIntegerField(null=True)
    added_row = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    # The plan's conditions on rows at the time.
    conditions = models.JSONField(default=list)
    column = models.TextField(blank=True)
    cell_data = models.JSONField(null=True)
    # For a check: the corrected cells that were seen in place of the record's, by column.
    corrections = models.JSONField(null=True)
    # A reason, a comment, or the assignee's email address.
    text = models.TextField(blank=True, db_default="")
    assignee = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    # Email addresses instead of foreign keys, so that the edit outlives the user.
    by = models.CharField(max_length=254)
    at = models.DateTimeField(default=timezone.now)
    # An edit that was taken back stays for the history.
    undone_by = models.CharField(max_length=254, blank=True, db_default="")
    undone_at = models.DateTimeField(null=True)

    objects = EditQuerySet.as_manager()
    # The content that its document has now. `for_contents` sets it.
    present_content_id: int | None = None

    @cached_property
    def row_conditions(self) -> list[Condition]:
        return [Condition.model_validate(data) for data in self.conditions]

    @cached_property
    def record(self) -> Record:
        return Record.model_validate(self.record_data)

    @property
    def cell(self) -> Cell:
        return Cell.model_validate(self.cell_data)


class RemarkDecision(TenantModel):
    """A person's word on a remark. The latest holds; a signed version goes by the latest before it."""

    table = models.ForeignKey(Table, models.CASCADE, related_name="remark_decisions")
    # As in `tables.results.remarks.records.Remark`. It applies for those who may read its documents.
    subject = models.CharField(max_length=24)
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    other = models.ForeignKey(Document, models.CASCADE, null=True, related_name="+")
    state = models.CharField(max_length=10)
    by = models.CharField(max_length=254)
    at = models.DateTimeField(default=timezone.now)
