"""Usage, the budget and the audit log: a tenant's for its admins, and the platform's for sysadmins."""

from functools import partial
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from administration.admin.chart import chart_of
from administration.audit_log import audit_entries, entry_message
from administration.usage import grand_total, groupings, period, totals
from knowledge.storage import MB, stored_bytes
from providers.budget import budget_of
from tenants.adminsite.forms import form_page, posted
from tenants.adminsite.lists import page_of
from tenants.adminsite.sites import SidebarLink, Site, platform_site, tenant_site
from tenants.audit_messages import AREAS
from tenants.ceilings import set_token_budget
from tenants.errors import Refusal

USAGE = SidebarLink(
    "reports", gettext_lazy("Usage"), "bar_chart", gettext_lazy("Tokens and their cost, day by day."), 10
)
AUDIT_LOG = SidebarLink(
    "reports",
    gettext_lazy("Audit log"),
    "history",
    gettext_lazy("Who did what, and when. Nobody can edit it."),
    90,
)
HEADINGS = {
    "tenant": gettext_lazy("Tenant"),
    "profile": gettext_lazy("Profile"),
    "user": gettext_lazy("User"),
    "model": gettext_lazy("Model"),
    "day": gettext_lazy("Day"),
}


class Filters(forms.Form):
    first = forms.DateField(required=False)
    last = forms.DateField(required=False)
    area = forms.ChoiceField(choices=AREAS.items(), required=False)
    search = forms.CharField(required=False, max_length=200)


class BudgetForm(forms.Form):
    tokens = forms.IntegerField(
        label=gettext_lazy("Tokens per month"),
        min_value=0,
        required=False,
        help_text=gettext_lazy("Empty: no budget."),
    )


def _filters(request: Any) -> dict[str, Any]:
    form = Filters(request.GET)
    if not form.is_valid():
        raise Refusal(_("The filter in this address is not valid. Open the page again from the menu."))
    return form.cleaned_data


def usage_page(site: Site, request: Any) -> HttpResponse:
    chosen, context = _filters(request), dict[str, Any]()
    try:
        first, last = period(chosen["first"], chosen["last"])
    except Refusal as refusal:
        context["problem"] = str(refusal)
        first, last = period(None, None)
    tables = {by: totals(site.actor(request), by, first, last) for by in groupings()}
    if not site.for_platform:
        tenant = request.member.tenant
        most = None if tenant.max_storage_mb is None else tenant.max_storage_mb * MB
        context |= {"of_tenant": True, "budget": budget_of(tenant.pk), "stored": stored_bytes(), "room": most}
    return site.render(
        request,
        "admin/usage.html",
        USAGE.title,
        first=first,
        last=last,
        whole=grand_total(tables["day"]),
        chart=chart_of({total.name: total for total in tables["day"]}, first, last),
        tables=[(HEADINGS[by], rows) for by, rows in tables.items()],
        **context,
    )


@tenant_site.page("usage/budget/", "budget")
def budget_page(request: Any) -> HttpResponse:
    back = tenant_site.url("usage")

    def save(data: dict[str, Any]) -> str:
        set_token_budget(actor=request.member, tokens=data["tokens"])
        return back

    return form_page(
        tenant_site,
        request,
        BudgetForm(posted(request), initial={"tokens": request.member.tenant.token_budget}),
        title=_("Budget"),
        intro=_(
            "Once a calendar month's tokens are spent, answers that need a model stop and keep what "
            "they found."
        ),
        save=save,
        done=_("Saved."),
        back=back,
        parent=(USAGE.title, back),
    )


def audit_page(site: Site, request: Any) -> HttpResponse:
    chosen = _filters(request)
    page = page_of(request, audit_entries(site.actor(request), **chosen))
    entries = [(entry, entry_message(entry)) for entry in page]
    return site.render(
        request, "admin/audit.html", AUDIT_LOG.title, page=page, entries=entries, areas=AREAS, chosen=chosen
    )


for _site in (tenant_site, platform_site):
    _site.page("usage/", "usage", USAGE)(partial(usage_page, _site))
    _site.page("audit/", "audit", AUDIT_LOG)(partial(audit_page, _site))
