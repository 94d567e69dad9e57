"""A tenant admin's page for demanding a second factor."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.second_factor import demand_second_factor, members_without
from tenants.adminsite.forms import form_page, posted
from tenants.adminsite.sites import SidebarLink, tenant_site

ENTRY = SidebarLink(
    "people", gettext_lazy("Second factor"), "verified_user", gettext_lazy("Demand one of every member."), 45
)
NAMED = 50


class DemandForm(forms.Form):
    demanded = forms.BooleanField(
        label=gettext_lazy("Demand a second factor"),
        required=False,
        help_text=gettext_lazy(
            "It applies at once. Members without one must set it up before they go on, and their API keys "
            "and connected apps are paused until then."
        ),
    )


@tenant_site.page("second-factor/", "second_factor", ENTRY)
def second_factor_page(request: Any) -> HttpResponse:
    tenant = request.member.tenant
    lacking = list(members_without(tenant).order_by("user__email").values_list("user__email", flat=True))
    names = ", ".join(lacking[:NAMED]) + (", …" if len(lacking) > NAMED else "")
    counted = _("Without a second factor (%(count)s): %(names)s") % {"count": len(lacking), "names": names}

    def save(data: dict[str, Any]) -> str:
        demand_second_factor(actor=request.member, **data)
        return str(request.path)

    return form_page(
        tenant_site,
        request,
        DemandForm(posted(request), initial={"demanded": tenant.demands_second_factor}),
        title=ENTRY.title,
        save=save,
        done=_("Saved."),
        intro=counted if lacking else _("Every member has a second factor."),
    )
