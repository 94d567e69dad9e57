"""Checks a REST reply against the OpenAPI schema: its status, its media type and its body."""

import re
from functools import cache

from jsonschema import Draft4Validator


def closed(schema):
    """A copy in which an object has only the keys that are described, and null is spelt as in JSON Schema."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(part) for key, part in schema.items()}
    if copy.get("type") == "object" and "properties" in copy:
        copy.setdefault("additionalProperties", False)
    if copy.pop("nullable", False):
        return {"anyOf": [copy, {"enum": [None]}]}
    return copy


@cache
def _schema():
    from drf_spectacular.generators import SchemaGenerator  # The fuzzer uses `closed` without Django.

    return closed(SchemaGenerator().get_schema(public=True))


@cache
def _operations(path):
    templates = sorted(_schema()["paths"], key=lambda template: template.count("{"))
    fitting = (one for one in templates if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", one), path))
    return _schema()["paths"].get(next(fitting, None), {})


def faults_in(response):
    """Takes a reply of Django's test client. Other routes than the API's have no faults."""
    method, path = response.request["REQUEST_METHOD"], response.request["PATH_INFO"]
    if not path.startswith("/api/") or path == "/api/schema/" or response.status_code == 405:
        return []
    place = f"{method} {path} {response.status_code}"
    described = _operations(path).get(method.lower(), {}).get("responses", {}).get(str(response.status_code))
    if described is None:
        return [f"{place} is not in the schema"]
    content = described.get("content", {})
    if "*/*" in content or not (content or response.content):
        return []
    if (media_type := response.get("Content-Type")) not in content:
        return [f"{place}: {media_type} is not in the schema"]
    validator = Draft4Validator(content[media_type]["schema"] | {"components": _schema()["components"]})
    return [f"{place} {error.json_path}: {error.message}" for error in validator.iter_errors(response.json())]
