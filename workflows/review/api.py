"""The REST routes of the inbox, of a review, and of a report's files."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from agents.api.own_answers import UUID_PATTERN, OwnAnswerApi
from agents.markdown import absolute
from agents.run_data import AnswerData
from knowledge.viewer.html import viewer_url
from tenants.api.base import MemberApi
from workflows.api import CitedSourceSerializer
from workflows.presentation import source_as_json
from workflows.review import access, decisions
from workflows.review.answers import ShownAnswer, shown_answers
from workflows.review.audit_record import export_record, with_a_record
from workflows.review.downloads import download_report
from workflows.review.models import Review
from workflows.review.revision import revision_model

FILE = {(200, "*/*"): OpenApiTypes.BINARY}
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
OF_AN_ANSWER = "answers/(?P<number>[0-9]{1,9})/"
NUMBER = [OpenApiParameter("number", int, "path")]


class ReviewSerializer(serializers.ModelSerializer[Review]):
    class Meta:
        model = Review
        fields = ["id", "run", "profile", "started_by", "state", "opened_at", "closed_at"]
        extra_kwargs = {"run": {"help_text": "The id under `answers/`."}}


class ReviewedAnswerSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    version = serializers.IntegerField()
    state = serializers.CharField(help_text="unchanged, changed, revising, rejected, failed or unavailable.")
    label: Any = serializers.CharField()
    text = serializers.CharField(allow_null=True)
    text_before = serializers.CharField(allow_null=True, help_text="What an undo leads to.")
    error = serializers.CharField()
    notices = serializers.ListField(child=serializers.CharField())
    sources = CitedSourceSerializer(many=True)


class AttachmentSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    url = serializers.CharField()


class WholeReviewSerializer(ReviewSerializer):
    request = serializers.CharField()
    version = serializers.IntegerField()
    is_reviewer = serializers.BooleanField()
    may_edit = serializers.BooleanField()
    revision_model = serializers.CharField(allow_null=True)
    warning = serializers.CharField(help_text="Why nobody can confirm it, or empty.")
    attachments = AttachmentSerializer(many=True)
    answers = ReviewedAnswerSerializer(many=True)

    class Meta(ReviewSerializer.Meta):
        fields = [
            *ReviewSerializer.Meta.fields,
            *("request", "version", "is_reviewer", "may_edit", "revision_model", "warning"),
            *("attachments", "answers"),
        ]


class ReviewReasonSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(allow_blank=True, default="")


class ReviewVersionSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(help_text="The one that you read. If it has changed since: 409.")


class ReviewEditSerializer(ReviewVersionSerializer):
    text = serializers.CharField(trim_whitespace=False)


class ReviewRevisionSerializer(ReviewVersionSerializer):
    instruction = serializers.CharField()


class ReviewRejectionSerializer(ReviewVersionSerializer, ReviewReasonSerializer):
    pass


def _as_json(one: ShownAnswer) -> dict[str, Any]:
    section = one.section
    return {
        "number": one.answer.number,
        "version": one.answer.version,
        "state": one.state,
        "label": one.label,
        "text": section.output.text if section else None,
        "text_before": one.before.output.text if section and one.before else None,
        "error": (one.answer.revision_error or section.error) if section else "",
        "notices": section.output.notices if section else [],
        "sources": [source_as_json(source) for source in one.sources],
    }


def _of_an_answer(name: str, shape: type[ReviewVersionSerializer]) -> Any:
    described = extend_schema(request=shape, parameters=NUMBER, responses=ReviewedAnswerSerializer)
    return lambda view: described(action(["post"], detail=True, url_path=OF_AN_ANSWER + name)(view))


class Reviews(MemberApi, GenericViewSet[Any]):
    queryset = Review.objects.none()
    serializer_class = ReviewSerializer
    lookup_value_regex = UUID_PATTERN
    may_conflict = True

    def list(self, request: Request) -> Response:
        """The inbox: the reviews that wait for you, oldest first."""
        return self.paged(access.inbox(self.actor).order_by("opened_at"))

    @extend_schema(responses=ReviewSerializer(many=True))
    @action(["get"], detail=False)
    def records(self, request: Request) -> Response:
        """The reviews whose record you can export, newest first."""
        return self.paged(with_a_record(self.actor))

    @extend_schema(responses=WholeReviewSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        """All answers with their sources, and the `version` to confirm."""
        review = access.open_review(self.actor, pk)
        step, answers = decisions.step_of(review), shown_answers(review)
        files = access.attachments(review).order_by("path")
        assert review.run is not None
        return Response(
            {
                **self.get_serializer(review).data,
                "request": AnswerData.of(review.run).request,
                "version": sum(one.answer.version for one in answers),
                "is_reviewer": access.is_reviewer(self.actor, review),
                "may_edit": step.may_edit,
                "revision_model": revision_model(step) or None,
                "warning": access.why_nobody_may(review),
                "attachments": [{"path": one.path, "url": absolute(viewer_url(one.pk))} for one in files],
                "answers": [_as_json(one) for one in answers],
            }
        )

    def _change(self, change: Any, shape: type[ReviewVersionSerializer], **fixed: Any) -> Response:
        given = self.checked(shape)
        seen = decisions.SeenVersion(self.kwargs["pk"], int(self.kwargs["number"]), given.pop("version"))
        change(actor=self.actor, seen=seen, **given, **fixed)
        return Response(_as_json(shown_answers(access.open_review(self.actor, seen.review), seen.number)[0]))

    @_of_an_answer("edit", ReviewEditSerializer)
    def edit(self, request: Request, pk: str, number: str) -> Response:
        """Replace an answer's text."""
        return self._change(decisions.edit, ReviewEditSerializer)

    @_of_an_answer("revise", ReviewRevisionSerializer)
    def revise(self, request: Request, pk: str, number: str) -> Response:
        """Have a model revise an answer. Its `state` is `revising` until that is done."""
        return self._change(decisions.revise, ReviewRevisionSerializer)

    @_of_an_answer("cancel", ReviewVersionSerializer)
    def cancel(self, request: Request, pk: str, number: str) -> Response:
        """Cancel an answer's running revision. Its text stays as it was."""
        return self._change(decisions.cancel_revision, ReviewVersionSerializer)

    @_of_an_answer("undo", ReviewVersionSerializer)
    def undo(self, request: Request, pk: str, number: str) -> Response:
        """Take back an answer's last edit or revision."""
        return self._change(decisions.undo, ReviewVersionSerializer)

    @_of_an_answer("reject", ReviewRejectionSerializer)
    def reject(self, request: Request, pk: str, number: str) -> Response:
        """Withhold an answer's text from the later steps."""
        return self._change(decisions.set_rejected, ReviewRejectionSerializer, rejected=True)

    @_of_an_answer("restore", ReviewVersionSerializer)
    def restore(self, request: Request, pk: str, number: str) -> Response:
        """Take a rejection back."""
        return self._change(decisions.set_rejected, ReviewVersionSerializer, rejected=False)

    @extend_schema(request=ReviewVersionSerializer, responses={204: None})
    @action(["post"], detail=True)
    def confirm(self, request: Request, pk: str) -> Response:
        """Confirm and continue."""
        decisions.confirm(actor=self.actor, review_id=pk, **self.checked(ReviewVersionSerializer))
        return Response(status=204)

    @extend_schema(request=ReviewReasonSerializer, responses={204: None})
    @action(["post"], detail=True)
    def end(self, request: Request, pk: str) -> Response:
        """End the run. No later step runs."""
        decisions.end(actor=self.actor, review_id=pk, **self.checked(ReviewReasonSerializer))
        return Response(status=204)

    @extend_schema(
        parameters=[OpenApiParameter("form", str, "path", enum=["json", "xlsx"])],
        responses={(200, "application/json"): OpenApiTypes.OBJECT, (200, XLSX): OpenApiTypes.BINARY},
    )
    @action(["get"], detail=True, url_path="record/(?P<form>json|xlsx)")
    def record(self, request: Request, pk: str, form: str) -> HttpResponse:
        """Who changed and confirmed what, and when."""
        return export_record(member=self.actor, review_id=pk, form=form)


class Reports(OwnAnswerApi):
    @extend_schema(
        parameters=[
            OpenApiParameter("form", str, "path", enum=["docx", "md"]),
            OpenApiParameter("step", str, description="A report step's id. Default: the last."),
        ],
        responses=FILE,
    )
    @action(["get"], detail=True, url_path="report/(?P<form>docx|md)")
    def download(self, request: Request, pk: str, form: str) -> HttpResponse:
        """A workflow's final document."""
        return download_report(
            member=self.actor, run_id=pk, step_id=request.query_params.get("step"), form=form
        )
