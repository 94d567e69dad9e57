"""Talks to Microsoft's servers: tokens, pages, throttling and downloads."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any
from urllib.parse import urljoin, urlsplit

import requests
from django.conf import settings

from knowledge.following import has_sharepoint
from knowledge.formats.reading import check_size
from knowledge.sources.graph.credentials import proof
from knowledge.sources.models import Source
from knowledge.sources.problems import SourceProblem, Wait
from providers.keys import decrypt_key
from providers.rejections import retry_after
from providers.types import Refused

Json = dict[str, Any]
TIMEOUT = (10, 60)
MOST_REDIRECTS = 5
MOST_TOKENS = 256
# Each token with the time at which to renew it, by all that it was made from.
_tokens: dict[tuple[str, ...], tuple[str, float]] = {}


class Declined(Exception):
    """An answer other than success. What it means depends on what was asked."""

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


class Client:
    def __init__(self, source: Source) -> None:
        if not has_sharepoint():
            raise SourceProblem("switched_off")
        self.source, self.session = source, requests.Session()
        # Otherwise requests would take a password from the server's .netrc.
        self.session.auth = lambda request: request

    def _send(self, method: str, url: str, **options: Any) -> requests.Response:
        if urlsplit(url).scheme not in ("https", urlsplit(settings.GRAPH_URL).scheme):
            raise SourceProblem("bad_reply", "no HTTPS")
        try:
            response = self.session.request(method, url, timeout=TIMEOUT, allow_redirects=False, **options)
        except requests.RequestException:
            raise Wait("unreachable") from None
        if response.status_code in (429, 502, 503, 504):
            response.close()
            seconds = retry_after(response.headers, most=math.inf)
            busy = response.status_code == 429 or seconds is not None
            raise Wait("throttled" if busy else "unreachable", seconds)
        return response

    def _token(self, resource: str, *, renew: bool) -> str:
        source = self.source
        url = f"{settings.GRAPH_LOGIN_URL}/{source.directory_id}/oauth2/v2.0/token"
        name = (url, resource, source.client_id, source.encrypted_credential)
        token, until = _tokens.get(name, ("", 0))
        if time.monotonic() < until and not renew:
            return token
        try:
            credential = decrypt_key(source.encrypted_credential, settings.GRAPH_LOGIN_URL)
        except Refused:
            raise SourceProblem("credential") from None
        form = {"grant_type": "client_credentials", "client_id": source.client_id}
        form |= {"scope": f"{resource}/.default", **proof(credential, source.client_id, url)}
        response = self._send("POST", url, data=form)
        body = _json(response)
        if not isinstance(token := body.get("access_token", 0), str):
            code = re.search(r"AADSTS\d{1,9}", response.text)
            raise SourceProblem("sign_in", code[0] if code else f"HTTP {response.status_code}")
        if len(_tokens) >= MOST_TOKENS:
            _tokens.clear()
        _tokens[name] = (token, time.monotonic() + int(body.get("expires_in", 0)) - 300)
        return token

    def _signed(self, url: str, base: str, headers: Json, *, stream: bool = False) -> requests.Response:
        url = base + url if url.startswith("/") else url
        if _origin(url) != _origin(base):
            raise SourceProblem("bad_reply", "a link to another server")
        for renew in (False, True):
            bearer = {"Authorization": f"Bearer {self._token(_origin(base), renew=renew)}"}
            response = self._send("GET", url, headers=headers | bearer, stream=stream)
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
            raise Declined(response.status_code, response.headers.get("Location", ""))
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
                response = self._send("GET", urljoin(response.url, response.headers["Location"]), stream=True)
        with response:
            if response.status_code != 200:
                raise Declined(response.status_code)
            try:
                for chunk in response.iter_content(1 << 20):
                    into.write(chunk)
                    check_size(into.tell())
            except requests.RequestException:
                raise Declined(response.status_code) from None
