"""Searches the web through the sysadmin's SearXNG. It asks that server alone, and fetches no result page."""

import json
import re
import time
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from jobs.work import RetryLater
from providers.addresses import parse_address
from providers.connection import is_address
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import User
from tenants.roles import require_sysadmin
from tenants.storable import UNSTORABLE
from workflows.editor.models import WebSearch

if TYPE_CHECKING:
    import httpx2

SECONDS = 20.0
MOST_BYTES = 2 * 1024 * 1024
LONGEST_QUERY, LONGEST_TITLE, LONGEST_SNIPPET, LONGEST_URL = 500, 300, 1000, 2000
# At the start of a word, SearXNG takes these as commands: another engine, a redirect, a language, a timeout.
_COMMAND = re.compile(r"(?<!\S)[!:<]+")


@dataclass(frozen=True)
class WebHit:
    title: str
    url: str
    snippet: str


def web_search_address() -> str:
    return WebSearch.objects.filter(tenant=None).values_list("address", flat=True).first() or ""


def web_search_is_set() -> bool:
    return bool(web_search_address())


@transaction.atomic
def set_web_search(*, actor: User | None, address: str) -> None:
    """An empty address switches the web search off."""
    require_sysadmin(actor)
    address = address.strip().removesuffix("/").removesuffix("/search")
    if address == web_search_address():
        return
    if not address:
        WebSearch.objects.filter(tenant=None).delete()
        audit(actor, "web_search.removed")
        return
    if len(address) > 500 or "*" in address or not parse_address(address):
        raise Refusal(_("Write the address like https://search.example.com, without ? or @."))
    WebSearch.objects.update_or_create(tenant=None, defaults={"address": address})
    audit(actor, "web_search.set", address=address)


def search_web(query: str, *, limit: int, language: str = "") -> list[WebHit]:
    """Raises `RetryLater` for a temporary failure, and `Refusal` for any other."""
    if not (address := web_search_address()):
        raise Refusal(_("No web search is set up. A sysadmin can set one."))
    if not (query := _line(_COMMAND.sub("", UNSTORABLE.sub("", query)), LONGEST_QUERY)):
        raise Refusal(_("The query of the web search is empty."))
    form = {"q": query, "format": "json", **({"language": language} if language else {})}
    try:
        reply = json.loads(_ask(f"{address}/search", form))
        results = [result for result in reply["results"] if _has_link(result)]
    except (ValueError, TypeError, LookupError, RecursionError):
        raise _not_searxng() from None
    # SearXNG answers 200 even if every engine behind it failed, which must not look like "nothing found".
    if not results and reply.get("unresponsive_engines"):
        raise RetryLater(_("The search engines behind the web search did not answer. Try again later."))
    hits: dict[str, WebHit] = {}
    for result in results:
        url, title = result["url"], _line(result.get("title"), LONGEST_TITLE)
        hits.setdefault(url, WebHit(title or url, url, _line(result.get("content"), LONGEST_SNIPPET)))
    return list(hits.values())[:limit]


def probe_web_search() -> tuple[bool, str]:
    """Whether a search works, and a sentence on it."""
    try:
        hits = search_web("searxng", limit=20)
    except (Refusal, RetryLater) as fault:
        return False, str(fault)
    return True, _("The web search answers. Results: %(count)s.") % {"count": len(hits)}


@cache
def _client() -> "httpx2.Client":
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx2

    # All tenants share it, so it keeps no cookie.
    return httpx2.Client(follow_redirects=False, cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])))


def _ask(url: str, form: dict[str, str]) -> bytes:
    """By POST, which keeps the query out of the access logs on the way."""
    import httpx2

    deadline, body = time.monotonic() + SECONDS, bytearray()
    try:
        with _client().stream("POST", url, data=form, timeout=SECONDS) as response:
            _require_success(response.status_code)
            for piece in response.iter_bytes():
                body += piece
                if len(body) > MOST_BYTES:
                    message = _("The reply of the web search is larger than %(limit)s MB. Tell a sysadmin.")
                    raise Refusal(message % {"limit": MOST_BYTES // 2**20})
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("The reply takes too long.")
    except (httpx2.RequestError, httpx2.InvalidURL):
        raise RetryLater(_("The web search does not answer. A sysadmin can check its address.")) from None
    return bytes(body)


def _require_success(status: int) -> None:
    if status == 403:
        raise Refusal(
            _(
                "The web search refuses to answer in JSON. A sysadmin must add “json” to search.formats "
                "in SearXNG's settings.yml."
            )
        )
    if status == 429:
        raise RetryLater(
            _("The web search limits requests. A sysadmin can let this server pass SearXNG's limiter.")
        )
    if status >= 500:
        raise RetryLater(_("The web search reports the error %(code)s. Try again later.") % {"code": status})
    if status != 200:
        raise _not_searxng()


def _not_searxng() -> Refusal:
    return Refusal(_("The web search does not answer as SearXNG does. A sysadmin can check its address."))


def _has_link(result: Any) -> bool:
    url = result.get("url") if isinstance(result, dict) else None
    return isinstance(url, str) and len(url) <= LONGEST_URL and is_address(url)


def _line(value: Any, longest: int) -> str:
    text = UNSTORABLE.sub("", value) if isinstance(value, str) else ""
    return Truncator(" ".join(text.split())).chars(longest)
