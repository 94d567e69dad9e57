"""The collections whose printed tables are copied, and the copy for each content."""

from django.db import models

from jobs.models import Run
from knowledge.models import Collection, Content
from tenants.models import TenantModel


class PrintedTables(TenantModel):
    """It exists while a collection has the option switched on."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="+")

    class Meta:
        db_table = "standing_definition"


class PrintedCopy(TenantModel):
    """The tables of one content. They survive a move, and are deleted with the content."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed"

    definition = models.ForeignKey(PrintedTables, models.CASCADE, related_name="results", db_index=False)
    content = models.ForeignKey(Content, models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    reason = models.TextField(blank=True)
    # The format version of the next two fields.
    version = models.PositiveSmallIntegerField(default=1)
    # What listing the tables needs, so that only a query loads the rows.
    outline = models.JSONField(default=dict)
    # The rows of each printed table.
    data = models.JSONField(null=True)

    class Meta:
        db_table = "standing_harvest"
        constraints = [models.UniqueConstraint(fields=["definition", "content"], name="one_harvest_each")]
