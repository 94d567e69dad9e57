"""A tenant admin's pages for knowledge bases."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge.bases import choosable_collections, delete_base, save_base
from knowledge.models import KnowledgeBase
from tenants.adminsite.forms import posted
from tenants.adminsite.model_pages import TenantAdmin, WithFormPage
from tenants.adminsite.sites import SidebarLink, tenant_site


@admin.register(KnowledgeBase, site=tenant_site)
class KnowledgeBaseAdmin(WithFormPage, TenantAdmin):
    entry = SidebarLink(
        "knowledge",
        gettext_lazy("Knowledge bases"),
        "library_books",
        gettext_lazy("Named lists of collections, for profiles."),
        10,
    )
    delete_notice = gettext_lazy("Profiles that use it lose its collections. No document is deleted.")
    list_display = ["title", "contents"]
    search_fields = ["name"]
    ordering = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[KnowledgeBase]:
        return super().get_queryset(request).prefetch_related("collections")

    @admin.display(description=gettext_lazy("Name"), ordering="name")
    def title(self, base: KnowledgeBase) -> str:
        return base.name

    @admin.display(description=gettext_lazy("Collections"))
    def contents(self, base: KnowledgeBase) -> str:
        return ", ".join(map(str, base.collections.all()))

    def edit(self, request: Any, row: Any) -> HttpResponse:
        kept = list(row.collections.all()) if row else []
        form = forms.Form(posted(request), initial={"name": row and row.name, "collections": kept})
        form.fields["name"] = forms.CharField(label=_("Name"), max_length=200)
        form.fields["collections"] = forms.ModelMultipleChoiceField(
            choosable_collections(request.member, kept),
            label=_("Collections"),
            required=False,
            help_text=_(
                "You can add those that you may read. A knowledge base gives nobody a right to them."
            ),
        )

        def save(data: dict[str, Any]) -> str:
            save_base(actor=request.member, base=row, **data)
            return self.url("changelist")

        return self.form_page(request, form, row, save=save)

    def delete_model(self, request: Any, obj: Any) -> None:
        delete_base(actor=request.member, base=obj)
