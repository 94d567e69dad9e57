"""Chooses the model for a task, and binds it to the job that calls it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from django.utils.translation import gettext as _

from jobs.slots import release_connection
from jobs.work import RetryLater, Work
from providers.budget import stop_if_spent
from providers.client import Client, RetryPolicy
from providers.connection import Connection, environment_connection, environment_model
from providers.models import Endpoint, TaskModel
from providers.types import ContextLearned, Model, ModelError, Refused, Task, Unavailable
from providers.usage import record_call
from tenants.errors import Refusal
from tenants.isolation import in_tenant


@dataclass(frozen=True)
class ModelChoice:
    # "tenant" and "platform" mean a model for this very task; "main" is the fallback of either.
    source: Literal["profile", "tenant", "platform", "main", "environment"]
    # None for the environment's model, and for a chosen endpoint that is gone.
    endpoint: Endpoint | None = None

    def connection(self) -> Connection:
        if self.endpoint:
            return self.endpoint.connection()
        if self.source == "environment" and (connection := environment_connection()):
            return connection
        raise Refused("endpoint_gone")


def choose(task: Task, endpoint_id: int | None = None) -> ModelChoice | None:
    """In the current tenant: the profile's endpoint, else a model for the task, else the main model."""
    if endpoint_id is not None:
        return ModelChoice(
            "profile", Endpoint.objects.filter(pk=endpoint_id, kind=Endpoint.Kind.CHAT).first()
        )
    rows = TaskModel.objects.filter(task__in=[task, Task.MAIN]).select_related("endpoint")
    best = min(rows, key=lambda row: (row.task != task, row.tenant_id is None), default=None)
    if best is None:
        return ModelChoice("environment") if environment_model() else None
    if best.task != task:
        return ModelChoice("main", best.endpoint)
    return ModelChoice("platform" if best.tenant_id is None else "tenant", best.endpoint)


def choose_platforms(endpoint_id: int | None = None) -> ModelChoice | None:
    """As `choose` for the main model, but the platform's comes before the tenant's own."""
    rows = TaskModel.objects.filter(task=Task.MAIN, tenant=None).select_related("endpoint")
    row = rows.first() if endpoint_id is None else None
    return ModelChoice("platform", row.endpoint) if row else choose(Task.MAIN, endpoint_id)


def has_model(task: Task = Task.MAIN, endpoint_id: int | None = None) -> bool:
    """Whether a model is set in the current tenant. It does not ask the model's server."""
    return choose(task, endpoint_id) is not None


def no_model() -> Refusal:
    return Refusal(_("No model is set. An admin can set one up."))


def model_for(
    task: Task,
    *,
    work: Work,
    endpoint_id: int | None = None,
    reasoning_effort: str = "",
    timeout: float | None = None,
    choice: ModelChoice | None = None,
) -> Model | None:
    """The task's model, or None if none is set. Its calls use the run's concurrency slots and count towards
    its usage. Pass `choice` if `choose` has been called already."""
    with in_tenant(work.run.tenant_id):
        choice = choice or choose(task, endpoint_id)
    if choice is None:
        return None
    connection = choice.connection()
    return Client(
        connection,
        slot=lambda: _permitted_call(work, choice.endpoint, connection),
        record=lambda call: record_call(call=call, run=work.run, task=task, endpoint=choice.endpoint),
        retry_policy=RetryPolicy(timeout=timeout),
        reasoning_effort=reasoning_effort,
    )


@contextmanager
def _permitted_call(work: Work, endpoint: Endpoint | None, connection: Connection) -> Iterator[None]:
    """Checks after the wait for a slot, during which the budget or the allowed addresses may have changed."""
    with work.slot():
        with in_tenant(work.run.tenant_id):
            stop_if_spent(work.run)
            if endpoint and endpoint.public_only() and not connection.public_only:
                raise Refused("address_not_allowed")
        release_connection()
        yield


def retry_later(error: Unavailable) -> RetryLater:
    """Requeues the job. A long delay is shown to the user, since the answer would otherwise seem to hang."""
    return RetryLater(str(error), error.retry_after, event="waiting_for_model" if error.long_wait else "")


@contextmanager
def model_errors_as_job_errors() -> Iterator[None]:
    """Wraps a job's model calls: a temporary error requeues the job, and any other fails it."""
    try:
        yield
    except Unavailable as error:
        raise retry_later(error) from error
    except ContextLearned as error:
        raise RetryLater(str(error), 0) from error
    except ModelError as error:
        raise Refusal(str(error)) from error
