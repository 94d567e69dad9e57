"""A tenant admin's pages for blueprints and profiles."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import escape, format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from agents.admin.profile_form import ProfileForm, initial_of
from agents.blueprints import (
    Blueprint,
    blueprint_named,
    blueprints,
    enabled_blueprints,
    require_enabled,
    template_named,
)
from agents.models import EnabledBlueprint, Profile
from agents.profiles import add_profile, change_profile, delete_profile, free_slug
from knowledge.models import Collection
from knowledge.scope import Scope
from tenants.adminsite.forms import posted
from tenants.adminsite.lists import badge, grouped
from tenants.adminsite.model_pages import TenantAdmin, WithFormPage
from tenants.adminsite.sites import SidebarLink, tenant_site
from tenants.errors import Refusal

BLUEPRINTS = SidebarLink(
    "agents",
    gettext_lazy("Blueprints"),
    "architecture",
    gettext_lazy("The kinds of agent that you can make a profile from."),
    10,
)


@tenant_site.page("blueprints/", "blueprints", BLUEPRINTS)
def blueprints_page(request: HttpRequest) -> HttpResponse:
    counts = dict(Profile.objects.values_list("blueprint").annotate(Count("pk")))
    enabled = enabled_blueprints()
    return tenant_site.render(
        request,
        "admin/blueprints.html",
        BLUEPRINTS.title,
        blueprints=[(blueprint, counts.get(blueprint.name, 0)) for blueprint in enabled],
        withdrawn=[found for name, found in blueprints.items() if name in counts and found not in enabled],
    )


@tenant_site.page("path-filter/", "path_filter_count")
def path_filter_count(request: Any) -> HttpResponse:
    def ids(name: str) -> list[int]:
        return [int(text) for text in request.GET.getlist(name) if text.isdecimal() and len(text) < 19]

    chosen = (
        Q() if "all_collections" in request.GET else Q(pk__in=ids("collections")) | Q(bases__in=ids("bases"))
    )
    collections = set(Collection.objects.filter(chosen, listed=True).values_list("pk", flat=True))
    if not collections:
        return HttpResponse(escape(_("Choose a collection to see how many documents match.")))
    scope = Scope.for_member(request.member).narrow(collections=collections)
    try:
        count = scope.narrow(path_filter=request.GET.get("path_filter", "")[:500]).documents().count()
    except Refusal as refusal:
        return HttpResponse(escape(str(refusal)))
    total = scope.documents().count()
    message = ngettext(
        "Matches %(count)s of the %(total)s document that you can read here.",
        "Matches %(count)s of the %(total)s documents that you can read here.",
        total,
    )
    return HttpResponse(escape(message % {"count": grouped(count), "total": grouped(total)}))


def _chat_with(profile: Profile) -> str:
    return f"/?profile={profile.slug}"


@admin.register(Profile, site=tenant_site)
class ProfileAdmin(WithFormPage, TenantAdmin):
    entry = SidebarLink(
        "agents",
        gettext_lazy("Profiles"),
        "smart_toy",
        gettext_lazy("The agents that members can choose in the chat."),
        20,
    )
    delete_notice = gettext_lazy(
        "Its running answers stop. Its threads can still be read, but not continued."
    )
    list_display = ["title", "kind", "knowledge", "audience", "shortcuts"]
    search_fields = ["name", "slug"]
    ordering = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Profile]:
        enabled = Exists(EnabledBlueprint.objects.filter(name=OuterRef("blueprint")))
        return (
            super()
            .get_queryset(request)
            .annotate(enabled=enabled)
            .prefetch_related("groups", "collections", "bases")
        )

    @admin.display(description=gettext_lazy("Name"), ordering="name")
    def title(self, profile: Profile) -> str:
        return profile.name

    @admin.display(description=gettext_lazy("Blueprint"))
    def kind(self, profile: Any) -> str:
        title = blueprints[profile.blueprint].title if profile.blueprint in blueprints else profile.blueprint
        return format_html("{} {}", title, "" if profile.enabled else badge(_("withdrawn"), "warn"))

    @admin.display(description=gettext_lazy("Knowledge"))
    def knowledge(self, profile: Profile) -> str:
        if profile.filter_outdated:
            return badge(_("Check the path filter"), "warn")
        if profile.all_collections:
            return _("All collections")
        return ", ".join(map(str, [*profile.bases.all(), *profile.collections.all()])) or _(
            "Only attached files"
        )

    @admin.display(description=gettext_lazy("Who can use it"))
    def audience(self, profile: Profile) -> str:
        if profile.open_to_all:
            return _("All members")
        return ", ".join(map(str, profile.groups.all())) or _("Only admins")

    @admin.display(description=gettext_lazy("Actions"))
    def shortcuts(self, profile: Any) -> str:
        if not profile.enabled:
            return ""
        links = '<a class="link" href="{}">{}</a> · <a class="link" href="{}?copy={}">{}</a>'
        usual = format_html(links, _chat_with(profile), _("Try"), self.url("add"), profile.pk, _("Copy"))
        if own := blueprint_named(profile.blueprint).editor:
            page = tenant_site.url(own[0], profile.pk)
            return format_html('<a class="link" href="{}">{}</a> · {}', page, own[1], usual)
        return usual

    def _start_of_new(self, request: HttpRequest) -> tuple[Blueprint, dict[str, Any]] | None:
        if source := request.GET.get("copy"):
            original = self.row(request, source)
            name = _("%(name)s (copy)") % {"name": original.name}
            return require_enabled(original.blueprint), {**initial_of(original), "name": name, "slug": ""}
        if name := request.GET.get("template", ""):
            blueprint, template = template_named(name)
            return require_enabled(blueprint.name), {**template.settings(), "name": str(template.title)}
        return (require_enabled(name), {}) if (name := request.GET.get("blueprint", "")) else None

    def edit(self, request: Any, row: Any) -> HttpResponse:
        start = (blueprint_named(row.blueprint), initial_of(row)) if row else self._start_of_new(request)
        if start is None:
            return redirect(tenant_site.url("blueprints"))
        blueprint, initial = start
        actor, own = request.member, blueprint.editor
        form = ProfileForm(posted(request), member=actor, blueprint=blueprint, initial=initial, profile=row)

        def save(data: dict[str, Any]) -> str:
            if profile := row:
                change_profile(actor=actor, profile=profile, **form.values())
            else:
                slug = data["slug"] or free_slug(data["name"])
                profile = add_profile(actor=actor, slug=slug, blueprint=blueprint.name, **form.values())
            if own and ("own" in request.POST or not (row or "try" in request.POST)):
                return tenant_site.url(own[0], profile.pk)
            return _chat_with(profile) if "try" in request.POST else self.url("changelist")

        return self.form_page(
            request,
            form,
            row,
            title=row.name if row else _("Create Profile"),
            save=save,
            fieldsets=form.fieldsets(),
            template="admin/profile.html",
            blueprint=blueprint,
            own_page=own and own[1],
            withdrawn=row and not row.enabled,
        )

    def delete_model(self, request: Any, obj: Any) -> None:
        delete_profile(actor=request.member, profile=obj)
