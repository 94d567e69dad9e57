"""Good bodies with many fields, for REST operations whose fields must fit each other."""

from typing import Any

FILTER = {"$or": [{"year": {"$gte": 2020}}, {"title": {"$not": {"$eq": "a"}}}]}
_MODEL = {
    "name": "Made",
    "base_url": "",
    "model": "m",
    "key": "secret",
    "modes": {"thorough": {"reasoning_effort": "high", "max_tokens": 900, "timeout": 90}},
}
_CONDITION = {"text": "over 5", "operator": "gt", "subject": "Amount", "values": ["5"], "currency": "EUR"}
_TYPES = {"day": "date", "total": "number", "at": "timestamp", "n": "integer", "x": "float", "ok": "boolean"}
_ROW = {"day": "2025-03-14", "total": 19.9, "at": "2025-03-14T10:00:00Z", "n": 1, "x": 0.5, "ok": True}


def bodies(names: dict[str, str]) -> dict[str, dict[str, Any]]:
    """By the method and the path below `/api/`."""
    settings = {"rows_per_answer": 50, "instructions": "Be exact.", "path_filter": "open/**"}
    profile = {"name": "Made", "collections": ["papers"], "groups": ["People"], "settings": settings}
    return {
        "POST admin/groups/": {"name": "Made", "members": [names["member"]], "claim": "made"},
        "POST admin/invitations/": {"email": "new@example.com", "groups": ["People"], "mailed": False},
        "POST admin/knowledge-bases/": {"name": "Made", "collections": ["papers"]},
        "POST admin/models/": _MODEL,
        "POST admin/profiles/": {"slug": "made", "template": "document-tables", **profile},
        "PATCH admin/profiles/{slug}/": profile,
        "POST collections/": {"title": "Made", "name": "made", "datasets": True},
        "POST collections/{name}/reload/": {"table": "sales", "header_row": 1, "types": {"n": "text"}},
        "POST collections/{name}/rows/": {
            "table": "made",
            "mode": "replace",
            "types": _TYPES,
            "rows": [_ROW],
        },
        "PUT collections/{name}/standing-tables/{table}/": {
            "unit": "record",
            "record": "invoice line",
            "columns": [{"name": "Amount", "type": "number", "description": "Net."}],
            "row_conditions": [_CONDITION],
            "document_conditions": [_CONDITION],
        },
        "POST documents/": {"collection": "papers", "file": "a.txt", "metadata": {"a": 1, "b": ["c"]}},
        "PATCH documents/{id}/metadata/": {"a": 1, "b": ["c"], "day": "2025-03-14", "gone": None},
        "POST keys/": {"name": "Made", "days": 30},
        "PATCH matches/{id}/": {
            "rule": {"limits": {"amount": {"amount": "0.05", "percent": "2"}, "days": 60}}
        },
        "POST tables/{id}/columns/": {"name": "Made", "formula": "round(2 * 19%; 1)", "position": 1},
        "POST tables/{id}/query/": {"question": "how many", "limit": 5},
        "POST platform/allowed-addresses/": {"pattern": "", "only_for": names["tenant"]},
        "POST platform/models/": _MODEL,
        "POST platform/tenants/": {"slug": "made", "name": "Made", "max_storage_mb": 5},
        "POST search/": {"q": "cable", "collection": ["papers"], "limit": 3, "filter": FILTER},
    }
