"""The admin's pages for models, task models and allowed addresses."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpResponse
from django.utils.html import escape
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from providers import endpoints
from providers.addresses import permission
from providers.choice import choose
from providers.connection import environment_model
from providers.mode_fields import entered_modes, mode_fields, mode_fieldsets
from providers.models import TASKS, AllowedAddress, Endpoint, allowed_patterns
from providers.probe import probe_endpoint
from providers.types import Task
from tenants.adminsite.forms import form_page, posted
from tenants.adminsite.lists import badge
from tenants.adminsite.model_pages import PlatformAdmin, TenantAdmin, WithFormPage
from tenants.adminsite.sites import SidebarLink, Site, platform_site, tenant_site
from tenants.isolation import current_tenant_id
from tenants.models import Tenant

HELP: dict[str, Any] = {
    "kind": gettext_lazy(
        "A chat model answers and extracts. An embedding model serves a collection's search."
    ),
    "base_url": gettext_lazy("Of an OpenAI-compatible server. Most end in /v1."),
    "model": gettext_lazy("The name that the server knows it by."),
    "context_tokens": gettext_lazy("Documents are cut into parts that fit."),
    "location": gettext_lazy("Such as “EU, Frankfurt”. It is shown wherever the model can be chosen."),
}
LEVELS = {True: messages.SUCCESS, None: messages.WARNING, False: messages.ERROR}
GONE = "gone"


class EndpointForm(forms.Form):
    key = forms.CharField(
        label=gettext_lazy("API key"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=gettext_lazy("It is stored encrypted and never shown again."),
    )

    def __init__(self, data: Any, endpoint: Endpoint | None) -> None:
        super().__init__(data, initial=forms.model_to_dict(endpoint or Endpoint(), endpoints.FIELDS))
        self.fields.update(forms.fields_for_model(Endpoint, endpoints.FIELDS, help_texts=HELP))
        self.fields["kind"] = forms.ChoiceField(
            label=_("Kind"),
            choices=Endpoint.Kind.choices,
            required=False,
            disabled=bool(endpoint),
            help_text=HELP["kind"],
        )
        self.has_modes = endpoint is None or endpoint.kind == Endpoint.Kind.CHAT
        if self.has_modes:
            self.fields.update(mode_fields(endpoint.modes if endpoint else {}))
        if endpoint and endpoint.encrypted_key:
            self.fields["key"].help_text = _(
                "A key is stored. Leave this empty to keep it, unless you change the address."
            )
            self.fields["remove_key"] = forms.BooleanField(label=_("Remove the key"), required=False)
        if tenant_id := current_tenant_id():
            allowed = ", ".join(allowed_patterns(tenant_id))
            hint = (
                _("Allowed: %(addresses)s") % {"addresses": allowed}
                if allowed
                else _("A sysadmin must first allow an address.")
            )
            self.fields["base_url"].help_text = escape(f"{HELP['base_url']} {hint}")

    def clean(self) -> None:
        if self.errors and self.data.get("key"):
            self.add_error("key", _("Enter the key again: it is never sent back to the browser."))

    def fieldsets(self) -> list[Any]:
        first = ("name", "kind", "base_url", "model", "key", "remove_key", "context_tokens", "location")
        return [
            (None, {"fields": [name for name in first if name in self.fields]}),
            (_("Prices"), {"fields": ["input_price", "output_price", "currency"]}),
            *(mode_fieldsets() if self.has_modes else ()),
        ]


def _ability(known: bool | None) -> str:
    return {True: badge(_("yes"), "ok"), False: badge(_("no"), "warn"), None: badge(_("not known"))}[known]


class EndpointPages(WithFormPage):
    entry = SidebarLink(
        "models",
        gettext_lazy("Models"),
        "neurology",
        gettext_lazy("Language models, with their keys and prices."),
        10,
    )
    delete_notice = gettext_lazy(
        "Tasks and profiles that use it stop with a notice until another model is chosen."
    )
    list_display = ["name", "kind", "model", "address", "location", "tools", "structured"]
    ordering = ["name"]

    @admin.display(description=gettext_lazy("Address"))
    def address(self, endpoint: Endpoint) -> str:
        if endpoint.tenant_id and not permission(endpoint.base_url, allowed_patterns(endpoint.tenant_id)):
            return badge(_("%(address)s is no longer allowed") % {"address": endpoint.base_url}, "bad")
        return endpoint.base_url

    @admin.display(description=gettext_lazy("Tool calls"))
    def tools(self, endpoint: Endpoint) -> str:
        return _ability(endpoint.supports_tools) if endpoint.kind == Endpoint.Kind.CHAT else "–"

    @admin.display(description=gettext_lazy("Structured output"))
    def structured(self, endpoint: Endpoint) -> str:
        return _ability(endpoint.supports_json_schema) if endpoint.kind == Endpoint.Kind.CHAT else "–"

    def edit(self, request: Any, row: Any) -> HttpResponse:
        form, actor = EndpointForm(posted(request), row), self.actor(request)
        to_test: list[Endpoint] = []

        def save(data: dict[str, Any]) -> str:
            key = data["key"] or ("" if data.get("remove_key") else None)
            values = {name: data[name] for name in endpoints.FIELDS} | {"modes": entered_modes(data)}
            saved = endpoints.save_endpoint(actor=actor, endpoint=row, key=key, **values)
            if "test" not in request.POST:
                return self.url("changelist")
            to_test.append(saved)
            return self.url("change", saved.pk)

        unused = row and row.kind == Endpoint.Kind.CHAT and not row.tasks.exists()
        response = self.form_page(
            request,
            form,
            row,
            save=save,
            fieldsets=form.fieldsets(),
            template="admin/endpoint.html",
            unused=unused,
        )
        # Test after saving, so that no transaction stays open during the slow model call.
        for endpoint in to_test:
            for finding in probe_endpoint(actor=actor, endpoint=endpoint):
                messages.add_message(request, LEVELS[finding.works], finding.text)
        return response

    def delete_model(self, request: Any, obj: Any) -> None:
        endpoints.delete_endpoint(actor=self.actor(request), endpoint=obj)


@admin.register(Endpoint, site=tenant_site)
class TenantEndpoints(EndpointPages, TenantAdmin):
    pass


@admin.register(Endpoint, site=platform_site)
class PlatformEndpoints(EndpointPages, PlatformAdmin):
    pass


TASK_MODELS = SidebarLink(
    "models", gettext_lazy("Task models"), "alt_route", gettext_lazy("Which model does which task."), 20
)


def _in_effect(task: str) -> str:
    choice = choose(Task(task))
    if choice is None:
        return _("No model is set, so no text leaves this server.")
    if choice.endpoint is None and choice.source != "environment":
        return _("The chosen model was deleted, so this task fails.")
    name = endpoints.endpoint_label(choice.endpoint) if choice.endpoint else environment_model()
    return _("Now in use: %(name)s") % {"name": name}


def task_models_page(site: Site, request: Any) -> HttpResponse:
    offered = {str(endpoint.pk): endpoint for endpoint in endpoints.choosable_endpoints()}
    choices = [
        ("", _("No choice")),
        *((pk, endpoints.endpoint_label(found)) for pk, found in offered.items()),
    ]
    chosen = {task: str(pk or GONE) for task, pk in endpoints.task_models().items()}
    form = forms.Form(posted(request), initial=chosen)
    for task, label in TASKS:
        gone = [(GONE, _("A deleted model"))] if chosen.get(task) == GONE else []
        form.fields[task] = forms.ChoiceField(
            label=label, choices=choices + gone, required=False, help_text=escape(_in_effect(task))
        )

    if not site.for_platform:
        exception = _(
            "If you choose a model here and it fails in agentic search, the question stays unanswered. "
            "Classic retrieval does not step in, so the question never goes to another provider unnoticed."
        )
        form.fields[Task.SEARCH].help_text = escape(f"{_in_effect(Task.SEARCH)} – {exception}")

    def save(data: dict[str, Any]) -> str:
        new = {task: offered.get(pk) for task, pk in data.items() if pk != GONE}
        endpoints.set_task_models(actor=site.actor(request), endpoints=new)
        return site.url("task_models")

    intro = _(
        "A task uses the profile's model, else the tenant's for that task, else the platform's, else the "
        "main model."
    )
    return form_page(site, request, form, title=TASK_MODELS.title, intro=intro, save=save, done=_("Saved."))


for _site in (tenant_site, platform_site):
    _site.page("task-models/", "task_models", TASK_MODELS)(partial(task_models_page, _site))


class AddressForm(forms.Form):
    pattern = forms.CharField(
        label=gettext_lazy("Address"),
        help_text=gettext_lazy(
            "Such as https://api.example.com, which allows every path there. With a wildcard, as in "
            "https://*.example.com or https://*, only hosts on the public internet are called."
        ),
    )
    only_for = forms.ModelChoiceField(
        Tenant.objects.order_by("name"),
        label=gettext_lazy("For"),
        required=False,
        empty_label=gettext_lazy("All tenants"),
    )


@admin.register(AllowedAddress, site=platform_site)
class AllowedAddressAdmin(WithFormPage, PlatformAdmin):
    entry = SidebarLink(
        "models",
        gettext_lazy("Allowed addresses"),
        "vpn_lock",
        gettext_lazy("Where tenants' own models may be."),
        30,
    )
    delete_notice = gettext_lazy("Tenants' models that need it stop working at their next call.")
    list_display = ["pattern", "audience"]
    list_select_related = ["only_for"]
    ordering = ["pattern"]

    @admin.display(description=gettext_lazy("For"))
    def audience(self, allowed: AllowedAddress) -> str:
        return str(allowed.only_for or _("All tenants"))

    def edit(self, request: Any, row: Any) -> HttpResponse:
        form = AddressForm(posted(request), initial=forms.model_to_dict(row) if row else None)

        def save(data: dict[str, Any]) -> str:
            if endpoints.allow_address(actor=request.user, **data) != row and row:
                self.delete_model(request, row)
            return self.url("changelist")

        return self.form_page(request, form, row, save=save)

    def delete_model(self, request: Any, obj: Any) -> None:
        endpoints.disallow_address(actor=request.user, allowed=obj)
