"""A tenant's templates, and what a trial of a column has read."""

from django.db import models

from extraction.models import Entry
from jobs.models import Run
from tables.results.models import LONGEST_TITLE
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
