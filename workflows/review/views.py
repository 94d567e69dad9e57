"""The inbox, the review page and the downloads."""

import re
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from agents.run_data import AnswerData
from knowledge.scope import not_available
from tenants.errors import Conflict, Refusal
from tenants.middleware import MemberRequest, member_view
from workflows.review import access, decisions
from workflows.review.answers import shown_answers
from workflows.review.audit_record import export_record, with_a_record
from workflows.review.downloads import download_report
from workflows.review.models import Review
from workflows.review.revision import revision_model

FORMS = ("edit", "revise", "reject")


@never_cache
@require_GET
@member_view
def inbox(request: MemberRequest) -> HttpResponse:
    member = request.member
    own = access.inbox(member).select_related("run").annotate(count=Count("answers")).order_by("opened_at")
    others = Review.objects.filter(run__member=member, state=Review.State.OPEN).exclude(
        pk__in=[r.pk for r in own]
    )
    closed = Paginator(with_a_record(member).exclude(state=Review.State.OPEN), 25).get_page(
        request.GET.get("page")
    )
    opens = access.openable(member).filter(pk__in=[review.pk for review in closed])
    context = {
        "own": own,
        "others": [(one, access.why_nobody_may(one)) for one in others.select_related("run", "group")],
        "closed": closed,
        "opens": set(opens.values_list("pk", flat=True)),
    }
    return render(request, "review/inbox.html", context)


def _context(request: MemberRequest, review: Review) -> dict[str, Any]:
    step = decisions.step_of(review)
    decides = review.state == Review.State.OPEN and access.is_reviewer(request.member, review)
    return {
        "review": review,
        "step": step,
        "decides": decides,
        "model": revision_model(step) if decides else "",
    }


@never_cache
@require_GET
@member_view
def page(request: MemberRequest, review_id: UUID) -> HttpResponse:
    review = access.open_review(request.member, review_id)
    assert review.run is not None
    answers, own = shown_answers(review), access.is_starter(request.member, review)
    context = {
        "answers": answers,
        "version": sum(one.answer.version for one in answers),
        "attachments": access.attachments(review).order_by("path"),
        "notices": decisions.general_notices(review.run, review.step),
        "thread": AnswerData.of(review.run).thread if own else None,
        "stuck": access.why_nobody_may(review) if own else "",
        "last": review.entries.filter(number=None).select_related("note").last(),
    }
    return render(request, "review/page.html", _context(request, review) | context)


def _version(request: MemberRequest) -> int:
    text = request.POST.get("version", "")
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else -1


def _change(request: MemberRequest, seen: decisions.SeenVersion, action: str, text: str) -> None:
    if action == "edit":
        decisions.edit(actor=request.member, seen=seen, text=text)
    elif action == "revise":
        decisions.revise(actor=request.member, seen=seen, instruction=text)
    elif action == "cancel":
        decisions.cancel_revision(actor=request.member, seen=seen)
    elif action == "undo":
        decisions.undo(actor=request.member, seen=seen)
    elif action in ("reject", "restore"):
        decisions.set_rejected(actor=request.member, seen=seen, rejected=action == "reject", reason=text)
    else:
        raise not_available(action)


@never_cache
@require_http_methods(["GET", "POST"])
@member_view
def answer(request: MemberRequest, review_id: UUID, number: int) -> HttpResponse:
    """One answer's card. A refused change comes back with what was typed, below the answer as it is now."""
    form, typed, refused = request.GET.get("form"), None, ""
    if request.method == "POST":
        action, text = request.POST.get("action", ""), request.POST.get("text", "")
        try:
            _change(request, decisions.SeenVersion(review_id, number, _version(request)), action, text)
        except Refusal as refusal:
            if type(refusal) not in (Refusal, Conflict):
                raise
            form, typed, refused = action, text, str(refusal)
    review = access.open_review(request.member, review_id)
    if number >= 2**31 or not (shown := shown_answers(review, number)):
        raise not_available(number)
    context = {"one": shown[0], "form": form if form in FORMS else None, "typed": typed, "refused": refused}
    return render(request, "review/answer.html", _context(request, review) | context | {"fresh": True})


def _leave(request: MemberRequest, review_id: UUID) -> HttpResponse:
    own = Review.objects.filter(pk=review_id, run__member=request.member)
    thread = own.values_list("run__message__thread", flat=True).first()
    return redirect("chat:thread", thread) if thread else redirect("review:inbox")


def _changed_since(request: MemberRequest, review_id: UUID) -> str:
    """Among a hundred answers, the reviewer needs to know which to read again."""
    shown = request.POST.get("versions", "").split()
    now = access.open_review(request.member, review_id).answers.values_list("number", "version")
    changed = [
        str(number) for (number, version), seen in zip(now, shown, strict=False) if str(version) != seen
    ]
    return _("Changed: %(numbers)s.") % {"numbers": ", ".join(changed)} if changed else ""


@require_POST
@member_view
def confirm(request: MemberRequest, review_id: UUID) -> HttpResponse:
    try:
        decisions.confirm(actor=request.member, review_id=review_id, version=_version(request))
    except Refusal as refusal:
        if type(refusal) not in (Refusal, Conflict):
            raise
        messages.error(request, f"{refusal} {_changed_since(request, review_id)}".strip())
        return redirect("review:page", review_id)
    messages.success(request, _("Confirmed. The workflow continues."))
    return _leave(request, review_id)


@require_POST
@member_view
def end(request: MemberRequest, review_id: UUID) -> HttpResponse:
    decisions.end(actor=request.member, review_id=review_id, reason=request.POST.get("reason", ""))
    messages.success(request, _("The run was ended in its review."))
    return _leave(request, review_id)


@require_GET
@member_view
def record(request: MemberRequest, review_id: UUID, form: str) -> HttpResponse:
    return export_record(member=request.member, review_id=review_id, form=form)


@require_GET
@member_view
def report(request: MemberRequest, run_id: UUID, step_id: str, form: str) -> HttpResponse:
    return download_report(member=request.member, run_id=run_id, step_id=step_id, form=form)
