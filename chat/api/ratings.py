"""A member's rating of an answer, and an admin's counts."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from agents.api.own_answers import OwnAnswerApi
from agents.models import Profile
from chat.models import Rating
from chat.ratings import rate, rating_of, ratings_by_profile, remove_rating
from tenants.api.base import AdminApi


class RatingSerializer(serializers.Serializer[Any]):
    thumb = serializers.ChoiceField(Rating.Thumb.values, allow_null=True, help_text="Null for no rating.")
    comment = serializers.CharField(max_length=Rating.LONGEST_COMMENT, allow_blank=True, required=False)
    handed_in = serializers.BooleanField(required=False, help_text="Admins may read the thread up to here.")


class ProfileRatingsSerializer(serializers.Serializer[Any]):
    profile = serializers.CharField(source="slug")
    name = serializers.CharField()
    answers = serializers.IntegerField()
    up = serializers.IntegerField()
    down = serializers.IntegerField()
    handed_in = serializers.IntegerField(help_text="How many threads were handed in.")


class AnswerRating(OwnAnswerApi):
    serializer_class = RatingSerializer

    @action(["get"], detail=True)
    def rating(self, request: Request, pk: str) -> Response:
        """Your rating of the answer."""
        return self.shown(rating_of(self.get_object()) or {"thumb": None, "comment": "", "handed_in": False})

    @rating.mapping.post
    def set_rating(self, request: Request, pk: str) -> Response:
        """Rate it. What you leave out stays as it is."""
        return self.shown(rate(actor=self.actor, message=self.get_object(), **self.checked()))

    @extend_schema(responses={204: None})
    @rating.mapping.delete
    def delete_rating(self, request: Request, pk: str) -> Response:
        """Remove the rating and its comment, and take back what was handed in."""
        remove_rating(actor=self.actor, message=self.get_object())
        return Response(status=204)


class ProfileRatings(AdminApi, GenericViewSet[Any]):
    """The thumbs that each profile's answers got."""

    queryset = Profile.objects.none()
    serializer_class = ProfileRatingsSerializer

    def list(self, request: Request) -> Response:
        return self.paged(ratings_by_profile(self.actor))
