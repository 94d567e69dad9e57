"""A tenant admin's page for the tenant's OpenID Connect provider."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.key_leases import start_address
from accounts.models import SignInProvider
from accounts.provider import FIELDS, redirect_address, remove_provider, save_provider
from tenants.adminsite.forms import form_page, posted
from tenants.adminsite.sites import SidebarLink, tenant_site

ENTRY = SidebarLink(
    "people",
    gettext_lazy("Single sign-on"),
    "key",
    gettext_lazy("Your organisation's OpenID Connect provider, with its groups."),
    40,
)


class ProviderForm(forms.ModelForm[SignInProvider]):
    secret = forms.CharField(
        label=gettext_lazy("Client secret"),
        help_text=gettext_lazy("Stored encrypted and never shown again. Leave it empty to keep it."),
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
    )
    field_order = ["name", "issuer", "client_id", "secret", "secret_in_header"]

    class Meta:
        model = SignInProvider
        fields = FIELDS
        help_texts = {
            "issuer": gettext_lazy(
                "Such as https://login.example.com/realms/staff. A sysadmin must allow it."
            ),
            "secret_in_header": gettext_lazy(
                "Try this if the provider refuses the client despite the right secret."
            ),
            "groups_claim": gettext_lazy("On each group's page you say which value belongs to it."),
            "admits_everyone": gettext_lazy("Otherwise only members and invited people get in."),
            "trusts_addresses": gettext_lazy("Only if nobody can choose their own address at the provider."),
            "checks_second_factor": gettext_lazy(
                "If the tenant demands one and this is off, the provider must report it at each sign-in."
            ),
        }


@tenant_site.page("sso/", "provider", ENTRY)
def provider_page(request: Any) -> HttpResponse:
    provider, tenant = SignInProvider.objects.first(), request.member.tenant

    def save(data: dict[str, Any]) -> str:
        save_provider(actor=request.member, **data)
        return str(request.path)

    return form_page(
        tenant_site,
        request,
        ProviderForm(posted(request), instance=provider),
        title=ENTRY.title,
        save=save,
        done=_("Saved."),
        template="accounts/admin/provider.html",
        intro=_("A sign-in through this provider is valid only for this tenant."),
        redirect_address=redirect_address(tenant),
        start_address=start_address(tenant),
        delete_url=tenant_site.url("remove_provider") if provider else "",
    )


@tenant_site.page("sso/remove/", "remove_provider")
def removal_page(request: Any) -> HttpResponse:
    back = tenant_site.url("provider")

    def save(data: dict[str, Any]) -> str:
        remove_provider(actor=request.member)
        return back

    return form_page(
        tenant_site,
        request,
        forms.Form(posted(request)),
        title=ENTRY.title,
        save=save,
        intro=_("Members without a password can no longer sign in afterwards."),
        button=_("Delete"),
        danger=True,
        back=back,
    )
