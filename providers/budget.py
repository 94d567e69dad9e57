"""A tenant's tokens for the month, and what happens when they are spent."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, Sum
from django.utils import timezone
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from jobs.leases import LeaseLost
from jobs.models import Run
from jobs.runs import fail_runs
from providers.models import ModelCall
from tenants.models import Tenant


@dataclass(frozen=True)
class TokenBudget:
    """The lower of the sysadmin's ceiling and the tenant's own budget."""

    tokens: int
    used: int
    is_ceiling: bool

    @property
    def spent(self) -> bool:
        return self.used >= self.tokens

    def notice(self) -> str:
        if self.is_ceiling:
            message = _(
                "This month's %(limit)s tokens are spent. What was found until then is kept. A sysadmin can "
                "raise the ceiling."
            )
        else:
            message = _(
                "This month's %(limit)s tokens are spent. What was found until then is kept. A tenant admin "
                "can raise the budget."
            )
        return message % {"limit": number_format(self.tokens, force_grouping=True)}


def start_of_month() -> datetime:
    return timezone.localtime().replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def tokens_this_month(tenant_id: int) -> int:
    calls = ModelCall.objects.filter(tenant_id=tenant_id, at__gte=start_of_month())
    return calls.aggregate(tokens=Sum(F("input_tokens") + F("output_tokens")))["tokens"] or 0


def budget_of(tenant_id: int) -> TokenBudget | None:
    ceiling, own = Tenant.objects.values_list("max_monthly_tokens", "token_budget").get(pk=tenant_id)
    tokens = min((limit for limit in (ceiling, own) if limit is not None), default=None)
    return None if tokens is None else TokenBudget(tokens, tokens_this_month(tenant_id), tokens == ceiling)


def stop_if_spent(run: Run) -> None:
    """Call before each model call. It stops the whole run, so that documents do not fail one by one."""
    budget = budget_of(run.tenant_id)
    if budget and budget.spent:
        while run.parent:
            run = run.parent
        fail_runs(Run.objects.filter(pk=run.pk), budget.notice)
        raise LeaseLost
