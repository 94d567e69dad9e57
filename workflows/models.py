"""The stored results of a run's steps and of a loop's items."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db import models
from django.db.models import Q
from django.db.models.deletion import Collector
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from jobs.models import Run
from knowledge.models import Content, Document
from tenants.models import TenantModel
from workflows.outputs import Output, without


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
    """One step of a run, or one inner step of an item. Read it through `workflows.output_access`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    step = models.CharField(max_length=40)
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="results")
    # Set for work that a step does on the side, such as a revision. See `workflows.engine.start_aside`.
    aside = models.JSONField(null=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    # A `workflows.outputs.Output`. None until the step is done, and after all its source documents were
    # deleted. For a failed step, its notice is the reason, which may quote a document.
    output = models.JSONField(null=True)
    # Never contains document text.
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


def losing(collector: Any, links: Any, holder: str) -> Iterator[tuple[Any, set[int]]]:
    """For `on_delete` handlers: each row that owns the links, locked, with the documents it loses."""
    # The admin's confirmation page also runs the deletion collector, without deleting anything.
    if type(collector) is not Collector:
        return
    documents = defaultdict(set)
    for pk, document in links.values_list(holder, "document"):
        documents[pk].add(document)
    rows = links.model._meta.get_field(holder).related_model.objects.select_for_update(no_key=True)
    for pk in sorted(documents):
        if row := rows.filter(pk=pk).first():
            yield row, documents[pk]


def unlink(collector: Any, field: Any, links: Any, using: str) -> None:
    """Output that survives a document's old version must still be deleted with the document."""
    (models.SET_NULL if field.name == "content" else models.CASCADE)(collector, field, links, using)


def with_the_output(collector: Any, field: Any, copies: Any, using: str) -> None:
    for result, lost in losing(collector, copies, "result"):
        if result.output:
            with translation.override(result.run.language):
                rest = without(Output.load(result.output), lost, replaced=field.name == "content")
            result.output = rest and rest.stored()
            result.save(update_fields=["output"])
        if result.item_id is None:
            Item.objects.filter(run=result.run_id, step=result.step).update(value=None, label="")
    unlink(collector, field, copies, using)


class Copy(TenantModel):
    """A document that a result's output is based on; see `knowledge.provenance`."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, with_the_output, related_name="+")
    # Set only if the output copies this version's text or rows, rather than describing them.
    content = models.ForeignKey(Content, with_the_output, null=True, related_name="+")
