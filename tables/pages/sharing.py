"""The panel in which a table is shared."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from knowledge.access_lists import possible_holders
from knowledge.form_input import go_to, number_in, text_in
from knowledge.pages.panels import chosen_holder
from tables import sharing
from tables.results.access import role_of
from tables.results.models import Role
from tables.results.sheets import Sheet, sheet_view
from tenants.errors import Refusal
from tenants.middleware import MemberRequest


def _change(request: MemberRequest, sheet: Sheet) -> None:
    if "withdraw" in request.POST:
        sharing.unshare(actor=request.member, table=sheet.table, grant_id=number_in(request.POST, "withdraw"))
    elif (role := text_in(request.POST, "role")) in Role.values:
        sharing.share(actor=request.member, table=sheet.table, holder=chosen_holder(request), role=Role(role))
    else:
        raise Refusal(_("Choose reader, reviewer or editor."))


@require_http_methods(["GET", "POST"])
@sheet_view(post=Role.EDITOR)
def share(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    table = sheet.table
    if request.method == "POST":
        _change(request, sheet)
        if (role := role_of(request.member, table)) != sheet.role:
            return go_to(request, sheet.url if role else reverse("tables:list"))
    grants = list(sharing.grants_on(table))
    taken = {table.owner, *(grant.holder for grant in grants)}
    members, groups = possible_holders(table.tenant_id) if sheet.may_edit else ([], [])
    context = {
        "sheet": sheet,
        "grants": grants,
        "roles": Role.choices,
        "members": [member for member in members if member not in taken],
        "groups": [group for group in groups if group not in taken],
    }
    return render(request, "tables/share.html", context)
