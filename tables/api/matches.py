"""Makes, changes and deletes matches, gives their results, and takes people's decisions."""

from functools import partial
from typing import Any

from django.http import HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import ValidationError
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from knowledge.datasets.catalogue import name_of, tables_of
from knowledge.datasets.models import Sheet
from knowledge.scope import Scope, not_available
from tables.matching import actions
from tables.matching.access import OpenMatch, matches_for, open_match
from tables.matching.as_json import json_parts
from tables.matching.exports import download_of
from tables.matching.models import Match
from tables.matching.plans import Source, match_of
from tables.matching.result import PLACES, Result
from tables.matching.rules import KINDS, SIDES, Rule
from tables.results.access import open_table
from tables.results.as_json import write_parts
from tables.results.exports import written_json
from tables.results.locales import Formats, browser_formats
from tables.results.models import LONGEST_TITLE, Role
from tenants.api.base import MemberApi
from tenants.audit import audit
from tenants.errors import Refusal

MATCH_KINDS, MATCH_PLACES = list(KINDS), list(PLACES)


class MatchSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    title = serializers.CharField(max_length=LONGEST_TITLE)
    left_table = serializers.IntegerField(source="left_table_id", read_only=True, allow_null=True)
    right_table = serializers.IntegerField(source="right_table_id", read_only=True, allow_null=True)
    rule = serializers.DictField(source="rule_data", help_text="The keys that are given replace the rule's.")
    created_at = serializers.DateTimeField(read_only=True)


class MatchSideSerializer(serializers.Serializer[Any]):
    table = serializers.IntegerField(required=False, min_value=1, max_value=10**18)
    place = serializers.CharField(required=False, help_text="A collection's name, perhaps with “/folder”.")
    dataset = serializers.CharField(required=False, help_text="A collection's name, a slash and a table's.")


class NewMatchSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(MATCH_KINDS)
    left = MatchSideSerializer()
    right = MatchSideSerializer()


class MatchPageSerializer(serializers.Serializer[Any]):
    only = serializers.ChoiceField(MATCH_PLACES, required=False)
    offset = serializers.IntegerField(default=0, min_value=0)
    limit = serializers.IntegerField(required=False, min_value=0, help_text="Of groups and lone rows.")


class MatchDecisionSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    left = serializers.ListField(child=serializers.CharField(), write_only=True, help_text="Rows' keys.")
    right = serializers.ListField(child=serializers.CharField(), write_only=True)
    together = serializers.BooleanField(default=True, help_text="False splits the rows.")
    by = serializers.CharField(read_only=True)
    at = serializers.DateTimeField(read_only=True)


class Matches(MemberApi, GenericViewSet[Any]):
    queryset = Match.objects.none()
    serializer_class = MatchSerializer
    lookup_value_regex = "[0-9]{1,18}"
    may_conflict = True

    def _opened(self, needs: Role = Role.READER) -> OpenMatch:
        return open_match(self.actor, int(self.kwargs["pk"]), needs=needs)

    def _formats(self) -> Formats:
        return browser_formats(self.request.headers.get("Accept-Language", ""))

    def _source(self, given: dict[str, Any]) -> Source:
        if len(given) != 1:
            raise Refusal(_("Give each side as exactly one of “table”, “place” and “dataset”."))
        if "table" in given:
            return open_table(self.actor, given["table"]).table
        scope = Scope.for_member(self.actor)
        name, _slash, rest = next(iter(given.values())).strip("/").partition("/")
        collection = scope.listed_collection(name)
        if "place" in given:
            return scope.folder(collection, rest) if rest else collection
        tables = tables_of(scope, collection)
        if not (sheet_id := tables[name_of(tables, rest)].sheet_id):
            raise not_available(rest)
        return Sheet.objects.get(pk=sheet_id)

    def list(self, request: Request) -> Response:
        """The matches of which the caller may open both sides."""
        return self.paged(matches_for(self.actor).order_by("pk"))

    @extend_schema(request=NewMatchSerializer)
    def create(self, request: Request) -> Response:
        """Match two sides, with a rule that is guessed from their columns. A place gets a new table."""
        given = self.checked(NewMatchSerializer)
        left, right = (self._source(given[side]) for side in SIDES)
        return self.shown(match_of(actor=self.actor, kind=given["kind"], left=left, right=right), 201)

    def retrieve(self, request: Request, pk: str) -> Response:
        """One match, with its rule."""
        return self.shown(self._opened().match)

    def partial_update(self, request: Request, pk: str) -> Response:
        """Change its title or rule."""
        match, given = self._opened(Role.EDITOR).match, self.checked()
        try:
            rule = Rule.model_validate(match.rule_data | given["rule_data"]) if "rule_data" in given else None
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
            raise serializers.ValidationError({"rule": faults}) from None
        return self.shown(
            actions.update_match(actor=self.actor, match_id=match.pk, title=given.get("title"), rule=rule)
        )

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete it with its decisions. Its tables stay."""
        actions.delete_match(actor=self.actor, match_id=int(pk))
        return Response(status=204)

    @extend_schema(parameters=[MatchPageSerializer], responses=OpenApiTypes.OBJECT)
    @action(["get"], detail=True)
    def result(self, request: Request, pk: str) -> HttpResponseBase:
        """Worked out from the rows that the caller may read. `pending` counts documents still to be read."""
        opened, given = self._opened(), self.checked(MatchPageSerializer)
        result = Result(opened.match, opened.scope)
        pairings = [each for each in result.pairings if given.get("only", each.place) == each.place]
        audit(self.actor, "match.exported", match=opened.match.pk, format="json")
        parts = json_parts(result, self._formats(), pairings[given["offset"] :][: given.get("limit")])
        return written_json(partial(write_parts, parts))

    @extend_schema(
        parameters=[OpenApiParameter("form", str, "path", enum=["csv", "xlsx"])],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    @action(["get"], detail=True, url_path="export/(?P<form>csv|xlsx)")
    def export(self, request: Request, pk: str, form: str) -> HttpResponseBase:
        """The result as a file."""
        return download_of(self._opened(), form, self._formats())

    @extend_schema(request=MatchDecisionSerializer, responses={201: MatchDecisionSerializer})
    @action(["post"], detail=True)
    def decisions(self, request: Request, pk: str) -> Response:
        """Accept or make a match of these rows, or split them."""
        self._opened(Role.REVIEWER)
        decision = actions.decide(actor=self.actor, match_id=int(pk), **self.checked(MatchDecisionSerializer))
        return Response(MatchDecisionSerializer(decision).data, 201)

    @extend_schema(parameters=[OpenApiParameter("decision", int, "path")], responses={204: None})
    @action(["delete"], detail=True, url_path="decisions/(?P<decision>[0-9]{1,18})")
    def decision(self, request: Request, pk: str, decision: str) -> Response:
        """Undo a decision."""
        actions.undo_decision(actor=self.actor, match_id=int(pk), decision_id=int(decision))
        return Response(status=204)
