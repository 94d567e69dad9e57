"""A reading in the form in which it is stored. Its records stay JSON text, which takes far less memory."""

import json
from typing import Any, NamedTuple

from extraction.records import Reading, Record
from tenants.storable import without_nul


class ReadingJson(NamedTuple):
    # All but the records.
    head: dict[str, Any]
    records: list[str]

    @classmethod
    def of(cls, reading: Reading) -> "ReadingJson":
        """Compact, and without the NUL characters that a model may send and PostgreSQL refuses."""
        head = reading.model_dump_json(exclude_defaults=True, exclude={"records"})
        records = [without_nul(record.model_dump_json(exclude_defaults=True)) for record in reading.records]
        return cls(json.loads(without_nul(head)), records)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "ReadingJson":
        head = dict(data)
        return cls(head, [json.dumps(record) for record in head.pop("records", ())])

    def reading(self) -> Reading:
        return Reading.model_validate({**self.head, "records": map(Record.model_validate_json, self.records)})

    def text(self) -> str:
        return f'{json.dumps(self.head)[:-1]}, "records": [{",".join(self.records)}]}}'
