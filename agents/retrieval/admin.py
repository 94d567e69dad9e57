"""The tenant admin's page Search strategy."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.models import Profile
from agents.retrieval.strategy import has_own_search_model, is_agentic, set_search_strategy
from providers.choice import has_model
from providers.types import Task
from tenants.adminsite.forms import form_page, posted
from tenants.adminsite.sites import SidebarLink, tenant_site

SEARCH_STRATEGY = SidebarLink(
    "agents",
    gettext_lazy("Search strategy"),
    "manage_search",
    gettext_lazy("Whether a model steers the search and checks what it finds."),
    30,
)


class StrategyForm(forms.Form):
    agentic = forms.BooleanField(
        label=gettext_lazy("Agentic search"),
        required=False,
        help_text=gettext_lazy("For all retrieval agents. A profile can override this either way."),
    )


@tenant_site.page("search-strategy/", "search_strategy", SEARCH_STRATEGY)
def search_strategy_page(request: Any) -> HttpResponse:
    def save(data: dict[str, Any]) -> str:
        set_search_strategy(actor=request.member, agentic=data["agentic"])
        return tenant_site.url("search_strategy")

    profiles = Profile.objects.order_by("name")
    return form_page(
        tenant_site,
        request,
        StrategyForm(posted(request), initial={"agentic": is_agentic()}),
        title=SEARCH_STRATEGY.title,
        intro=_(
            "Classic retrieval searches once and passes the best chunks on. In agentic search, a model "
            "searches for up to six rounds, and then checks whether each passage applies to the case that "
            "was asked. The answer starts later and rests on fewer passages."
        ),
        save=save,
        done=_("Saved."),
        template="retrieval/strategy.html",
        has_model=has_model(Task.SEARCH),
        own_model=has_own_search_model(),
        overriding=[profile for profile in profiles if profile.settings.get("agentic_search") is not None],
    )
