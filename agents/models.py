"""Profiles, threads with their messages, and the state of tool loops."""

import uuid
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from jobs.models import Run
from knowledge.models import Collection, Document, KnowledgeBase
from tenants.models import Group, Member, TenantModel


class EnabledBlueprint(TenantModel):
    name = models.CharField(max_length=60)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="enabled_once")]


class Profile(TenantModel):
    """A blueprint with settings and knowledge. It grants no right to any document."""

    slug = models.SlugField(db_index=False)
    name = models.CharField(max_length=200)
    blueprint = models.CharField(max_length=60)
    settings = models.JSONField(default=dict)
    # Instead of the chosen ones: every listed collection that the asking member may read.
    all_collections = models.BooleanField(default=False)
    collections = models.ManyToManyField(Collection, through="ProfileCollection", related_name="profiles")
    bases = models.ManyToManyField(KnowledgeBase, through="ProfileBase", related_name="profiles")
    # A flag of its own, so that deleting a profile's last group does not open it to everyone.
    open_to_all = models.BooleanField(default=True)
    groups = models.ManyToManyField(Group, through="ProfileGroup", related_name="profiles")
    # A folder move at a source made its path filter miss documents, and no admin has saved it since.
    filter_outdated = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "slug"], name="one_profile_per_slug")]
        verbose_name = _("Profile")
        verbose_name_plural = _("Profiles")

    def __str__(self) -> str:
        return self.name


class ProfileCollection(TenantModel):
    profile = models.ForeignKey(Profile, models.CASCADE)
    collection = models.ForeignKey(Collection, models.CASCADE)


class ProfileBase(TenantModel):
    profile = models.ForeignKey(Profile, models.CASCADE)
    base = models.ForeignKey(KnowledgeBase, models.CASCADE)


class ProfileGroup(TenantModel):
    profile = models.ForeignKey(Profile, models.CASCADE)
    group = models.ForeignKey(Group, models.CASCADE)


class Thread(TenantModel):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    member = models.ForeignKey(Member, models.CASCADE, related_name="threads")
    # None once the profile is deleted: the thread can still be read, but takes no new message.
    profile = models.ForeignKey(Profile, models.SET_NULL, null=True, related_name="threads")
    title = models.CharField(max_length=200, blank=True)
    attachments = models.OneToOneField(Collection, models.SET_NULL, null=True, related_name="thread")
    changed_at = models.DateTimeField(auto_now=True)


class Message(TenantModel):
    """A member's request and the answer to it. Rows and sources are kept by the run's blueprint."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="messages")
    run = models.OneToOneField(Run, models.CASCADE, related_name="message")
    request = models.TextField()
    # The ids of the documents that were attached to the request.
    attached = models.JSONField(default=list)
    # The answer's prose, as plain text or Markdown.
    answer = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]


class Loop(TenantModel):
    """One conversation between a model and its tools. See `agents.loop`."""

    class Outcome(models.TextChoices):
        ANSWERED = "answered"
        FINISHED = "finished"
        MAX_DECISIONS = "max_decisions"
        MAX_TOOL_CALLS = "max_tool_calls"
        NEEDS_CONSENT = "needs_consent"
        FAILED = "failed"

    run = models.ForeignKey(Run, models.CASCADE, related_name="loops")
    kind = models.CharField(max_length=60)
    # Holds document text, so it is emptied when the run ends.
    messages = models.JSONField(default=list)
    # What the tools keep from call to call.
    state = models.JSONField(default=dict)
    endpoint_id = models.BigIntegerField(null=True)
    # The fields of `agents.loop_kinds.LoopOptions` that are set.
    options = models.JSONField(default=dict)
    # The calls of the last round that wait for consent or for a child run. See `agents.tool_calls`.
    pending = models.JSONField(default=list)
    # Something was left out or shortened to fit the model's context.
    fitted = models.BooleanField(default=False)
    max_decisions = models.PositiveIntegerField()
    max_tool_calls = models.PositiveIntegerField()
    decisions = models.PositiveIntegerField(default=0)
    tool_calls = models.PositiveIntegerField(default=0)
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    # The model's final text, or the reason for a failure.
    text = models.TextField(blank=True)


def with_the_prose(collector: Any, field: Any, citations: Any, using: str) -> None:
    messages = Message.objects.filter(pk__in=list(citations.values_list("message", flat=True)))
    collector.add_field_update(Message._meta.get_field("answer"), "", messages)
    loops = Loop.objects.filter(run__in=messages.values("run"))
    collector.add_field_update(Loop._meta.get_field("text"), "", loops)
    models.SET_NULL(collector, field, citations, using)


class Citation(TenantModel):
    """The answer's prose cites or quotes this document. Show the prose through `agents.answer_basis`."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="citations")
    # None once it is deleted, and the prose with it.
    document = models.ForeignKey(Document, with_the_prose, null=True, related_name="+")
