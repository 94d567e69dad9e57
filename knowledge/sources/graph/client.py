"""Talks to Microsoft's servers: tokens, pages, throttling and downloads."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import IO, Any
from urllib.parse import urljoin, urlsplit

import msal
import requests
from django.conf import settings

from knowledge.source_lock import has_sharepoint
from knowledge.sources.graph.credentials import client_credential
from knowledge.sources.models import Source
from knowledge.sources.problems import SourceProblem, TemporaryProblem
from parsing.formats.registry import check_size
from providers.keys import decrypt_key
from providers.rejections import retry_after
from providers.types import Refused

Json = dict[str, Any]
TIMEOUT = (10, 60)
MOST_REDIRECTS = 5


class GraphError(Exception):
    """An HTTP error response. The caller decides what it means."""

    def __init__(self, status: int, location: str = "") -> None:
        super().__init__(status)
        self.status, self.location = status, location


def _origin(url: str) -> str:
    return "{}://{}".format(*urlsplit(url)[:2])


def _json(response: requests.Response) -> Json:
    with suppress(ValueError):
        if isinstance(body := response.json(), dict):
            return body
    raise SourceProblem("bad_reply", f"HTTP {response.status_code}")


def _session() -> requests.Session:
    session = requests.Session()
    # Otherwise requests would take a password from the server's .netrc.
    session.auth = lambda request: request
    return session


def _send(session: requests.Session, method: str, url: str, **options: Any) -> requests.Response:
    if urlsplit(url).scheme not in ("https", urlsplit(settings.GRAPH_URL).scheme):
        raise SourceProblem("bad_reply", "no HTTPS")
    options.update(timeout=TIMEOUT, allow_redirects=False)
    try:
        response = session.request(method, url, **options)
    except requests.RequestException:
        raise TemporaryProblem("unreachable") from None
    if response.status_code in (429, 502, 503, 504):
        response.close()
        seconds = retry_after(response.headers, most=math.inf)
        busy = response.status_code == 429 or seconds is not None
        raise TemporaryProblem("throttled" if busy else "unreachable", seconds)
    return response


def _send_for_msal(method: str, url: str, **options: Any) -> requests.Response:
    """Gives msal our throttling and error handling, and keeps the credential from going to another host."""
    if _origin(url) != _origin(settings.GRAPH_LOGIN_URL):
        raise SourceProblem("bad_reply", "a link to another server")
    with _session() as session:
        response = _send(session, method, url, **options)
    if response.status_code != 200:
        code = re.search(r"AADSTS\d{1,9}", response.text)
        raise SourceProblem("sign_in", code[0] if code else f"HTTP {response.status_code}")
    return response


@lru_cache(maxsize=256)
def _application(authority: str, client_id: str, encrypted_credential: str) -> Any:
    """The msal application, which caches its tokens until they expire."""
    return msal.ConfidentialClientApplication(
        client_id,
        client_credential(decrypt_key(encrypted_credential, settings.GRAPH_LOGIN_URL)),
        authority=authority,
        http_client=SimpleNamespace(get=partial(_send_for_msal, "GET"), post=partial(_send_for_msal, "POST")),
        # The operator configured this authority, so skip msal's instance discovery at the global cloud.
        instance_discovery=False,
    )


class GraphClient:
    def __init__(self, source: Source) -> None:
        if not has_sharepoint():
            raise SourceProblem("switched_off")
        self.source, self.session = source, _session()

    def _token(self, resource: str, *, renew: bool) -> str:
        source = self.source
        authority = f"{settings.GRAPH_LOGIN_URL}/{source.directory_id}"
        try:
            application = _application(authority, source.client_id, source.encrypted_credential)
            if renew:
                application.remove_tokens_for_client()
            return str(application.acquire_token_for_client([f"{resource}/.default"])["access_token"])
        except Refused:
            raise SourceProblem("credential") from None
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise SourceProblem("bad_reply", type(error).__name__) from None

    def _signed(self, url: str, base: str, headers: Json, *, stream: bool = False) -> requests.Response:
        url = base + url if url.startswith("/") else url
        if _origin(url) != _origin(base):
            raise SourceProblem("bad_reply", "a link to another server")
        for renew in (False, True):
            bearer = {"Authorization": f"Bearer {self._token(_origin(base), renew=renew)}"}
            response = _send(self.session, "GET", url, headers=headers | bearer, stream=stream)
            if response.status_code != 401:
                break
            response.close()
        return response

    def get(self, url: str, *, prefer: str = "", site: bool = False) -> Json:
        """A path or link of Graph, or with `site` of the site's own API."""
        headers = {"Accept": "application/json;odata=nometadata" if site else "application/json"}
        base = self.source.site_url if site else settings.GRAPH_URL
        response = self._signed(url, base, headers | ({"Prefer": prefer} if prefer else {}))
        if response.status_code != 200:
            raise GraphError(response.status_code, response.headers.get("Location", ""))
        return _json(response)

    def values(self, url: str, *, site: bool = False) -> Iterator[Json]:
        seen = set()
        while url:
            page = self.get(url, site=site)
            if url in seen or not isinstance(page.get("value"), list):
                raise SourceProblem("bad_reply", "paging")
            seen.add(url)
            yield from page["value"]
            url = page.get("@odata.nextLink") or page.get("odata.nextLink") or ""

    def download(self, path: str, into: IO[bytes]) -> None:
        response = self._signed(path, settings.GRAPH_URL, {}, stream=True)
        for _ in range(MOST_REDIRECTS):
            if response.is_redirect:
                response.close()
                # That address carries its own authorisation, and must not get our token.
                response = _send(
                    self.session, "GET", urljoin(response.url, response.headers["Location"]), stream=True
                )
        with response:
            if response.status_code != 200:
                raise GraphError(response.status_code)
            try:
                for chunk in response.iter_content(1 << 20):
                    into.write(chunk)
                    check_size(into.tell())
            except requests.RequestException:
                raise GraphError(response.status_code) from None
