"""The admin's pages: a tenant admin's editor, and the sysadmin's web search."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from tenants.adminsite.forms import form_page, posted
from tenants.adminsite.sites import SidebarLink, platform_site, tenant_site
from workflows.editor.page import editor_page
from workflows.editor.searxng import probe_web_search, set_web_search, web_search_address

WEB_SEARCH = SidebarLink(
    "platform",
    gettext_lazy("Web search"),
    "language",
    gettext_lazy("The SearXNG server that workflows search the web with."),
    60,
)

tenant_site.page("agents/profile/<int:profile_id>/steps/", "workflow_editor")(editor_page)


class WebSearchForm(forms.Form):
    address = forms.CharField(
        label=gettext_lazy("Address of SearXNG"),
        required=False,
        help_text=gettext_lazy(
            "Such as https://search.example.com. Its settings.yml must list “json” under search.formats. "
            "Leave this empty to switch the web search off."
        ),
    )


@platform_site.page("web-search/", "web_search", WEB_SEARCH)
def web_search_page(request: Any) -> HttpResponse:
    def save(data: dict[str, Any]) -> str:
        set_web_search(actor=request.user, address=data["address"])
        return platform_site.url("web_search")

    form = WebSearchForm(posted(request), initial={"address": web_search_address()})
    response = form_page(
        platform_site,
        request,
        form,
        title=WEB_SEARCH.title,
        intro=_("Every tenant's workflows can send queries there. No result page is fetched."),
        save=save,
        done=_("Saved."),
        template="workflows/editor/web_search.html",
    )
    # Test after saving, so that no transaction stays open during the slow request.
    if "test" in request.POST and not form.errors:
        works, text = probe_web_search()
        messages.add_message(request, messages.SUCCESS if works else messages.ERROR, text)
    return response
