"""The year of a document: that of its own date, else the one in its path."""

import re
from collections.abc import Iterable

from extraction.document.parts import split_parts
from extraction.models import OwnYear
from extraction.versions import code_version
from knowledge.contents import parsed
from knowledge.scope import Scope
from parsing.document import ParsedDocument

BATCH = 200
# In place of the year of a file whose documents differ in it.
SEVERAL_YEARS = 0
# So many are dated by one job. More take long enough to say so, and to share them among the workers.
QUICKLY_DATED = 50
# Alone, or at the start of a date such as 20250317. Not inside a longer number or a hash.
_YEAR = re.compile(r"(?<![0-9])(19[5-9]\d|20[0-6]\d)(?:(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01]))?(?![0-9])")
_HASH = re.compile(r"(?=[0-9]*[a-f])[0-9a-f]{8,}")


def years_in_path(path: str) -> list[int]:
    """Those of the nearest folder that names any, else those in the file's name."""
    *folders, name = _HASH.sub("", path).split("/")
    for part in (*reversed(folders), name):
        if years := _YEAR.findall(part):
            return [int(year) for year in years]
    return []


def undated(documents: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Those pairs of a document and its content that `own_years` would have to open."""
    document_of = {content: document for document, content in documents}
    known = _kept_years(document_of)
    return [(document, content) for content, document in document_of.items() if content not in known]


def _kept_years(contents: Iterable[int]) -> dict[int, int | None]:
    kept = OwnYear.objects.filter(content_id__in=contents, version=code_version())
    return dict(kept.values_list("content_id", "year"))


def _year_of(doc: ParsedDocument) -> int | None:
    dates = (part.head.date.value for part in split_parts(doc) if not part.is_cover)
    years = {int(str(date)[:4]) if date else None for date in dates}
    return years.pop() if len(years) == 1 else SEVERAL_YEARS


def own_years(scope: Scope, documents: Iterable[tuple[int, int]]) -> dict[int, int | None]:
    """For pairs of a ready document and its content: the year by content, worked out once and kept."""
    document_of = {content: document for document, content in documents}
    years = _kept_years(document_of)
    missing = [document for content, document in document_of.items() if content not in years]
    for first in range(0, len(missing), BATCH):
        found: dict[int, OwnYear] = {}
        for document in (
            scope.documents().filter(pk__in=missing[first : first + BATCH]).select_related("content")
        ):
            year = years[document.content_id] = _year_of(parsed(document))
            found[document.content_id] = OwnYear(content=document.content, year=year, version=code_version())
        OwnYear.objects.bulk_create(
            [found[content] for content in sorted(found)],
            update_conflicts=True,
            unique_fields=["content"],
            update_fields=["year", "version"],
        )
    return years
