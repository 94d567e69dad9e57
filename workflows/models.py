"""What a run's steps and a loop's items have come to."""

from typing import Any

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from jobs.models import Run
from knowledge.models import Content, Document
from tenants.models import TenantModel


class State(models.TextChoices):
    PENDING = "pending", _("Not started")
    RUNNING = "running", _("Running")
    WAITING = "waiting", _("Waits for a person")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")


class Item(TenantModel):
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    # The id of its loop.
    step = models.CharField(max_length=40)
    position = models.PositiveIntegerField()
    label = models.TextField()
    # The list's entry, or None for a folder.
    value = models.JSONField(null=True)
    # No foreign key: the item of a deleted folder fails, and is not dropped.
    folder_id = models.BigIntegerField(null=True)
    # The documents behind the list's entry.
    documents = models.JSONField(default=list)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["run", "step", "position"], name="one_item_per_place")]


class Result(TenantModel):
    """One step of a run, or one inner step of an item. Read it through `workflows.reading`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    step = models.CharField(max_length=40)
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="results")
    # Set for work that a step does on the side, such as a revision. See `workflows.engine.start_aside`.
    aside = models.JSONField(null=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    # A `workflows.outputs.Output`. None until the step is done, and once a copied document has gone.
    # A failed step's has, as its notice, a reason that may quote a document.
    output = models.JSONField(null=True)
    # Never a document's words.
    error = models.TextField(blank=True)
    # Whatever the step's kind keeps while it works or for its view.
    details = models.JSONField(default=dict)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["run", "step", "item"],
                condition=Q(aside__isnull=True),
                nulls_distinct=False,
                name="one_result_per_step",
            )
        ]


def with_the_output(collector: Any, field: Any, copies: Any, using: str) -> None:
    """An output mixes its documents, so it goes as soon as one of them does."""
    results = Result.objects.filter(pk__in=[copy.result_id for copy in copies])
    collector.add_field_update(Result._meta.get_field("output"), None, results)
    of_their_loops = Item.objects.filter(
        Exists(results.filter(run=OuterRef("run"), step=OuterRef("step"), item=None))
    )
    collector.add_field_update(Item._meta.get_field("value"), None, of_their_loops)
    collector.add_field_update(Item._meta.get_field("label"), "", of_their_loops)
    models.CASCADE(collector, field, copies, using)


class Copy(TenantModel):
    """A result holds this document's own words or rows, and not only a model's prose about them."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, with_the_output, related_name="+")
    content = models.ForeignKey(Content, with_the_output, related_name="+")
