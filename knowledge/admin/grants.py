"""The grants page: who holds which role on each collection and restricted folder."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge.admin_access import appoint_owner, holders_of, place, places
from knowledge.models import Role
from tenants.adminsite.forms import form_page, posted
from tenants.adminsite.lists import page_of
from tenants.adminsite.sites import SidebarLink, tenant_site
from tenants.models import Group

GRANTS = SidebarLink(
    "knowledge",
    gettext_lazy("Grants"),
    "key",
    gettext_lazy("Who may read which collection, and who owns it."),
    20,
)


@tenant_site.page("grants/", "grants", GRANTS)
def grants_page(request: Any) -> HttpResponse:
    page = page_of(request, places(request.member, request.GET.get("search", "")))
    holders = holders_of(list(page))
    rows = [
        (
            folder,
            [[holder for holder in holders[folder.pk] if holder.role == role] for role in reversed(Role)],
        )
        for folder in page
    ]
    return tenant_site.render(request, "admin/grants.html", GRANTS.title, page=page, rows=rows)


@tenant_site.page("grants/<int:folder_id>/owner/", "appoint_owner")
def appoint_page(request: Any, folder_id: int) -> HttpResponse:
    folder, back = place(request.member, folder_id), tenant_site.url("grants")
    members = request.member.tenant.members.select_related("user").order_by("user__email")
    people = {f"member-{member.pk}": member for member in members}
    groups = {f"group-{group.pk}": group for group in Group.objects.order_by("name")}
    form = forms.Form(posted(request))
    form.fields["holder"] = forms.ChoiceField(
        label=_("New owner"),
        choices=[
            ("", "–"),
            (_("Members"), [(key, member.user.email) for key, member in people.items()]),
            (_("Groups"), [(key, group.name) for key, group in groups.items()]),
        ],
        help_text=_("They also need a role on the collection and on any restricted folder above.")
        if folder.path
        else "",
    )

    def save(data: dict[str, Any]) -> str:
        appoint_owner(actor=request.member, folder=folder, holder=(people | groups)[data["holder"]])
        return back

    intro = _(
        "An owner of “%(name)s” can read, change and share it. The appointment is written to the audit log "
        "and shown to its owners."
    )
    return form_page(
        tenant_site,
        request,
        form,
        title=_("Appoint an owner"),
        button=_("Appoint an owner"),
        intro=intro % {"name": "/".join(filter(None, [folder.collection.title, folder.path]))},
        save=save,
        done=_("Saved."),
        back=back,
        parent=(GRANTS.title, back),
    )
