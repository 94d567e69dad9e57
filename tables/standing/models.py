"""The definitions of a collection's standing tables, and the result for each content."""

from functools import cached_property

from django.db import models

from extraction.plan import Plan
from jobs.models import Run
from knowledge.models import Collection, Content
from tenants.models import TenantModel


class Definition(TenantModel):
    """A standing table or, without name and plan, the option "tables as datasets"."""

    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="table_definitions", db_index=False
    )
    name = models.CharField(max_length=60, blank=True)
    plan_data = models.JSONField(null=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["collection", "name"], name="one_definition_per_name")]

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate(self.plan_data)


class ContentResult(TenantModel):
    """One definition's result for one content. It survives a move, and is deleted with the content."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed"

    definition = models.ForeignKey(Definition, models.CASCADE, related_name="results", db_index=False)
    content = models.ForeignKey(Content, models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    reason = models.TextField(blank=True)
    # The format version of the next two fields.
    version = models.PositiveSmallIntegerField(default=1)
    # What listing the tables needs, so that only a query loads the rows.
    outline = models.JSONField(default=dict)
    # A `Reading`, or the rows of each printed table.
    data = models.JSONField(null=True)

    class Meta:
        db_table = "standing_harvest"
        constraints = [models.UniqueConstraint(fields=["definition", "content"], name="one_harvest_each")]
