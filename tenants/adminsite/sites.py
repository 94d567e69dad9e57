"""The admin's two sites: a tenant admin's at /admin/, and a sysadmin's at /admin/platform/.

The site checks the role and enters the tenant, so that no page registered with it can forget to.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.response import SimpleTemplateResponse, TemplateResponse
from django.templatetags.static import static
from django.urls import URLPattern, URLResolver, include, path, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django_stubs_ext import StrOrPromise
from unfold.sites import UnfoldAdminSite

from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.middleware import refuse_without_tenant
from tenants.models import Member, User

View = Callable[..., HttpResponse]

# Unfold's Alpine.js evaluates its attributes. Inline scripts and styles stay forbidden.
POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)
SECTIONS = {
    "platform": gettext_lazy("Platform"),
    "agents": gettext_lazy("Agents"),
    "knowledge": gettext_lazy("Knowledge"),
    "models": gettext_lazy("Models"),
    "people": gettext_lazy("People"),
    "reports": gettext_lazy("Reports"),
}


@dataclass(frozen=True)
class SidebarLink:
    """A link in the sidebar and on the start page. The icon is the name of a Material Symbol."""

    section: str
    title: StrOrPromise
    icon: str
    about: StrOrPromise = ""
    order: int = 50


def is_sysadmin(request: Any) -> bool:
    return bool(request.user.is_active and request.user.is_superuser and not request.confined)


def is_tenant_admin(request: Any) -> bool:
    return bool(request.member and request.member.is_admin)


class Site(UnfoldAdminSite):
    def __init__(self, name: str, *, for_platform: bool) -> None:
        super().__init__(name)
        self.for_platform = for_platform
        self._pages: list[URLPattern] = []
        self._entries: dict[str, SidebarLink] = {}
        # Bulk deletion would bypass the functions that check permissions and write the audit log.
        self.disable_action("delete_selected")

    def url(self, name: str, *args: object) -> str:
        return reverse(f"{self.name}:{name}", args=args)

    def actor(self, request: Any) -> Member | User:
        actor: Member | User = request.user if self.for_platform else request.member
        return actor

    def page(self, route: str, name: str, entry: SidebarLink | None = None) -> Callable[[View], View]:
        """Declare a page that is no model's list or form."""

        def register(view: View) -> View:
            self._pages.append(path(route, self.admin_view(view), name=name))
            if entry:
                self._entries[name] = entry
            return view

        return register

    def render(
        self, request: HttpRequest, template: str, title: StrOrPromise, **context: Any
    ) -> HttpResponse:
        return TemplateResponse(request, template, {**self.each_context(request), "title": title, **context})

    def has_permission(self, request: HttpRequest) -> bool:
        return is_sysadmin(request) if self.for_platform else is_tenant_admin(request)

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        @never_cache
        @wraps(view)
        def guarded(request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
            if not self.has_permission(request):
                return self._deny_access(request)
            request.current_app = self.name
            with in_tenant(None if self.for_platform else request.member.tenant_id):
                try:
                    response: HttpResponse = view(request, *args, **kwargs)
                except Refusal as refusal:
                    response = self.render(request, "admin/refusal.html", _("Admin"), message=str(refusal))
                    response.status_code = refusal.status
                if isinstance(response, SimpleTemplateResponse):
                    # Render now, or lazy queries would run in the tenant of a sysadmin who is a member.
                    response.render()
            response["Content-Security-Policy"] = POLICY
            return response

        return guarded

    def _deny_access(self, request: Any) -> HttpResponse:
        if is_sysadmin(request) and request.path == self.url("index"):
            return redirect(platform_site.url("index"))
        if request.member is None and not self.for_platform:
            return refuse_without_tenant(request)
        message = (
            _("Only a sysadmin can do this.") if self.for_platform else _("Only a tenant admin can do this.")
        )
        return render(request, "tenants/refusal.html", {"message": message}, status=403)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        """Omits Django's own sign-in and password pages, which would bypass allauth's checks."""
        return [
            path("", self.admin_view(self.index), name="index"),
            path("jsi18n/", self.admin_view(self.i18n_javascript), name="jsi18n"),
            path("autocomplete/", self.admin_view(self.autocomplete_view), name="autocomplete"),
            *self._pages,
            *(
                path(f"{model._meta.app_label}/{model._meta.model_name}/", include(admin.urls))
                for model, admin in self._registry.items()
            ),
        ]

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return self.render(request, "admin/start.html", _("Overview"))

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []

    def each_context(self, request: Any) -> dict[str, Any]:
        other = tenant_site if self.for_platform else platform_site
        return {
            **super().each_context(request),
            "site_title": "Auslese",
            "site_header": "Auslese",
            "site_subheader": self._subject(request),
            "site_icon": static("favicon.svg"),
            "site_favicons": [{"rel": "icon", "href": static("favicon.svg")}],
            "other_site": other.has_permission(request)
            and {"title": other._subject(request), "link": other.url("index")},
            "show_history": False,
            "show_languages": True,
            # The colours are in the stylesheet, since unfold would write them into the page.
            "colors": None,
            "styles": [static("css/admin.css")],
            "scripts": [static("js/admin.js")],
        }

    def _subject(self, request: Any) -> str:
        return _("Platform") if self.for_platform else str(request.member.tenant.name)

    def get_sidebar_list(self, request: HttpRequest) -> list[dict[str, Any]]:
        entries = dict(self._entries)
        for model, admin in self._registry.items():
            if entry := getattr(admin, "entry", None):
                entries[f"{model._meta.app_label}_{model._meta.model_name}_changelist"] = entry
        sections: dict[str, list[dict[str, Any]]] = {section: [] for section in SECTIONS}
        for name, entry in sorted(entries.items(), key=lambda pair: pair[1].order):
            link = self.url(name)
            shown = {"link": link, "active": request.path.startswith(link), "has_permission": True}
            sections[entry.section].append({**vars(entry), **shown})
        return [{"title": SECTIONS[key], "items": items} for key, items in sections.items() if items]


tenant_site = Site("admin", for_platform=False)
platform_site = Site("platform", for_platform=True)
