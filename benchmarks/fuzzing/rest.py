"""Fuzzes a REST operation: schemathesis generates requests, and real ids and awkward values are mixed in."""

import json
import random
import re
from typing import Any
from urllib.parse import quote, urlencode

import hypothesis
import schemathesis

from benchmarks.fuzzing.awkward import TEXTS, spoiled
from benchmarks.fuzzing.client import Client
from benchmarks.fuzzing.doors import FILTER

_COLLECTION_FOR = {"figures": "query|rows|reload|transforms|tables", "followed": "source|source/sync"}
# The schema can only say "text" or "object" of these.
_VALUES: dict[str, list[Any]] = {
    "sql": ["FROM sales"],
    "query": ["FROM sales"],
    "table": ["sales", "fresh"],
    "rows": [[{"item": "a", "n": 2}]],
    "types": [{"n": "integer"}],
    "filter": [FILTER],
    "metadata": ['{"a": 1}'],
    "settings": [{}, {"rows_per_answer": 50, "instructions": "a"}],
    "modes": [{}],
    "currency": ["EUR"],
    "column": ["Quantity"],
    "values": [{"Quantity": "3"}],
    "columns": [[{"name": "Amount", "type": "number"}]],
    "row_conditions": [[]],
    "document_conditions": [[]],
    "blueprints": [["knowledge-extraction"]],
    "email": ["new@example.com"],
    "version": [1, 2, 3],
}
# Good bodies for routes whose fields must fit each other, which chance seldom achieves.
_GOOD: dict[str, dict[str, Any]] = {
    "admin/profiles/": {"slug": "made", "template": "document-tables", "settings": {"rows_per_answer": 50}},
    "/copy/": {"slug": "copied", "name": "Copy"},
    "platform/tenants/": {"slug": "made", "name": "Made", "max_storage_mb": 5},
    "/source/": {"kind": "folder", "location": "", "interval_minutes": 5},
    "/grants/": {"group": "Buyers", "role": "reader"},
}


def _generated(operation: Any, seed: int, size: int) -> list[Any]:
    cases: list[Any] = []
    for mode, count in (("POSITIVE", size // 3 + 1), ("NEGATIVE", size // 6 + 1)):

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=count,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=schemathesis.GenerationMode[mode]))
        def collect(case: Any) -> None:
            cases.append(case)

        if mode == "POSITIVE" or operation.body:
            collect()
    return cases


class Fuzzer:
    def __init__(self, client: Client, seed: int) -> None:
        self.client, self.seed, self.chance = client, seed, random.Random(seed)
        self.ids, self.values = client.site["ids"], client.site["values"] | _VALUES

    def operations(self) -> list[Any]:
        """What switches off or deletes comes last, and the larger thing after the smaller."""
        schema = self.client.send("GET /api/schema/", "owner", "GET", "/api/schema/?format=json")
        assert schema is not None
        found = [result.ok() for result in schemathesis.openapi.from_dict(schema.json()).get_all_operations()]

        def turn(operation: Any) -> tuple[Any, ...]:
            path = operation.path
            ends = bool(re.search(r"/(end|confirm|remove|suspend|budget|dataset-queries|revoke)/$", path))
            if operation.method.upper() == "DELETE":
                return 2, "/collections/{name}/" in path, -len(path)
            return ends, "/platform/" in path, "/admin/" in path, "{" in path

        return sorted(found, key=turn)

    def fuzz(self, operation: Any, size: int) -> None:
        method, template = operation.method.upper(), operation.path
        label = f"{method} {template}"
        self.chance.seed(f"{self.seed} {label}")
        role = {"platform": "sysadmin", "reviews": "reviewer"}.get(template.split("/")[2], "owner")
        names = [parameter.name for parameter in operation.query]
        # Paging is the same code for all lists.
        if not operation.body and set(names) <= {"page", "page_size"}:
            size = size // 6 + 1 if "{" in template or names else 1
        cases = _generated(operation, self.seed, size)[: size // 2 + 1]
        known = self._known(template, role) if method in ("PUT", "PATCH") else {}
        accepted = [body for end, body in _GOOD.items() if method == "POST" and template.endswith(end)]
        for number in range(size):
            case = cases[number % len(cases)]
            body = case.body if isinstance(case.body, dict | list | str | int | float) else None
            query = self._real(dict(case.query or {}), {})
            body = self._real(body, known) if isinstance(body, dict) else body
            if number == 0 and accepted:
                body = accepted[0]
            elif number >= len(cases):
                # What was accepted gets furthest when one part of it is changed.
                body = self.chance.choice(accepted) if accepted else body
                body = None if body is None else spoiled(body, self.chance)
                if names:
                    query[self.chance.choice(names)] = self.chance.choice(TEXTS)
            path = self._path(template, method, case.path_parameters or {}, real=number == 0)
            texts = {name: json.dumps(v) if isinstance(v, dict) else v for name, v in query.items()}
            path += "?" + urlencode(texts, doseq=True, errors="surrogatepass") if query else ""
            form = "multipart" in (case.media_type or "") and not template.endswith(("grants/", "revoke/"))
            response = self.client.send(label, role, method, path, body, form=form)
            if response is not None and response.is_success and number < len(cases) and body:
                accepted.append(body)
            if response is not None and response.status_code == 201 and "id" in response.json():
                self.ids.setdefault(self._kind(template, template.split("/")[-2]), [response.json()["id"]])

    def _known(self, template: str, role: str) -> dict[str, list[Any]]:
        """What the route holds now, such as a whole workflow."""
        path = self._path(template, "GET", {}, real=True)
        response = self.client.send(f"GET {template}", role, "GET", path)
        shown = response.json() if response is not None and response.is_success else {}
        return {name: [value] for name, value in shown.items()}

    def _real(self, fields: dict[str, Any], known: dict[str, list[Any]]) -> dict[str, Any]:
        values = self.values | {name: known[name] for name in ("definition", "revision") if name in known}
        return {
            name: self.chance.choice(values[name]) if name in values and self.chance.random() < 0.9 else value
            for name, value in fields.items()
        }

    @staticmethod
    def _kind(template: str, part: str) -> str:
        return f"platform {part}" if "/platform/" in template and part != "tenants" else part

    def _path(self, template: str, method: str, generated: dict[str, Any], *, real: bool) -> str:
        def filled(found: re.Match[str]) -> str:
            part, name = found[1], found[2]
            ids = [1, 2] if name == "number" else self.ids.get(self._kind(template, part), [1])
            if part == "collections":
                rest = template[found.end() :].strip("/")
                ids = [name for name, ends in _COLLECTION_FOR.items() if re.fullmatch(ends, rest)] or ids
                ids = ["empty"] if (method, rest) == ("POST", "source") else ids
            elif part == "profiles":
                ids = ids[1:] if "workflow" in template else ids[:1]
            elif part == "answers" and name == "id":
                ids = ids[1:] if re.search("report|workflow|items|stop|resume", template) else ids[:1]
            value = self.chance.choice(ids)
            if not real and self.chance.random() < (0.15 if method in ("POST", "PUT", "PATCH") else 0.6):
                value = self.chance.choice([generated.get(name, 0), 2**63, *TEXTS])
            # The fuzzer must not lock itself out.
            if part == "members" and str(value) == str(self.client.site["owner"]):
                value = 0
            return f"{part}/{quote(str(value), safe='', errors='surrogatepass').replace('.', '%2E')}"

        return re.sub(r"([\w-]+)/\{(\w+)\}", filled, template)
