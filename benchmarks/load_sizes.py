"""The bytes that a kept home's database needs for each document, chunk, vector, job and row.

python -m benchmarks.load_sizes HOME [--embed]

HOME comes from `--home` of a load benchmark or of `search_scale`. Indexes and free space count too.
"""

import argparse
import time
from pathlib import Path

import psycopg
from psycopg.sql import SQL, Identifier

from benchmarks.installation import installation

# Each unit's tables. The first one has a row for each.
UNITS = {
    "document": ("knowledge_document", "knowledge_content", "knowledge_parsedform", "search_indexedcontent"),
    "chunk": ("search_chunk", "search_termlist", "search_segment", "search_segmentblock"),
    "vector": ("search_window", "search_sketch"),
    "job": ("jobs_job", "jobs_event"),
    "extracted document": ("extraction_entry", "knowledge_seendocument", "extraction_keptreading"),
    "row": ("extraction_row",),
}
WINDOW = " ".join(["Der Mieter zahlt die vereinbarte Miete monatlich im Voraus an den Vermieter."] * 5)


def _print_sizes(owner: psycopg.Connection) -> None:
    for unit, tables in UNITS.items():
        # As of the last analysis, since row-level security hides the rows from the owner too.
        found = "SELECT reltuples, pg_total_relation_size(oid) FROM pg_class WHERE relname = %s"
        owner.execute(SQL("ANALYZE {}").format(Identifier(tables[0])))
        sizes = [owner.execute(found, [table]).fetchall()[0] for table in tables]
        if (count := sizes[0][0]) >= 1000:
            parts = ", ".join(
                f"{name} {size / count:.0f}" for name, (_, size) in zip(tables, sizes, strict=True)
            )
            print(f"{unit} ({count:.0f}): {sum(size for _, size in sizes) / count:.0f} bytes ({parts})")


def _print_embedding() -> None:
    from providers.embeddings.choice import embedder_for

    embedder = embedder_for(None, wait=True)
    assert embedder, "The local embedding model is not available."
    embedder.embed([WINDOW])
    began = time.process_time()
    embedder.embed([f"{number} {WINDOW}" for number in range(100)])
    print(f"A window of {len(WINDOW.split())} words: {10 * (time.process_time() - began):.0f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--embed", action="store_true", help="also time the local embedding model")
    options = parser.parse_args()
    if not (options.home / "postgres").is_dir():
        parser.error(f"{options.home} holds no database.")
    with installation(options.home) as owner:
        _print_sizes(owner)
        if options.embed:
            _print_embedding()


if __name__ == "__main__":
    main()
