"""A sysadmin's pages for tenants. They are here because they need blueprints, usage and storage."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from administration.tenant_lifecycle import delete_tenant, resume_tenant, suspend_tenant
from administration.tenants import appoint_admin, awaits_first_sign_in, change_tenant, create_tenant
from agents.blueprints import blueprints, enabled_blueprints, set_blueprints
from knowledge.storage import MB, stored_bytes
from providers.budget import tokens_this_month
from tenants.adminsite.forms import posted
from tenants.adminsite.lists import badge, grouped
from tenants.adminsite.model_pages import PlatformAdmin, WithFormPage
from tenants.adminsite.sites import SidebarLink, platform_site
from tenants.ceilings import CEILINGS
from tenants.isolation import in_tenant
from tenants.models import Tenant

HELP: dict[str, Any] = {
    "slug": gettext_lazy("For the API and commands. It cannot be changed."),
    "max_concurrent_calls": gettext_lazy("For all of the tenant's answers together. Empty: no limit."),
    "max_loop_parallelism": gettext_lazy("How many items of a workflow's loop run at once."),
    "max_loop_items": gettext_lazy("How many items a workflow's loop may have."),
    "max_storage_mb": gettext_lazy("For the original files. Empty: no limit."),
    "max_monthly_tokens": gettext_lazy(
        "Input and output, with any model, per calendar month. Empty: no limit."
    ),
}


class AdminForm(forms.Form):
    email = forms.EmailField(label=gettext_lazy("Email address"), max_length=254)


class DeletionForm(forms.Form):
    confirmation = forms.CharField(label=gettext_lazy("Technical name"))


class TenantForm(forms.Form):
    def __init__(self, data: Any, tenant: Tenant | None) -> None:
        names = ["name", "slug", *CEILINGS]
        super().__init__(data, initial=forms.model_to_dict(tenant or Tenant(), names))
        self.fields.update(forms.fields_for_model(Tenant, names, help_texts=HELP))
        self.fields["slug"].disabled = tenant is not None
        self.fields["blueprints"] = forms.MultipleChoiceField(
            label=_("Blueprints"),
            choices=[(name, blueprint.title) for name, blueprint in blueprints.items()],
            required=False,
            help_text=_("Withdrawing one stops its profiles and their running answers. Nothing is deleted."),
        )
        if tenant:
            with in_tenant(tenant.pk):
                self.initial["blueprints"] = [blueprint.name for blueprint in enabled_blueprints()]
        else:
            self.initial["blueprints"] = [name for name, found in blueprints.items() if found.for_new_tenants]
            self.fields["email"] = forms.EmailField(
                label=_("Email address of its first admin"), max_length=254
            )

    def fieldsets(self) -> list[Any]:
        first = [name for name in ("name", "slug", "email", "blueprints") if name in self.fields]
        return [(None, {"fields": first}), (_("Ceilings"), {"fields": CEILINGS})]


def _of(used: str, most: str | None) -> str:
    return used if most is None else _("%(used)s of %(most)s") % {"used": used, "most": most}


def _appoint(request: Any, tenant: Tenant, email: str) -> None:
    if link := appoint_admin(actor=request.user, tenant=tenant, email=email):
        message = _("Pass this link on to %(email)s. It works once and is shown only now: %(link)s")
        messages.info(request, message % {"email": email, "link": link})
    else:
        message = _(
            "%(email)s has an account, and so gets no link. If they cannot sign in, the operator can print "
            "one with “auslese sign-in-link”."
        )
        messages.info(request, message % {"email": email})


@admin.register(Tenant, site=platform_site)
class TenantsAdmin(WithFormPage, PlatformAdmin):
    entry = SidebarLink(
        "platform",
        gettext_lazy("Tenants"),
        "domain",
        gettext_lazy("Create, suspend and delete tenants, and set their blueprints and ceilings."),
        10,
    )
    list_display = ["name", "slug", "state", "member_count", "storage", "tokens"]
    # Storage is summed inside each tenant, so a row costs queries of its own.
    list_per_page = 25
    search_fields = ["name", "slug"]
    ordering = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tenant]:
        return super().get_queryset(request).annotate(member_total=Count("members"))

    def get_urls(self) -> list[Any]:
        further = [self.row_page("suspend", self.suspend), self.row_page("appoint", self.appoint)]
        return [*further, *super().get_urls()]

    @admin.display(description=gettext_lazy("State"))
    def state(self, tenant: Tenant) -> str:
        if tenant.deleting:
            return badge(_("being deleted"), "bad")
        return badge(_("suspended"), "warn") if tenant.suspended else badge(_("active"), "ok")

    @admin.display(description=gettext_lazy("Members"), ordering="member_total")
    def member_count(self, tenant: Any) -> int:
        return int(tenant.member_total)

    @admin.display(description=gettext_lazy("Storage"))
    def storage(self, tenant: Tenant) -> str:
        most = tenant.max_storage_mb
        with in_tenant(tenant.pk):
            return _of(filesizeformat(stored_bytes()), None if most is None else filesizeformat(most * MB))

    @admin.display(description=gettext_lazy("Tokens this month"))
    def tokens(self, tenant: Tenant) -> str:
        most = tenant.max_monthly_tokens
        return _of(grouped(tokens_this_month(tenant.pk)), None if most is None else grouped(most))

    def edit(self, request: Any, row: Any) -> HttpResponse:
        form = TenantForm(posted(request), row)

        def save(data: dict[str, Any]) -> str:
            values = {name: data[name] for name in ("name", *CEILINGS)}
            if tenant := row:
                change_tenant(actor=request.user, tenant=tenant, **values)
            else:
                tenant = create_tenant(actor=request.user, slug=data["slug"], **values)
                _appoint(request, tenant, data["email"])
            set_blueprints(actor=request.user, tenant=tenant, names=data["blueprints"])
            return self.url("changelist")

        facts: dict[str, Any] = {}
        if row:
            admins = row.members.filter(is_admin=True).order_by("pk").select_related("user")
            facts = {"state": self.state(row), "storage": self.storage(row), "tokens": self.tokens(row)}
            facts["admins"] = [(one.user.email, awaits_first_sign_in(row, one.user)) for one in admins]
        return self.form_page(
            request, form, row, save=save, fieldsets=form.fieldsets(), template="admin/tenant.html", **facts
        )

    def _ask(self, request: Any, tenant: Tenant, form: forms.Form, **options: Any) -> HttpResponse:
        back = self.url("change", tenant.pk)
        return self.form_page(
            request, form, None, title=options["button"], back=back, parent=(tenant.name, back), **options
        )

    def suspend(self, request: Any, tenant: Tenant) -> HttpResponse:
        # From the address, so that a page that was open for long cannot do the opposite of what it says.
        resuming = "resume" in request.GET

        def save(data: dict[str, Any]) -> str:
            (resume_tenant if resuming else suspend_tenant)(actor=request.user, tenant=tenant)
            return self.url("change", tenant.pk)

        if resuming:
            button, intro = _("Resume"), _("Its members can work again, and waiting imports go on.")
        else:
            button = _("Suspend")
            intro = _(
                "Its pages and keys stop working, running answers end, and imports wait. Nothing is deleted."
            )
        form = forms.Form(posted(request))
        return self._ask(request, tenant, form, save=save, button=button, intro=intro, danger=not resuming)

    def appoint(self, request: Any, tenant: Tenant) -> HttpResponse:
        def save(data: dict[str, Any]) -> str:
            _appoint(request, tenant, data["email"])
            return self.url("change", tenant.pk)

        admins = tenant.members.filter(is_admin=True).values_list("user__email", flat=True)
        if renewed := next((email for email in admins if email == request.GET.get("renew")), ""):
            button = _("Renew the link")
            intro = _("For an admin who has never signed in. The earlier link stops working.")
        else:
            button = _("Appoint an admin")
            intro = _(
                "For a tenant that has lost its admins. The appointment shows in the tenant's audit log."
            )
        form = AdminForm(posted(request), initial={"email": renewed})
        form.fields["email"].disabled = bool(renewed)
        return self._ask(request, tenant, form, save=save, button=button, intro=intro)

    def delete_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        tenant = self.row(request, object_id)

        def save(data: dict[str, Any]) -> str:
            delete_tenant(actor=request.user, tenant=tenant, confirmation=data["confirmation"])
            return self.url("changelist")

        intro = _(
            "All of its documents, threads, settings, usage and audit log are deleted for good, and so are "
            "the accounts that belong to no other tenant. To confirm, enter “%(name)s”."
        )
        return self._ask(
            request,
            tenant,
            DeletionForm(posted(request)),
            save=save,
            button=_("Delete the tenant"),
            intro=intro % {"name": tenant.slug},
            done=_("The tenant is closed. It leaves this list once a worker has removed its data."),
            danger=True,
        )
