"""Estimates, starts, shows, stops and deletes the comparisons of models on a checked table."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from jobs.runs import stop_run
from tables.api.base import SavedTableApi
from tables.evaluation.checked_documents import MOST_DOCUMENTS
from tables.evaluation.estimates import estimate
from tables.evaluation.presentation import estimate_json, report_json
from tables.evaluation.report import report_of
from tables.evaluation.runs import delete_evaluation, evaluation_of, evaluations_of, start_evaluation
from tables.results.models import Role

_ONE = "evaluations/(?P<number>[0-9]{1,18})"


class SampleSizeSerializer(serializers.Serializer[Any]):
    documents = serializers.IntegerField(min_value=1, max_value=MOST_DOCUMENTS, default=MOST_DOCUMENTS)


class NewEvaluationSerializer(SampleSizeSerializer):
    models = serializers.ListField(child=serializers.CharField(), help_text="Names from the estimate.")


class _ModelUsageSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="`none` stands for no model.")
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = serializers.CharField(allow_null=True, help_text="Null where no price is set.")
    currency = serializers.CharField(allow_null=True)


class ModelEstimateSerializer(_ModelUsageSerializer):
    current = serializers.BooleanField(help_text="The table reads with it.")


class EvaluationEstimateSerializer(serializers.Serializer[Any]):
    documents = serializers.IntegerField()
    checked_documents = serializers.IntegerField()
    models = ModelEstimateSerializer(many=True)


class ColumnScoreSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    cells = serializers.IntegerField()
    right_cells = serializers.IntegerField()


class ModelScoreSerializer(_ModelUsageSerializer, ColumnScoreSerializer):
    columns = ColumnScoreSerializer(many=True)
    rows = serializers.IntegerField()
    missed_rows = serializers.IntegerField()
    extra_rows = serializers.IntegerField()
    silent_errors = serializers.IntegerField()
    seconds = serializers.FloatField()
    failures = serializers.ListField(child=serializers.DictField(), help_text="Each has `path` and `reason`.")
    differences = serializers.ListField(
        child=serializers.DictField(),
        help_text="`path`, `kind` (wrong, missed, extra), `column`, `silent`, `expected` and `found`.",
    )


class EvaluationSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    state = serializers.CharField(source="run.state", help_text="running, done, failed or stopped.")
    error = serializers.CharField(source="run.error")
    created_at = serializers.DateTimeField(source="run.created_at")


class EvaluationReportSerializer(EvaluationSerializer):
    done = serializers.IntegerField()
    total = serializers.IntegerField()
    documents = serializers.IntegerField()
    left_out = serializers.IntegerField()
    models = ModelScoreSerializer(many=True, help_text="Empty while it runs.")


class TableEvaluations(SavedTableApi):
    serializer_class = EvaluationReportSerializer
    pagination_class = None

    def _report(self, number: int, status: int = 200) -> Response:
        opened = self.opened(Role.EDITOR)
        return Response(report_json(report_of(opened, evaluation_of(opened, number))), status)

    @extend_schema(parameters=[SampleSizeSerializer], responses=EvaluationEstimateSerializer)
    @action(["get"], detail=True, url_path="evaluations/estimate")
    def estimate(self, request: Request, pk: str) -> Response:
        """The models that you may choose, and what each would cost."""
        return Response(
            estimate_json(estimate(self.opened(Role.EDITOR), **self.checked(SampleSizeSerializer)))
        )

    @extend_schema(operation_id="tables_evaluations_list", responses=EvaluationSerializer(many=True))
    @action(["get"], detail=True)
    def evaluations(self, request: Request, pk: str) -> Response:
        """Your comparisons of models on this table."""
        return Response(EvaluationSerializer(evaluations_of(self.opened()), many=True).data)

    @extend_schema(request=NewEvaluationSerializer, responses={201: EvaluationReportSerializer})
    @evaluations.mapping.post
    def start(self, request: Request, pk: str) -> Response:
        """Read the checked documents with these models. The table stays as it is."""
        opened = self.opened(Role.EDITOR)
        return self._report(start_evaluation(opened, **self.checked(NewEvaluationSerializer)).pk, 201)

    @action(["get"], detail=True, url_path=_ONE)
    def evaluation(self, request: Request, pk: str, number: str) -> Response:
        """Its progress and, once it has ended, each model's result."""
        return self._report(int(number))

    @extend_schema(responses={204: None})
    @evaluation.mapping.delete
    def remove(self, request: Request, pk: str, number: str) -> Response:
        """Delete it, with all that it has read."""
        delete_evaluation(evaluation_of(self.opened(), int(number)))
        return Response(status=204)

    @extend_schema(request=None)
    @action(["post"], detail=True, url_path=f"{_ONE}/stop")
    def stop(self, request: Request, pk: str, number: str) -> Response:
        """Stop it. The documents that all models have read are compared."""
        stop_run(evaluation_of(self.opened(), int(number)).run)
        return self._report(int(number))
