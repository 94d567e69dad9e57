"""A workflow's run over REST: its steps and items with their answers, and retrying an item."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.own_answers import OwnAnswerApi
from jobs.models import Run
from knowledge.scope import Scope
from workflows.definition import LoopStep
from workflows.models import State
from workflows.output_access import own_workflow
from workflows.presentation import source_as_json
from workflows.retry import retry_item
from workflows.run_status import StepAnswer, StepLine, item_answers, step_answer, step_lines


class CitedSourceSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    path = serializers.CharField(required=False, help_text="A document's.")
    title = serializers.CharField(required=False, help_text="A web page's.")
    page = serializers.IntegerField(allow_null=True)
    url = serializers.CharField()


class WorkflowOutputSerializer(serializers.Serializer[Any]):
    state = serializers.CharField(help_text="pending, running, waiting, done, failed or stopped.")
    activity = serializers.CharField(help_text="What it does now, or why it failed.")
    text = serializers.CharField(help_text="Markdown, in which [n] cites the source of that number.")
    data: Any = serializers.JSONField(allow_null=True, help_text="The fields or rows, if it has any.")
    sources = CitedSourceSerializer(many=True)
    notices = serializers.ListField(child=serializers.CharField())
    withheld = serializers.CharField(help_text="Why you are not shown its text, or empty.")


class WorkflowItemSerializer(WorkflowOutputSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    queries = serializers.ListField(child=serializers.CharField())


class WorkflowStepSerializer(WorkflowOutputSerializer):
    id = serializers.CharField()
    kind = serializers.CharField()
    name = serializers.CharField()
    items = WorkflowItemSerializer(many=True)


class WorkflowRunSerializer(serializers.Serializer[Any]):
    state = serializers.CharField()
    steps = WorkflowStepSerializer(many=True)


def _answer(answer: StepAnswer, line: Any) -> dict[str, Any]:
    sources = [source_as_json(source) for source in answer.sources]
    return {**vars(answer), "sources": sources, "state": line.state, "activity": line.activity}


def _step(run: Run, line: StepLine, scope: Scope) -> dict[str, Any]:
    """A loop has no text of its own, only that of its items."""
    step, answer, items = line.step, StepAnswer(notices=line.notices), []
    if isinstance(step, LoopStep):
        answers = item_answers(run, step, [one.item for one in line.items], scope)
        items = [
            {"id": one.item.pk, "name": one.label, **_answer(its, one)}
            for one, its in zip(line.items, answers, strict=True)
        ]
    elif line.state == State.DONE:
        answer = step_answer(run, step.id, scope)
    return {"id": step.id, "kind": step.kind, "name": step.title, "items": items, **_answer(answer, line)}


class WorkflowRuns(OwnAnswerApi):
    serializer_class = WorkflowRunSerializer

    @action(["get"], detail=True)
    def workflow(self, request: Request, pk: str) -> Response:
        """The steps of a workflow's answer and the items of its loops, under your current permissions."""
        run, scope = own_workflow(self.actor, pk).run, Scope.for_member(self.actor)
        return self.shown(
            {"state": run.state, "steps": [_step(run, s, scope) for s in step_lines(run, scope)]}
        )

    @extend_schema(request=None)
    @action(["post"], detail=True, url_path=r"items/(?P<item>[0-9]{1,18})/retry")
    def retry(self, request: Request, pk: str, item: str) -> Response:
        """Run a failed item again. The steps after its loop follow."""
        retry_item(member=self.actor, run_id=pk, item_id=int(item))
        return self.workflow(request, pk)
