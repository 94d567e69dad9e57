"""The tenant admin's page Expiry."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from administration.expiry.setting import MOST_DAYS, expiry_days, set_expiry
from tenants.adminsite.forms import form_page, posted
from tenants.adminsite.sites import SidebarLink, tenant_site

EXPIRY = SidebarLink(
    "agents",
    gettext_lazy("Expiry"),
    "auto_delete",
    gettext_lazy("After how many days old threads and runs are deleted."),
    90,
)


class ExpiryForm(forms.Form):
    days = forms.IntegerField(
        label=gettext_lazy("Delete after this many days"),
        required=False,
        min_value=1,
        max_value=MOST_DAYS,
        help_text=gettext_lazy("Leave it empty to keep everything."),
    )


@tenant_site.page("expiry/", "expiry", EXPIRY)
def expiry_page(request: Any) -> HttpResponse:
    def save(data: dict[str, Any]) -> str:
        set_expiry(actor=request.member, days=data["days"])
        return tenant_site.url("expiry")

    return form_page(
        tenant_site,
        request,
        ExpiryForm(posted(request), initial={"days": expiry_days()}),
        title=EXPIRY.title,
        intro=_(
            "Threads that are inactive this long are deleted for all members. Deleting begins an hour after "
            "you save, and cannot be undone."
        ),
        save=save,
        done=_("Saved."),
        template="expiry/page.html",
    )
