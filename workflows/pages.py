"""Fragments for the run view's script: the refreshed view, an expanded answer, and an item's retry."""

from uuid import UUID

from django.http import HttpResponse
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from knowledge.form_input import go_to
from knowledge.scope import Scope, not_available
from tenants.middleware import MemberRequest, member_view
from workflows.definition import LoopStep
from workflows.engine import results_of
from workflows.models import Item
from workflows.output_access import own_workflow
from workflows.presentation import render_answer, render_result
from workflows.retry import retry_item
from workflows.run_status import item_answers, step_answer
from workflows.settings import definition_of


@require_safe
@never_cache
@member_view
def run_view(request: MemberRequest, run_id: UUID) -> HttpResponse:
    return HttpResponse(render_result(own_workflow(request.member, run_id), Scope.for_member(request.member)))


@require_safe
@never_cache
@member_view
def step(request: MemberRequest, run_id: UUID, step_id: str) -> HttpResponse:
    run = own_workflow(request.member, run_id).run
    if step_id not in results_of(run):
        raise not_available(step_id)
    return HttpResponse(render_answer(step_answer(run, step_id, Scope.for_member(request.member))))


@require_safe
@never_cache
@member_view
def item(request: MemberRequest, run_id: UUID, item_id: int) -> HttpResponse:
    run = own_workflow(request.member, run_id).run
    found = Item.objects.filter(run=run, pk=item_id).first()
    loop = definition_of(run).step(found.step) if found else None
    if found is None or not isinstance(loop, LoopStep):
        raise not_available(item_id)
    return HttpResponse(render_answer(item_answers(run, loop, [found], Scope.for_member(request.member))[0]))


@require_POST
@member_view
def retry(request: MemberRequest, run_id: UUID, item_id: int) -> HttpResponse:
    retry_item(member=request.member, run_id=run_id, item_id=item_id)
    return go_to(request, reverse("chat:thread", args=[own_workflow(request.member, run_id).thread_id]))


app_name = "workflows"
urlpatterns = [
    path("<uuid:run_id>/", run_view, name="run"),
    path("<uuid:run_id>/steps/<slug:step_id>/", step, name="step"),
    path("<uuid:run_id>/items/<int:item_id>/", item, name="item"),
    path("<uuid:run_id>/items/<int:item_id>/retry/", retry, name="retry"),
]
