"""The built-in metadata of every document. It is computed, so it is current after a move or a new file."""

import re
from typing import Any

from django.db.models import F, Func, TextField, Value
from django.db.models.functions import Coalesce, Lower

_TYPE = r"[^/]\.([A-Za-z0-9]+)$"


def _in_path(pattern: str) -> Coalesce:
    found = Func(F("path"), Value(pattern), function="substring", output_field=TextField())
    return Coalesce(found, Value(""), output_field=TextField())


TEXTS: dict[str, Any] = {
    "name": _in_path("([^/]*)$"),
    "path": F("path"),
    "folder": _in_path("^(.*)/"),
    "type": Lower(_in_path(_TYPE)),
    "collection": F("collection__name"),
}
NUMBERS: dict[str, Any] = {"size": F("content__size"), "pages": F("content__pages")}
FACTS = (*TEXTS, *NUMBERS)
# What `facts_from` takes.
COLUMNS = ("path", "collection__name", "content__size", "content__pages")


def facts_from(path: str, collection: str, size: int, pages: int) -> dict[str, Any]:
    folder, _slash, name = path.rpartition("/")
    ending = re.search(_TYPE, name)
    values = (name, path, folder, ending[1].lower() if ending else "", collection, size, pages)
    return dict(zip(FACTS, values, strict=True))
