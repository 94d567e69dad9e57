"""An in-process cache of the sketches of fully embedded contents, which never change.

It cannot leak: each search names the contents that its scope permits at that moment.
"""

import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from knowledge.search.arrays import Ids, among, as_array, binary_rows
from knowledge.search.models import Space
from knowledge.search.sketches import Sketches

MOST_BYTES = 256 * 2**20
# Entries of deleted contents are dropped only when the cache is cleared.
SECONDS = 3600
# New windows collect in a second table, because adding to the large one copies it.
RECENT_WINDOWS = 20_000
CONTENTS_PER_QUERY = 5000
_SELECT = """SELECT bool_or(complete), string_agg(packed, '') FROM search_sketch
WHERE space_id = %s AND content_id = ANY(%s::bigint[]) GROUP BY content_id"""


@dataclass
class _CachedSketches:
    settled: Sketches
    recent: Sketches
    made: float = field(default_factory=time.monotonic)
    loading: threading.Lock = field(default_factory=threading.Lock)

    def lacks(self, contents: Ids) -> Ids:
        return contents[~(among(contents, self.settled.contents) | among(contents, self.recent.contents))]

    @property
    def size(self) -> int:
        return sum(table.bits.nbytes + table.chunks.nbytes for table in (self.settled, self.recent))


_entries: OrderedDict[tuple[int, int, str], _CachedSketches] = OrderedDict()
_lock = threading.Lock()


def _entry_of(space: Space) -> _CachedSketches:
    key = (space.pk, space.generation, space.key)
    with _lock:
        for old in [old for old, entry in _entries.items() if time.monotonic() - entry.made > SECONDS]:
            del _entries[old]
        if key not in _entries:
            empty = Sketches.unpack([], space.dimensions)
            _entries[key] = _CachedSketches(empty, empty)
        _entries.move_to_end(key)
        while len(_entries) > 1 and sum(entry.size for entry in _entries.values()) > MOST_BYTES:
            _entries.popitem(last=False)
        return _entries[key]


def sketches_of(space: Space, contents: Ids) -> tuple[list[Sketches], Ids]:
    """Tables that hold all that is embedded of these contents, and the contents that are not complete."""
    entry = _entry_of(space)
    found: dict[bool, list[bytes]] = {True: [], False: []}
    with entry.loading:
        lacking = entry.lacks(contents)
        for start in range(0, len(lacking), CONTENTS_PER_QUERY):
            batch = as_array(lacking[start : start + CONTENTS_PER_QUERY])
            for complete, packed in binary_rows(_SELECT, space.pk, batch):
                found[complete].append(packed)
        if found[True]:
            entry.recent = entry.recent.joined(Sketches.unpack(found.pop(True), space.dimensions))
            if len(entry.recent.chunks) > RECENT_WINDOWS:
                entry.settled = entry.settled.joined(entry.recent)
                entry.recent = Sketches.unpack([], space.dimensions)
            lacking = entry.lacks(lacking)
        tables = [entry.settled, entry.recent, Sketches.unpack(found[False], space.dimensions)]
    return [table for table in tables if len(table.chunks)], lacking
