"""A sysadmin's pages for the server folders that tenants may follow."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from knowledge.sources.models import Root
from knowledge.sources.roots import allow_root, withdraw_root
from tenants.adminsite.forms import posted
from tenants.adminsite.model_pages import PlatformAdmin, WithFormPage
from tenants.adminsite.sites import SidebarLink, platform_site
from tenants.models import Tenant


class RootForm(forms.Form):
    tenant = forms.ModelChoiceField(Tenant.objects.order_by("name"), label=_("Tenant"))
    path = forms.CharField(
        label=_("Folder"),
        help_text=_("Its full path on the server. Whoever may follow it can read all that is below it."),
    )
    admins_only = forms.BooleanField(
        label=_("Only for tenant admins"),
        required=False,
        initial=True,
        help_text=_("Otherwise every member of the tenant may follow it."),
    )


@admin.register(Root, site=platform_site)
class RootAdmin(WithFormPage, PlatformAdmin):
    entry = SidebarLink(
        "platform", _("Server folders"), "folder", _("What tenants' collections may follow."), 40
    )
    delete_notice = _("Collections that follow a folder in it stop syncing, and keep their documents.")
    list_display = ["path", "tenant", "admins_only"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Root]:
        return Root.objects.select_related("tenant").order_by("path")

    def edit(self, request: Any, row: Any) -> HttpResponse:
        form = RootForm(posted(request), initial=forms.model_to_dict(row) if row else None)

        def save(data: dict[str, Any]) -> str:
            if row and (row.tenant, row.path) != (data["tenant"], data["path"]):
                self.delete_model(request, row)
            allow_root(actor=request.user, **data)
            return self.url("changelist")

        return self.form_page(request, form, row, save=save)

    def delete_model(self, request: Any, obj: Any) -> None:
        withdraw_root(actor=request.user, root=obj)
