"""A workflow's definition and the platform's web search, by REST."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.blueprints import blueprint_named
from agents.profiles import checked_settings
from tenants.api.base import AdminApi, PlatformApi
from workflows.editor.advice import advice_on
from workflows.editor.persistence import revision_of, save_workflow, workflow_profile
from workflows.editor.searxng import probe_web_search, set_web_search, web_search_address
from workflows.settings import BLUEPRINT, definition_of


class WorkflowFaultSerializer(serializers.Serializer[Any]):
    step = serializers.CharField()
    field = serializers.CharField()
    message = serializers.CharField()


class WorkflowSerializer(serializers.Serializer[Any]):
    definition = serializers.DictField(help_text="Its schema is in the blueprint's `settings_schema`.")
    revision = serializers.CharField(help_text="Send the one that you read. An outdated one gets 409.")
    faults = WorkflowFaultSerializer(many=True, read_only=True)
    warnings = WorkflowFaultSerializer(many=True, read_only=True)


class Workflow(AdminApi):
    """The steps of a profile of the blueprint `workflow`."""

    serializer_class = WorkflowSerializer
    http_method_names = ["get", "put"]
    may_conflict = True

    def get(self, request: Request, slug: str) -> Response:
        profile = workflow_profile(slug=slug)
        definition = definition_of(profile)
        checked = advice_on(definition, actor=self.actor, profile=profile)
        stored = {"definition": definition.model_dump(mode="json"), "revision": revision_of(definition)}
        return self.shown({**stored, "faults": checked.errors, "warnings": checked.warnings})

    def put(self, request: Request, slug: str) -> Response:
        profile, sent = workflow_profile(slug=slug), self.checked()
        settings: Any = checked_settings(blueprint_named(BLUEPRINT), {"definition": sent["definition"]})
        save_workflow(
            actor=self.actor, profile=profile, definition=settings.definition, revision=sent["revision"]
        )
        return self.get(request, slug)


class WebSearchSerializer(serializers.Serializer[Any]):
    address = serializers.CharField(allow_blank=True, help_text="Empty switches the web search off.")


class WebSearchSetting(PlatformApi):
    """The address of the SearXNG server that workflows search the web with."""

    serializer_class = WebSearchSerializer

    def get(self, request: Request) -> Response:
        return self.shown({"address": web_search_address()})

    def patch(self, request: Request) -> Response:
        if sent := self.checked():
            set_web_search(actor=self.actor, **sent)
        return self.get(request)


class WebSearchTestSerializer(serializers.Serializer[Any]):
    works = serializers.BooleanField()
    text = serializers.CharField()


class WebSearchTest(PlatformApi):
    """Make one search, to find out whether the server answers in JSON."""

    serializer_class = WebSearchTestSerializer

    @extend_schema(request=None)
    def post(self, request: Request) -> Response:
        works, text = probe_web_search()
        return self.shown({"works": works, "text": text})


urlpatterns = [
    path("admin/profiles/<slug:slug>/workflow/", Workflow.as_view(), name="admin-workflow"),
    path("platform/web-search/", WebSearchSetting.as_view(), name="platform-web-search"),
    path("platform/web-search/test/", WebSearchTest.as_view(), name="platform-web-search-test"),
]
