"""Sums of model calls for the admin's reports."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.models import Profile
from providers.models import ModelCall
from tenants.errors import Refusal
from tenants.isolation import current_tenant_id
from tenants.models import Member, User
from tenants.roles import require_admin_or_sysadmin

LONGEST_PERIOD_DAYS = 366
_COLUMNS = {
    "day": "day",
    "model": "model",
    "profile": "profile_id",
    "user": "user__email",
    "tenant": "tenant__slug",
}


@dataclass
class Total:
    name: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # By currency, since no rate is known to add them up with.
    cost: dict[str, Decimal] = field(default_factory=dict)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def add(self, calls: int, input_tokens: int, output_tokens: int, cost: dict[str, Decimal]) -> None:
        self.calls += calls
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
        for currency, amount in cost.items():
            self.cost[currency] = self.cost.get(currency, 0) + amount


def groupings() -> tuple[str, ...]:
    """A sysadmin sees neither a tenant's profiles nor who used them."""
    return ("profile", "user", "model", "day") if current_tenant_id() else ("tenant", "model", "day")


def period(first: date | None, last: date | None) -> tuple[date, date]:
    """By default, the month so far."""
    last = last or timezone.localdate()
    first = first or last.replace(day=1)
    if not 0 <= (last - first).days < LONGEST_PERIOD_DAYS or not 2000 <= first.year < 9000:
        raise Refusal(_("Choose a period of 1 to %(limit)s days.") % {"limit": LONGEST_PERIOD_DAYS})
    return first, last


def _calls(actor: Member | User, first: date, last: date) -> QuerySet[ModelCall]:
    require_admin_or_sysadmin(actor)
    start, end = (timezone.make_aware(datetime.combine(day, time())) for day in (first, last + timedelta(1)))
    calls = ModelCall.objects.filter(at__gte=start, at__lt=end)
    return calls.filter(tenant=actor.tenant_id) if isinstance(actor, Member) else calls


def totals(actor: Member | User, by: str, first: date, last: date) -> list[Total]:
    """The days in their order; anything else with the most tokens first."""
    if by not in groupings():
        raise Refusal(_("Usage can be grouped by: %(names)s.") % {"names": ", ".join(groupings())})
    groups = _calls(actor, first, last).annotate(day=TruncDate("at")).values_list(_COLUMNS[by], "currency")
    sums: dict[Any, Total] = defaultdict(lambda: Total(""))
    for key, currency, *counts, cost in groups.annotate(
        Count("id"), Sum("input_tokens"), Sum("output_tokens"), Sum("cost")
    ):
        sums[key].add(*counts, cost={currency: cost} if currency else {})  # type: ignore[misc]
    profiles = dict(Profile.objects.values_list("pk", "name")) if by == "profile" else {}
    for key, total in sums.items():
        if key is None:
            total.name = _("No profile") if by == "profile" else _("System, or a deleted account")
        else:
            total.name = profiles.get(key, _("Deleted profile")) if by == "profile" else str(key)
    return sorted(sums.values(), key=lambda total: (0 if by == "day" else -total.tokens, total.name))


def grand_total(parts: list[Total]) -> Total:
    whole = Total("")
    for part in parts:
        whole.add(part.calls, part.input_tokens, part.output_tokens, part.cost)
    return whole
