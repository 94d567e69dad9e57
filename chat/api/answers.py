"""An answer's state and prose, its events, and stopping and resuming it."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents import resumption
from agents.answer_basis import shown_answer
from agents.api.own_answers import OwnAnswerApi
from agents.models import Message
from agents.progress import lines_of
from jobs.events import events_after
from jobs.runs import stop_run
from knowledge.scope import Scope


class AnswerSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="run_id")
    thread = serializers.UUIDField(source="thread_id")
    request = serializers.CharField()
    state = serializers.CharField(source="run.state", help_text="running, waiting, done, failed or stopped.")
    text = serializers.SerializerMethodField(help_text="The prose, as Markdown.")
    error = serializers.CharField(source="run.error")
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(source="run.ended_at", allow_null=True)

    def get_text(self, message: Message) -> str:
        return shown_answer(message, Scope.for_member(message.thread.member))


class EventQuery(serializers.Serializer[Any]):
    after = serializers.IntegerField(min_value=0, default=0, help_text="The last number that you have.")


class EventSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    kind = serializers.CharField()
    text = serializers.CharField()
    done = serializers.IntegerField(allow_null=True)
    total = serializers.IntegerField(allow_null=True)


class EventBatchSerializer(serializers.Serializer[Any]):
    events = EventSerializer(many=True)
    after = serializers.IntegerField(help_text="What to ask with next.")
    ended = serializers.BooleanField(help_text="The answer has ended, and no event follows.")


class Answers(OwnAnswerApi):
    """An answer in one of your threads."""

    serializer_class = AnswerSerializer

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.shown(self.get_object())

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def stop(self, request: Request, pk: str) -> Response:
        """Stop it. What it has found stays."""
        stop_run(self.get_object().run)
        return self.shown(self.get_object())

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def resume(self, request: Request, pk: str) -> Response:
        """Resume a failed extraction or workflow. Follow the answer that is returned, which may be new."""
        return self.shown(resumption.resume(member=self.actor, run_id=pk))

    @extend_schema(parameters=[EventQuery])
    @action(["get"], detail=True, serializer_class=EventBatchSerializer)
    def events(self, request: Request, pk: str) -> Response:
        """Up to 1,000 events after a number, without those about documents that you cannot read."""
        run, after = self.get_object().run, self.checked(EventQuery)["after"]
        events = events_after(run.pk, after)
        after = events[-1].number if events else after
        lines = lines_of(events, Scope.for_member(self.actor))
        return self.shown({"events": lines, "after": after, "ended": run.ended and after >= run.last_event})
