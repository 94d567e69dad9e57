"""The side panel that shows a document's metadata, and lets editors add their own."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from knowledge.form_input import text_in
from knowledge.metadata.edits import as_lines, from_lines, set_user_metadata
from knowledge.metadata.values import Origin, as_list, entries_of, stored_values
from knowledge.models import Role
from knowledge.permissions import has_role
from knowledge.scope import Scope
from tenants.middleware import MemberRequest, member_view


@require_http_methods(["GET", "POST"])
@never_cache
@member_view
def panel(request: MemberRequest, document_id: int) -> HttpResponse:
    member = request.member
    document = Scope.for_member(member).document(document_id)
    if request.method == "POST":
        values = from_lines(text_in(request.POST, "metadata"), stored_values(document, Origin.USER))
        set_user_metadata(actor=member, document=document, values=values, replace=True)
    origins = {"source": _("From the source"), "user": _("Set by hand")}
    entries = [
        (entry.name, "; ".join(map(str, as_list(entry.value))), origins.get(entry.origin, _("From the file")))
        for entry in entries_of([document.pk]).get(document.pk, [])
    ]
    context = {
        "document": document,
        "entries": entries,
        "may_edit": has_role(member, document, Role.EDITOR),
        "lines": as_lines(stored_values(document, Origin.USER)),
    }
    return render(request, "knowledge/metadata.html", context)
