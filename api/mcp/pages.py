"""The page behind a collection's terminal icon: its system prompts, and the clients' configuration."""

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from api.mcp import PATH
from api.mcp.clients import KEY, Snippet, configurations
from api.mcp.extraction_calls import viewer_notice
from knowledge.datasets.switch import queries_enabled
from knowledge.models import Collection
from knowledge.scope import Scope
from providers.prompt_files import Prompts
from tenants.middleware import MemberRequest, member_view

prompt = Prompts(__file__)


def system_prompt(collection: Collection, length: str, language: str) -> str:
    kind = "datasets" if collection.datasets else "documents"
    return prompt(f"{kind}_{length}.{language}", collection=collection.name)


@require_safe
@member_view
def connect(request: MemberRequest, name: str) -> HttpResponse:
    collection = Scope.for_member(request.member).listed_collection(name)
    language = "de" if get_language() == "de" else "en"
    url = settings.PUBLIC_URL + PATH
    prompts = [
        Snippet(
            _("Minimal"),
            _("The assistant always uses this collection."),
            system_prompt(collection, "minimal", language),
        ),
        Snippet(
            _("Full"),
            _("It also sets the answer's format and asks for sources."),
            system_prompt(collection, "full", language),
        ),
    ]
    context = {
        "collection": collection,
        "prompts": prompts,
        "clients": configurations(url, language),
        "address": Snippet(
            "", _("Add this address as a connector or MCP server. It then asks you to sign in."), url
        ),
        "placeholder": KEY,
        "disclosure": viewer_notice(request.member),
        "switched_off": collection.datasets and not queries_enabled(),
    }
    return render(request, "mcp/connect.html", context)


app_name = "mcp"
urlpatterns = [path("<slug:name>/", connect, name="connect")]
