"""The side panel with a collection's embedding model and the progress of its embedding."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from knowledge.form_input import number_in, text_in
from knowledge.models import Role
from knowledge.scope import Scope
from knowledge.search.embedder_choice import choices_for, choose_embedder, watch_progress
from knowledge.sharing import require_role
from tenants.middleware import MemberRequest, member_view


@require_http_methods(["GET", "POST"])
@never_cache
@member_view
def panel(request: MemberRequest, name: str) -> HttpResponse:
    scope = Scope.for_member(request.member)
    collection = scope.collection(name)
    require_role(request.member, collection, Role.OWNER)
    if request.method == "POST":
        endpoint_id = number_in(request.POST, "endpoint") if text_in(request.POST, "endpoint") else None
        choose_embedder(actor=request.member, collection=collection, endpoint_id=endpoint_id)
    progress, choices = watch_progress(scope, collection), choices_for(request.member, collection)
    gone = progress.endpoint_id not in (None, *dict(choices))
    return render(request, "search/embedding.html", {"progress": progress, "choices": choices, "gone": gone})
