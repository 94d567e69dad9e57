"""The folders that a loop runs over, and picking some of them by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from knowledge.scope import Scope
from tenants.errors import Refusal
from workflows.definition import LoopStep

EVERY = ("all", "alle")
# A folder's own name may hold this many commas.
MOST_COMMAS = 4


class LoopFolder(NamedTuple):
    id: int
    label: str
    # No document that the user may read lies directly in it.
    empty: bool


def folders_below(scope: Scope, loop: LoopStep) -> list[LoopFolder]:
    """In the order of their paths. The scope leaves out a locked folder and all below it."""
    assert scope.member is not None
    collections = scope.collections().filter(listed=True)
    folders, top = scope.folders().filter(collection__in=collections), 1
    if loop.root:
        readable = Scope.for_member(scope.member).folders()
        root = readable.filter(pk=loop.root, collection__in=collections).first()
        if root is None:
            raise Refusal(
                _("The loop's folder is not in the profile's knowledge, or you have no access to it.")
            )
        folders, top = folders.filter(lineage__contains=[root.pk]), len(root.lineage)
    folders = folders.filter(lineage__len__gt=top)
    if loop.depth is not None:
        folders = folders.filter(lineage__len__lte=top + loop.depth)
    filled = Exists(scope.documents().filter(folder=OuterRef("pk")))
    rows = list(folders.values_list("pk", "collection__title", "collection_id", "path", filled))
    several = len({row[2] for row in rows}) > 1
    named = [
        ([*([title] if several else []), *path.split("/")[top - 1 :]], pk, has_documents)
        for pk, title, _collection, path, has_documents in rows
    ]
    named.sort(key=lambda row: ([_natural(name) for name in row[0]], row[1]))
    return [LoopFolder(pk, " / ".join(names), not has_documents) for names, pk, has_documents in named]


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


def _key(name: str) -> str:
    name = re.sub(r"\s*([/,])\s*", r"\1", " ".join(unicodedata.normalize("NFKC", name).casefold().split()))
    # Models wrap a name in quotes or emphasis, put it in a list and end with a full stop.
    return name.strip(" .*`'\"„“”‚‘’«»-•/")


def pick(places: Sequence[LoopFolder], names: str) -> tuple[list[LoopFolder], list[str]]:
    """The places named by their label or by their own name, and the names that match none."""
    by_name = defaultdict(set)
    for place in places:
        by_name[_key(place.label)].add(place)
        by_name[_key(place.label.rpartition(" / ")[2])].add(place)
    words = [word.strip() for word in re.split(r"[,\n]", re.sub(r" ?\[\d+\]", "", names)) if _key(word)]
    picked: set[LoopFolder] = set()
    unmatched = []
    while words:
        lengths = range(min(len(words), MOST_COMMAS + 1), 0, -1)
        length = next((n for n in lengths if _key(",".join(words[:n])) in by_name), 0)
        if length <= 1 and _key(words[0]) in EVERY:
            picked.update(places)
        elif length:
            picked |= by_name[_key(",".join(words[:length]))]
        else:
            unmatched.append(words[0])
        del words[: length or 1]
    return [place for place in places if place in picked], list(dict.fromkeys(unmatched))
