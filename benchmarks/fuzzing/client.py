"""Sends the requests and keeps the score. Nothing generated is sent as an address or a server path."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import httpx2

# A request that takes longer counts as a hang.
SECONDS = 60


class Client:
    def __init__(self, site: dict[str, Any], log: Path) -> None:
        self.site = site
        self.statuses: dict[str, Counter[int]] = defaultdict(Counter)
        self.faults: set[tuple[str, str]] = set()
        self._log = log.open()
        self._http = httpx2.Client(base_url=site["url"], timeout=SECONDS, trust_env=False)

    def pinned(self, path: str, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        pins = dict.fromkeys(("base_url", "issuer", "address", "pattern"), self.site["model_url"])
        pins["location"] = self.site["files"]
        if "server-folders" in path:
            pins["path"] = self.site["files"]
        return body | {name: value for name, value in pins.items() if name in body}

    def send(
        self,
        label: str,
        role: str,
        method: str,
        path: str,
        body: Any = None,
        *,
        form: bool = False,
        **more: Any,
    ) -> httpx2.Response | None:
        headers = self.site["headers"][role] | {"Accept": "application/json, text/event-stream, */*"}
        body = self.pinned(path, body)
        if form and isinstance(body, dict):
            fields = {name: str(value).encode(errors="replace") for name, value in body.items()}
            more["files"] = {name: (None, value) for name, value in fields.items() if name != "file"}
            name = fields.get("file", b"a")[:300].decode(errors="replace")
            more["files"]["file"] = (f"{name}.txt", b"Some text.")
        elif body is not None:
            # A number beyond any float is how JSON spells infinity.
            more["content"] = json.dumps(body).replace("Infinity", "1e999")
            headers["Content-Type"] = "application/json"
        try:
            response = self._http.request(method, path, headers=headers, **more)
        except httpx2.TransportError as error:
            response, faults = None, [type(error).__name__]
        else:
            self.statuses[label][response.status_code] += 1
            faults = ["Status 500"] if response.status_code == 500 else []
        for fault in self._log.read().splitlines() or faults:
            if (label, fault) not in self.faults:
                self.faults.add((label, fault))
                print(f"FAULT {label}: {fault}\n      {path[:200]} {ascii(body)[:400]}", flush=True)
        return response
