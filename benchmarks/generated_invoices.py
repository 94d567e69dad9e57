"""Reads generated invoices of 20 to 2,000 lines in each layout without a model: every row once, in order."""

import tempfile
import time
from pathlib import Path

from benchmarks.scoring import Score, extract, parsed, same_line, values_of
from ops.demo.samples import LAYOUT_NAMES, generate_invoice

SIZES = (20, 75, 500, 2000)


def main() -> None:
    total, warnings, seconds = Score(), 0, 0.0
    for layout in LAYOUT_NAMES:
        for size in SIZES:
            sample = generate_invoice(lines=size, layout=layout, seed=size)
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "invoice.pdf")
                path.write_bytes(sample.data)
                parsed(path)
                started = time.process_time()
                table = extract(Path(folder), "All line items", ["Description", "Quantity", "Net amount"])
                seconds += time.process_time() - started
                parsed.cache_clear()
            found = values_of(table, path.name)
            expected = [
                {"name": row["description"], "quantity": row["quantity"], "net_amount": row["amount"]}
                for row in sample.rows
            ]
            score = Score(sum(map(same_line, found, expected)), len(found), len(expected))
            warned = table["documents"][0]["check"] == "review"
            total, warnings = total + score, warnings + warned
            if warned or not score.perfect:
                print(f"  {layout}, {size} lines: {score}{', to review' if warned else ''}")
    print(f"{len(LAYOUT_NAMES)} layouts, {len(SIZES)} sizes: {total}; {warnings} to review")
    print(f"Reader: {total.found / seconds:.0f} rows a second of CPU, without parsing")


if __name__ == "__main__":
    main()
