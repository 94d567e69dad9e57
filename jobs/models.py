"""Runs, the jobs that do their work, and their numbered events."""

import uuid
from typing import Any

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from pydantic import BaseModel

from tenants.models import Member, Tenant, TenantModel


class Queue(models.TextChoices):
    CPU = "cpu"
    MODEL = "model"


class Run(TenantModel):
    class State(models.TextChoices):
        RUNNING = "running"
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed"
        STOPPED = "stopped"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=60)
    # Whose permissions the run has. None (no permissions) for the operator, the system or a removed member.
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    stage = models.CharField(max_length=40, blank=True)
    language = models.CharField(max_length=8, default="en")
    # Read and changed through its kind's `jobs.registry.RunData`.
    input = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    # Runs with the same key share `slot_limit` model calls at a time, across all workers.
    slot_key = models.CharField(max_length=60, blank=True)
    slot_limit = models.PositiveIntegerField(default=0)
    last_event = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    # The value of `input` that was parsed, and the model made from it.
    parsed_input: tuple[Any, BaseModel] | None = None

    @property
    def ended(self) -> bool:
        return self.state not in (self.State.RUNNING, self.State.WAITING)

    def write_input(self) -> None:
        """Copy the changes to the parsed data back into `input`, before saving."""
        if self.parsed_input and self.parsed_input[0] is self.input:
            self.input.update(self.parsed_input[1].model_dump(mode="json"))


class Job(models.Model):
    """Workers claim across tenants, so there is no row-level security, and `args` holds only ids."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    OPEN = (State.QUEUED, State.RUNNING)

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="jobs", db_index=False)
    kind = models.CharField(max_length=60)
    # A `Queue`, followed by a suffix if the job belongs to a private worker pool.
    queue = models.CharField(max_length=30)
    args = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    # Also the lease's fencing token: a worker holds the job only while the count is unchanged.
    attempts = models.PositiveIntegerField(default=0)
    not_before = models.DateTimeField(db_default=Now())
    started_at = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    slot_key = models.CharField(max_length=60, blank=True)
    slot_limit = models.PositiveIntegerField(default=0)
    holds_slot = models.BooleanField(default=False)
    # When it asked for a slot, in nanoseconds. None if it neither holds nor wants one.
    slot_ticket = models.BigIntegerField(null=True)
    # The name of the exception that ended the last attempt.
    fault = models.CharField(max_length=100, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["queue", "run", "id"], condition=Q(state="queued"), name="job_queued"),
            models.Index(
                fields=["state", "run", "queue", "id"],
                condition=Q(state__in=["queued", "running"]),
                name="job_open",
            ),
            models.Index(fields=["slot_key"], condition=Q(state="running"), name="job_running"),
            models.Index(fields=["run", "started_at"], name="job_run_served"),
            models.Index(fields=["tenant", "started_at"], name="job_tenant_served"),
        ]


class Event(TenantModel):
    """`data` holds ids and counts. Names and rows are looked up through the viewer's scope."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=60)
    data = models.JSONField(default=dict)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_event_per_number")]
