"""Whether a tenant's retrieval agents search agentically, and on which model."""

from django.db import transaction

from agents.retrieval.models import SearchStrategy
from providers.choice import choose
from providers.types import Task
from tenants.audit import audit
from tenants.models import Member
from tenants.roles import require_admin


def is_agentic(override: bool | None = None) -> bool:
    """In the current tenant. A profile's choice comes first."""
    return SearchStrategy.objects.filter(agentic=True).exists() if override is None else override


@transaction.atomic
def set_search_strategy(*, actor: Member | None, agentic: bool) -> None:
    require_admin(actor)
    if agentic != is_agentic():
        SearchStrategy.objects.update_or_create(defaults={"agentic": agentic})
        audit(actor, "search.agentic_on" if agentic else "search.agentic_off")


def search_endpoint(answer_model: int | None) -> int | None:
    """None leaves the choice to the task models. Without a search model, the profile's does all the work."""
    choice = choose(Task.SEARCH)
    return None if choice and choice.source in ("tenant", "platform") else answer_model


def has_own_search_model() -> bool:
    choice = choose(Task.SEARCH)
    return choice is not None and choice.source == "tenant"
