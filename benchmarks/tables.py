"""How many known line items the table finder gives as one data row, and how many tables it sees in contracts.

python -m benchmarks.tables CORPUS_PATH
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from ops.demo.samples import LAYOUT_NAMES, generate_invoice
from parsing.document import Row
from parsing.formats.registry import read_file

Item = tuple[str, str | None, str | None]  # name, quantity, amount
_FIGURE = re.compile(r"\D{0,6}(\d[\d.,'’ ]*)[^\d]{0,12}")


def main(corpus: Path) -> None:
    for name in ("invoices", "e-invoice-formats"):
        found = known = 0
        for path, items in _gold(corpus / name):
            rows = _data_rows(path)
            missed = [item for item in items if not _take(item, rows)]
            found, known = found + len(items) - len(missed), known + len(items)
            for item in missed:
                print(f"  missed in {path.relative_to(corpus)}: {item}")
        print(f"{name}: {found} of {known} line items are one row, with name, quantity and amount apart")
    _generated()
    contracts = sorted((corpus / "contracts" / "documents").rglob("*.pdf"))
    tables = [table for path in contracts for table in read_file(str(path), path.name).tables]
    print(f"contracts: {len(tables)} tables in {len(contracts)} files")
    for table in tables:
        print(f"  {len(table.data_rows)} rows: {' | '.join(cell.text[:24] for cell in table.rows[0].cells)}")


def _generated() -> None:
    exact = count = 0
    with tempfile.TemporaryDirectory() as folder:
        for layout in LAYOUT_NAMES:
            for lines in (20, 137, 500, 2000):
                sample = generate_invoice(lines=lines, layout=layout, seed=lines)
                path = sample.write(Path(folder))
                table = max(read_file(str(path), path.name).tables, key=lambda table: len(table.rows))
                rows = table.data_rows
                right = len(rows) == len(sample.rows) and all(
                    _holds(row, (item["description"], item["quantity"], item["amount"]))
                    for row, item in zip(rows, sample.rows, strict=True)
                )
                exact, count = exact + right, count + 1
                if not right or not table.sure:
                    print(f"  {layout}, {lines} lines: {len(rows)} rows, right: {right}, sure: {table.sure}")
    print(f"generated: {exact} of {count} invoices have every row once, in order")


def _gold(folder: Path) -> Iterator[tuple[Path, list[Item]]]:
    for line in (folder / "gold.jsonl").read_text(encoding="utf-8").splitlines():
        gold = json.loads(line)
        if gold["path"].endswith(".pdf"):
            yield (
                folder / gold["path"],
                [
                    (item["name"], item.get("quantity"), item.get("net_amount") or item.get("gross_amount"))
                    for item in gold["line_items"] or []
                ],
            )


def _data_rows(path: Path) -> list[Row]:
    return [row for table in read_file(str(path), path.name).tables for row in table.data_rows]


def _take(item: Item, rows: list[Row]) -> bool:
    row = next((row for row in rows if _holds(row, item)), None)
    if row:
        rows.remove(row)
    return row is not None


def _holds(row: Row, item: Item) -> bool:
    name, *figures = item
    cells = [cell.text for cell in row.cells]
    named = next((cell for cell in cells if "".join(name.split()) in "".join(cell.split())), None)
    if named is None:
        return False
    cells.remove(named)
    for figure in filter(None, figures):
        cell = next((cell for cell in cells if abs(Decimal(figure)) in _readings(cell)), None)
        if cell is None:
            return False
        cells.remove(cell)
    return True


def _readings(cell: str) -> set[Decimal]:
    """The cell's one number, with either mark as the decimal one."""
    found = _FIGURE.fullmatch(cell.replace("m2", "m"))
    digits = re.sub(r"['’ ]", "", found[1]).rstrip(".,") if found else ""
    spellings = (digits.replace(",", ""), digits.replace(".", "").replace(",", "."))
    return {Decimal(text) for text in spellings if re.fullmatch(r"\d+(\.\d+)?", text)}


if __name__ == "__main__":
    main(Path(sys.argv[1]))
