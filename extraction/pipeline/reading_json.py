"""A reading in the form in which it is stored. Its records stay JSON text, which takes far less memory."""

import gzip
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from extraction.records import Reading, Record
from tenants.storable import without_nul

# Beyond this, records are compressed. For one JSON value, PostgreSQL needs ten times its size in memory.
MOST_PLAIN_RECORDS = 1000
_LINES_AT_ONCE = 1000


@dataclass(frozen=True)
class PackedRecords:
    """A long list's records, one on each line and compressed to a twentieth."""

    data: bytes
    count: int

    @classmethod
    def of(cls, records: Iterable[str]) -> "PackedRecords":
        packed, count, rest = io.BytesIO(), 0, iter(records)
        with gzip.open(packed, "wt", compresslevel=1, encoding="utf-8", newline="\n") as lines:
            while batch := list(islice(rest, _LINES_AT_ONCE)):
                lines.write("\n".join(batch) + "\n")
                count += len(batch)
        return cls(packed.getvalue(), count)

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[str]:
        with gzip.open(io.BytesIO(self.data), "rt", encoding="utf-8", newline="\n") as lines:
            yield from (line[:-1] for line in lines)


class ReadingJson(NamedTuple):
    # All but the records.
    head: dict[str, Any]
    records: list[str] | PackedRecords

    @classmethod
    def of(cls, reading: Reading) -> "ReadingJson":
        """Compact, and without the NUL characters that a model may send and PostgreSQL refuses."""
        head = reading.model_dump_json(exclude_defaults=True, exclude={"records"})
        records = (without_nul(record.model_dump_json(exclude_defaults=True)) for record in reading.records)
        is_long = len(reading.records) > MOST_PLAIN_RECORDS
        return cls(json.loads(without_nul(head)), PackedRecords.of(records) if is_long else list(records))

    @classmethod
    def from_data(cls, data: dict[str, Any], packed: bytes | memoryview | None = None) -> "ReadingJson":
        """From the fields of a `KeptReading`."""
        head = dict(data)
        if packed is not None:
            records = PackedRecords(bytes(packed), head.pop("count"))
            return cls(head, records)
        return cls(head, [json.dumps(record) for record in head.pop("records", ())])

    def reading(self) -> Reading:
        return Reading.model_validate({**self.head, "records": map(Record.model_validate_json, self.records)})

    def text(self) -> str:
        return f'{json.dumps(self.head)[:-1]}, "records": [{",".join(self.records)}]}}'
