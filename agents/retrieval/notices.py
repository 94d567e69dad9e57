"""Messages for a retrieval's notices: fallbacks, limits and removed citations."""

from typing import Any

from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django_stubs_ext import StrOrPromise

from agents.thread_scope import NARROWED

_SENTENCES: dict[str, StrOrPromise] = {
    "search_failed": _("Agentic search failed, so classic retrieval answered. %(reason)s"),
    "check_failed": _("The suitability check failed, so classic retrieval answered. %(reason)s"),
    "nothing_usable": _("Agentic search found no suitable passage, so classic retrieval answered."),
    "no_search_model": _("Agentic search needs a model, so classic retrieval answered."),
    "round_limit": _(
        "The search reached its limit of rounds (%(limit)s). The best passages so far were used."
    ),
    "call_limit": _(
        "The search reached its limit of tool calls (%(limit)s). The best passages so far were used."
    ),
    "no_choice": _("The search model chose no passages. The best passages so far were used."),
    "fitted": _("Earlier messages or long results were shortened to fit the model's context."),
    "outside": _("Not searched, because it does not exist or you have no access to it: %(names)s"),
    "inherited": NARROWED,
    "search": "%(text)s",
}


def notice_message(notice: dict[str, Any]) -> str:
    if notice["code"] == "removed":
        sentence = ngettext(
            "%(count)s citation was removed, because it named no retrieved passage.",
            "%(count)s citations were removed, because they named no retrieved passage.",
            notice["count"],
        )
        return sentence % notice
    return str(_SENTENCES[notice["code"]]) % notice
