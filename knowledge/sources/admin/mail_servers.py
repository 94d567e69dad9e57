"""A sysadmin's pages for the mail servers whose folders tenants may follow."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from knowledge.sources.mail.servers import allow_mail_server, withdraw_mail_server
from knowledge.sources.models import MailServer
from tenants.adminsite.forms import posted
from tenants.adminsite.model_pages import PlatformAdmin, WithFormPage
from tenants.adminsite.sites import SidebarLink, platform_site
from tenants.models import Tenant


class MailServerForm(forms.Form):
    tenant = forms.ModelChoiceField(Tenant.objects.order_by("name"), label=_("Tenant"))
    address = forms.CharField(
        label=_("IMAP server"),
        help_text=_("Such as mail.example.com, or with its port: mail.example.com:993."),
    )
    starttls = forms.BooleanField(
        label=_("Uses STARTTLS"),
        required=False,
        help_text=_("Usual on port 143. Either way, nothing is read or sent without TLS."),
    )
    authority = forms.CharField(
        label=_("Certificate to trust (PEM)"),
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("Only if the server's certificate is self-signed or comes from your own authority."),
    )


@admin.register(MailServer, site=platform_site)
class MailServerAdmin(WithFormPage, PlatformAdmin):
    entry = SidebarLink("platform", _("Mail servers"), "mail", _("Where collections may fetch mails."), 41)
    delete_notice = _("Collections that follow a folder on it stop syncing, and keep their documents.")
    list_display = ["address", "tenant", "starttls"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[MailServer]:
        return MailServer.objects.select_related("tenant").order_by("address")

    def edit(self, request: Any, row: Any) -> HttpResponse:
        form = MailServerForm(posted(request), initial=forms.model_to_dict(row) if row else None)

        def save(data: dict[str, Any]) -> str:
            allowed = allow_mail_server(actor=request.user, **data)
            if row and row != allowed:
                self.delete_model(request, row)
            return self.url("changelist")

        return self.form_page(request, form, row, save=save)

    def delete_model(self, request: Any, obj: Any) -> None:
        withdraw_mail_server(actor=request.user, server=obj)
