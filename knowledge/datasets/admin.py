"""The sysadmin's page with the switch for dataset queries."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge.datasets.switch import queries_enabled, switch_queries
from tenants.adminsite.forms import form_page, posted
from tenants.adminsite.sites import SidebarLink, platform_site

TITLE = gettext_lazy("Dataset queries")
ENTRY = SidebarLink(
    "platform", TITLE, "database", gettext_lazy("Whether agents and clients may run SQL."), 60
)


class SwitchForm(forms.Form):
    enabled = forms.BooleanField(
        label=gettext_lazy("Allow dataset queries"),
        help_text=gettext_lazy("While this is off, no tenant has any SQL tool. Files are still loaded."),
        required=False,
    )


@platform_site.page("dataset-queries/", "dataset_queries", ENTRY)
def dataset_queries(request: Any) -> HttpResponse:
    def save(data: dict[str, Any]) -> str:
        switch_queries(actor=request.user, **data)
        return platform_site.url("dataset_queries")

    form = SwitchForm(posted(request), initial={"enabled": queries_enabled()})
    return form_page(platform_site, request, form, title=TITLE, save=save, done=_("Saved."))
