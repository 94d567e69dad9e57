"""A tenant's templates, what a trial of a column has read, and the reminders of date columns."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from extraction.models import Entry
from jobs.models import Run
from knowledge.models import Document
from tables.results.models import LONGEST_TITLE, Table
from tenants.models import Member, TenantModel


class TableTemplate(TenantModel):
    """What a row is and the columns, for all members. It holds nothing that was read."""

    title = models.CharField(max_length=LONGEST_TITLE)
    plan_data = models.JSONField()
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "title"], name="one_table_template_per_title")
        ]


class TrialResult(TenantModel):
    """Passes one document's cells from the job to the page. It goes with its document."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="+")
    # By the row's number.
    cells = models.JSONField(default=dict)
    # Why the document could not be read.
    reason = models.TextField(blank=True)


class Reminder(TenantModel):
    """Has a date column remind the table's people by mail."""

    table = models.ForeignKey(Table, models.CASCADE, related_name="+")
    column = models.TextField()
    # How many days ahead; None while it is off.
    days = models.PositiveSmallIntegerField(null=True)
    # The ids of the members who want no mail.
    muted = ArrayField(models.BigIntegerField(), default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "column"], name="one_reminder_per_column")]


class Reminded(TenantModel):
    """A member has been told of a row's date. It is kept until that day is over."""

    reminder = models.ForeignKey(Reminder, models.CASCADE, related_name="sent")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    place = models.CharField(max_length=24)
    day = models.DateField()
