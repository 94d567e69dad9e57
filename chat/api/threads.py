"""A member's profiles and threads, and asking in one."""

from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from agents.api.own_answers import UUID_PATTERN
from agents.models import Thread
from agents.profiles import usable_profile, usable_profiles
from agents.threads import ask, delete_thread, own_thread, start_thread
from chat.api.answers import AnswerSerializer
from chat.thread_list import matching_threads, rename_thread
from knowledge.api.documents import UploadField
from tenants.api.base import MemberApi


class UsableProfileSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    name = serializers.CharField()
    blueprint = serializers.CharField()
    conversation_viewer = serializers.BooleanField(
        source="settings.conversation_viewer",
        default=False,
        help_text="The tenant's admins can read the threads, if they may read the documents used.",
    )


class UsableProfiles(MemberApi, GenericViewSet[Any]):
    """The profiles that you can ask."""

    serializer_class = UsableProfileSerializer

    def list(self, request: Request) -> Response:
        return self.paged(usable_profiles(self.actor).order_by("name", "pk"))


class ThreadSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(read_only=True)
    title = serializers.CharField()
    profile = serializers.CharField(source="profile.slug", read_only=True, allow_null=True)
    changed_at = serializers.DateTimeField(read_only=True)


class ThreadQuery(serializers.Serializer[Any]):
    q = serializers.CharField(required=False, help_text="Words in the title, a request or an answer's prose.")


class QuestionSerializer(serializers.Serializer[Any]):
    text = serializers.CharField()
    file = serializers.ListField(child=UploadField(), required=False, help_text="Attachments (multipart).")


class FirstQuestionSerializer(QuestionSerializer):
    profile = serializers.CharField(help_text="A profile's slug.")


class Threads(MemberApi, GenericViewSet[Any]):
    """Your threads, latest first."""

    serializer_class = ThreadSerializer
    queryset = Thread.objects.none()
    lookup_value_regex = UUID_PATTERN
    parser_classes = [*MemberApi.parser_classes, MultiPartParser]

    def get_object(self) -> Thread:
        return own_thread(self.actor, self.kwargs["pk"])

    def _asked(self, thread: Thread, given: dict[str, Any]) -> Response:
        message = ask(thread=thread, text=given["text"], files=given.get("file", ()))
        return Response(AnswerSerializer(message).data, 201)

    @extend_schema(parameters=[ThreadQuery])
    def list(self, request: Request) -> Response:
        words = self.checked(ThreadQuery).get("q", "")
        return self.paged(matching_threads(self.actor, words).select_related("profile"))

    @extend_schema(request=FirstQuestionSerializer, responses={201: AnswerSerializer})
    def create(self, request: Request) -> Response:
        """Start a thread with its first request. The answer runs in the background."""
        given = self.checked(FirstQuestionSerializer)
        with transaction.atomic():
            profile = usable_profile(self.actor, given["profile"])
            return self._asked(start_thread(member=self.actor, profile=profile), given)

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.shown(self.get_object())

    def partial_update(self, request: Request, pk: str) -> Response:
        """Rename it."""
        thread = self.get_object()
        rename_thread(thread=thread, title=self.checked().get("title", thread.title))
        return self.shown(thread)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete it with its answers and attachments."""
        delete_thread(thread=self.get_object())
        return Response(status=204)

    @extend_schema(responses=AnswerSerializer(many=True))
    @action(["get"], detail=True, serializer_class=AnswerSerializer)
    def answers(self, request: Request, pk: str) -> Response:
        """Its requests with their answers, oldest first."""
        return self.paged(self.get_object().messages.select_related("run"))

    @extend_schema(request=QuestionSerializer, responses={201: AnswerSerializer})
    @answers.mapping.post
    def follow_up(self, request: Request, pk: str) -> Response:
        """Ask again in this thread."""
        return self._asked(self.get_object(), self.checked(QuestionSerializer))
