"""A sample document and what is known to be in it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

INVENTED = {
    "de": "Musterdokument: Alle Firmen, Anschriften und Zahlen sind erfunden.",
    "en": "Sample document: all companies, addresses and figures are invented.",
}


@dataclass(frozen=True)
class Sample:
    """Known values are spelled as in a result table: decimal strings and ISO dates."""

    # Relative to the folder of samples.
    path: str
    kind: Literal["invoice", "contract", "statement"]
    data: bytes = field(repr=False)
    fields: dict[str, Any]
    rows: list[dict[str, Any]] = field(default_factory=list, repr=False)
    password: str | None = None

    def write(self, folder: Path) -> Path:
        target = folder / self.path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(self.data)
        return target
