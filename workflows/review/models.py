"""A review, its answers with every version of their texts, and the record of who did what."""

import uuid
from typing import Any

from django.db import models
from django.utils import translation
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from jobs.models import Run
from knowledge.models import Content, Document
from tenants.models import Group, TenantModel
from workflows.models import Item, Result, losing, unlink
from workflows.outputs import Section, section_without


class Review(TenantModel):
    """Outlives its run as the header of the audit record. Answers and texts are deleted with the run."""

    class State(models.TextChoices):
        OPEN = "open", pgettext_lazy("review", "Open")
        CONFIRMED = "confirmed", pgettext_lazy("review", "Confirmed")
        ENDED = "ended", pgettext_lazy("review", "Ended")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    step = models.CharField(max_length=40)
    # Names and addresses as they were, so that the record needs neither the profile nor the member.
    profile = models.CharField(max_length=200)
    started_by = models.CharField(max_length=254)
    # A flag of its own, so that deleting the group does not make the starter the reviewer.
    by_group = models.BooleanField()
    group = models.ForeignKey(Group, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    opened_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-opened_at"]
        constraints = [models.UniqueConstraint(fields=["run", "step"], name="one_review_per_step")]


class Answer(TenantModel):
    review = models.ForeignKey(Review, models.CASCADE, related_name="answers")
    # The review step's row; the answer is deleted with it.
    result = models.ForeignKey(Result, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.SET_NULL, null=True, related_name="+")
    number = models.PositiveIntegerField()
    current = models.ForeignKey("Text", models.SET_NULL, null=True, related_name="+")
    # Incremented on every change. An edit or confirmation must name the version that it saw.
    version = models.PositiveIntegerField(default=0)
    # A hash of the earlier step's output, to detect that a retry changed it.
    given_sha256 = models.CharField(max_length=64)
    rejected = models.BooleanField(default=False)
    # Who waits for a revision, and why the last one failed.
    revising_for = models.CharField(max_length=254, blank=True)
    revision_error = models.TextField(blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["review", "number"], name="one_answer_per_number")]


class Text(TenantModel):
    """One immutable version of an answer's text."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="texts")
    # What undoing it leads back to.
    before = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # A `workflows.outputs.Section`. None once it was erased with a document.
    section = models.JSONField(null=True)


def with_the_texts(collector: Any, field: Any, links: Any, using: str) -> None:
    for text, lost in losing(collector, links, "text"):
        if text.section:
            with translation.override(text.answer.result.run.language):
                rest = section_without(Section.load(text.section), lost, replaced=field.name == "content")
            text.section = rest and rest.stored()
            text.save(update_fields=["section"])
    unlink(collector, field, links, using)


class TextBasis(TenantModel):
    """Like `workflows.models.Copy`: a document whose deletion erases the text or its label."""

    text = models.ForeignKey(Text, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, with_the_texts, related_name="+")
    content = models.ForeignKey(Content, with_the_texts, null=True, related_name="+")


class RecordEntry(TenantModel):
    """An entry of the review's append-only audit record."""

    class Action(models.TextChoices):
        GIVEN = "given", _("Given by the workflow")
        EDITED = "edited", pgettext_lazy("review", "Edited")
        INSTRUCTED = "instructed", _("Asked for a revision")
        REVISED = "revised", _("Revised by a model")
        REVISION_FAILED = "revision_failed", _("The revision failed")
        REVISION_CANCELLED = "revision_cancelled", _("Cancelled the revision")
        UNDONE = "undone", _("Undid a change")
        REJECTED = "rejected", pgettext_lazy("review", "Rejected")
        RESTORED = "restored", _("Took the rejection back")
        ACCEPTED = "accepted", _("Confirmed this text")
        CONFIRMED = "confirmed", _("Confirmed the review")
        ENDED = "ended", _("Ended the run")
        CLOSED = "closed", _("The run was stopped or failed")

    review = models.ForeignKey(Review, models.CASCADE, related_name="entries")
    at = models.DateTimeField(auto_now_add=True)
    # An email address instead of a foreign key, so entries outlive the user. Empty for the workflow itself.
    by = models.CharField(max_length=254, blank=True)
    action = models.CharField(max_length=20, choices=Action)
    number = models.PositiveIntegerField(null=True)
    # The answer's text after the action. Its hash remains when the text is deleted.
    text = models.ForeignKey(Text, models.SET_NULL, null=True, related_name="+")
    sha256 = models.CharField(max_length=64, blank=True)
    model = models.TextField(blank=True)

    class Meta:
        db_table = "review_entry"
        ordering = ["pk"]


class Note(TenantModel):
    """An entry's instruction or reason. Like the texts, it is deleted with the run."""

    entry = models.OneToOneField(RecordEntry, models.CASCADE, related_name="note")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    text = models.TextField()
