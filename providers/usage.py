"""Records each model call, and sums the calls of a run."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, Min, QuerySet, Sum

from jobs.models import Run
from providers.client import Call
from providers.models import Endpoint, ModelCall
from providers.types import Task, Usage
from tenants import counters
from tenants.isolation import in_tenant


@dataclass(frozen=True)
class StepUsage:
    step: str
    model: str
    usage: Usage
    cost: Decimal
    currency: str
    # Added up, so parallel calls come to more than the time that passed.
    seconds: float


def record_call(*, call: Call, run: Run, task: Task, endpoint: Endpoint | None) -> None:
    """Written at once and not with the job's result: an attempt that fails later has still spent this."""
    _record(call, run.tenant_id, run, task, endpoint)


def record_embedding(*, call: Call, tenant_id: int, run: Run | None, endpoint: Endpoint) -> None:
    _record(call, tenant_id, run, Endpoint.Kind.EMBEDDING, endpoint)


def _record(call: Call, tenant_id: int, run: Run | None, task: str, endpoint: Endpoint | None) -> None:
    counters.observe("model_call_seconds", call.seconds, task=str(task))
    counters.count("model_tokens", call.usage.input_tokens, task=str(task), direction="input")
    counters.count("model_tokens", call.usage.output_tokens, task=str(task), direction="output")
    priced = endpoint if endpoint and (endpoint.input_price or endpoint.output_price) else None
    ModelCall.objects.create(
        tenant_id=tenant_id,
        user_id=run.member.user_id if run and run.member else None,
        run_id=run.pk if run else None,
        profile_id=_profile_id(run) if run else None,
        endpoint_id=endpoint.pk if endpoint else None,
        model=call.model[:200],
        task=task,
        step=call.step,
        input_tokens=call.usage.input_tokens,
        output_tokens=call.usage.output_tokens,
        estimated=call.estimated,
        cost=priced.cost(call.usage) if priced else 0,
        currency=priced.currency if priced else "",
        seconds=call.seconds,
    )


def _profile_id(run: Run) -> int | None:
    """Parses the profile id from the run's slot key, since this layer cannot import profiles."""
    kind, _, number = run.slot_key.partition(":")
    return int(number) if kind == "profile" and number.isdecimal() else None


def usage_of(run: Run) -> Usage:
    """What the run and all runs below it have used."""
    return sum((step.usage for step in steps_of(run)), Usage())


def steps_of(run: Run) -> list[StepUsage]:
    """The same by step and model, in the order in which the steps first ended."""
    groups = _calls_of(run).values_list("step", "model", "currency")
    sums = groups.annotate(
        Count("id"), Sum("input_tokens"), Sum("output_tokens"), Sum("cost"), Sum("seconds"), first=Min("id")
    ).order_by("first")
    return [
        StepUsage(step, model, Usage(calls, input_tokens, output_tokens), cost, currency, seconds)
        for step, model, currency, calls, input_tokens, output_tokens, cost, seconds, _ in sums
    ]


def _calls_of(run: Run) -> QuerySet[ModelCall]:
    family, generation = [], [run.pk]
    with in_tenant(run.tenant_id):
        while generation:
            family += generation
            generation = list(Run.objects.filter(parent__in=generation).values_list("pk", flat=True))
    return ModelCall.objects.filter(tenant_id=run.tenant_id, run_id__in=family)
