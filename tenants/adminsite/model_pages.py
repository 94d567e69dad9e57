"""The base classes of a model's list and form in the admin."""

from collections.abc import Callable
from typing import Any

from django.contrib.admin import RelatedOnlyFieldListFilter
from django.contrib.admin.utils import get_fields_from_path
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Model, QuerySet
from django.forms import BaseForm, ModelForm
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise
from unfold.admin import ModelAdmin

from tenants.adminsite.forms import form_page
from tenants.adminsite.sites import SidebarLink
from tenants.audit import audit
from tenants.errors import Refusal, no_such_entry
from tenants.isolation import current_tenant_id
from tenants.models import Member, Tenant, User


def of_current_tenant(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Filters explicitly: some tables have no row-level security, and some also expose platform rows."""
    tenant = current_tenant_id()
    if rows.model is User:
        return rows.filter(memberships__tenant=tenant) if tenant else rows
    if rows.model is Tenant:
        return rows.filter(pk=tenant) if tenant else rows
    return rows.filter(tenant=tenant)


class BaseAdmin(ModelAdmin):
    """Override `save_model` and `delete_model` to call the function that checks and audits.

    A `Refusal` from it undoes the change and is shown above the form.
    """

    entry: SidebarLink | None = None
    # The pages that exist beside the list. Without "change", a row's page is read-only.
    can: tuple[str, ...] = ("add", "change", "delete")
    # What the confirmation page says will happen.
    delete_notice: StrOrPromise = ""
    view_on_site = False
    list_filter_submit = False
    list_per_page = 50

    def actor(self, request: Any) -> Member | User:
        raise NotImplementedError

    def has_module_permission(self, request: HttpRequest) -> bool:
        return bool(self.admin_site.has_permission(request))

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return "add" in self.can and self.has_module_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return "change" in self.can and self.has_module_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return "delete" in self.can and self.has_module_permission(request)

    def get_urls(self) -> list[Any]:
        return [url for url in super().get_urls() if url.name and not url.name.endswith("_history")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return of_current_tenant(super().get_queryset(request))

    def _get_obj_does_not_exist_redirect(
        self, request: HttpRequest, opts: Any, object_id: str
    ) -> HttpResponse:
        raise no_such_entry()

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """By default Django lets the query string filter by any column, such as a key's hash."""
        filters = [spec[0] if isinstance(spec, tuple) else spec for spec in self.list_filter]
        names = [getattr(spec, "parameter_name", spec) for spec in filters]
        listed = any(lookup == name or lookup.startswith(f"{name}__") for name in names)
        return listed and super().lookup_allowed(lookup, value, request)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        """A foreign key filter offers only values that occur in the listed rows."""
        return [
            (spec, RelatedOnlyFieldListFilter)
            if isinstance(spec, str) and get_fields_from_path(self.model, spec)[-1].is_relation
            else spec
            for spec in self.list_filter
        ]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if hasattr(field, "queryset"):
            field.queryset = of_current_tenant(field.queryset)
            for link in ("add", "change", "delete", "view"):
                setattr(field.widget, f"can_{link}_related", False)
        return field

    def get_form(self, request: Any, obj: Model | None = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)

        def full_clean(self: ModelForm[Any]) -> None:
            form.full_clean(self)
            if refusal := getattr(request, "refusal", None):
                self.add_error(None, refusal)

        # The form finds `self.request` from the start of its `__init__`.
        return type(form)(form.__name__, (form,), {"request": request, "full_clean": full_clean})

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            with transaction.atomic():
                response: HttpResponse = super().changeform_view(request, *args, **kwargs)
        except Refusal as refusal:
            if request.method != "POST":
                raise
            request.refusal = str(refusal)
            response = super().changeform_view(request, *args, **kwargs)
        return response

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        context["show_save_and_add_another"] = False
        return super().render_change_form(request, context, *args, **kwargs)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Hides Django's list of cascaded deletions, which could name objects that the admin may not read."""
        return [self.delete_notice], {}, set(), []

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        obj.save()
        action = "changed" if change else "added"
        audit(
            self.actor(request), f"{self.opts.model_name}.{action}", name=str(obj), fields=form.changed_data
        )

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        audit(self.actor(request), f"{self.opts.model_name}.deleted", name=str(obj))
        obj.delete()

    def _log_nothing(self, *args: Any, **kwargs: Any) -> None:
        """Disables Django's `LogEntry`: all tenants would share that table, so access is denied."""

    log_addition = log_change = log_deletions = _log_nothing


class TenantAdmin(BaseAdmin):
    """For `tenant_site`: the rows of the signed-in admin's current tenant."""

    def actor(self, request: Any) -> Member:
        member: Member = request.member
        return member


class PlatformAdmin(BaseAdmin):
    """For `platform_site`: tenants, users, and the rows that belong to no tenant."""

    def actor(self, request: Any) -> User:
        user: User = request.user
        return user


class WithFormPage(BaseAdmin):
    """For a form that is not the model's fields: `edit` serves both adding and changing."""

    def edit(self, request: Any, row: Any) -> HttpResponse:
        raise NotImplementedError

    def row(self, request: HttpRequest, object_id: str) -> Any:
        return self.get_object(request, object_id) or self._get_obj_does_not_exist_redirect(request, None, "")

    def url(self, page: str, *args: object) -> str:
        return str(self.admin_site.url(f"{self.opts.app_label}_{self.opts.model_name}_{page}", *args))

    def changeform_view(
        self, request: Any, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if ("change" if object_id else "add") not in self.can:
            raise PermissionDenied
        return self.edit(request, self.row(request, object_id) if object_id else None)

    def form_page(
        self, request: HttpRequest, form: BaseForm, row: Model | None, **options: Any
    ) -> HttpResponse:
        listing = self.url("changelist")
        usual = {
            "title": str(row) if row else _("Add %(name)s") % {"name": self.opts.verbose_name},
            "done": _("Saved."),
            "back": listing,
            "parent": (self.opts.verbose_name_plural, listing),
            "delete_url": self.url("delete", row.pk) if row and "delete" in self.can else "",
            "row": row,
        }
        return form_page(self.admin_site, request, form, **{**usual, **options})

    def row_page(self, name: str, view: Callable[[Any, Any], HttpResponse]) -> URLPattern:
        """A further page about one row, for `get_urls`."""
        guarded = self.admin_site.admin_view(
            lambda request, object_id: view(request, self.row(request, object_id))
        )
        return path(
            f"<int:object_id>/{name}/", guarded, name=f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        )
