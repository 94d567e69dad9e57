"""A parsed document as Markdown, for people and for models."""

from collections.abc import Iterable

from parsing.document import ParsedDocument, Table


def as_markdown(doc: ParsedDocument) -> str:
    """A table that runs over pages is shown once and whole, where it begins."""
    parts = []
    shown: set[int] = set()
    for block in doc.blocks:
        text = doc.text[block.start : block.end]
        if block.kind == "heading":
            parts.append(f"{'#' * min(6, max(1, block.level))} {' '.join(text.split())}")
        elif block.table is None:
            parts.append(text)
        elif block.table not in shown:
            shown.add(block.table)
            parts.append(_table(doc.tables[block.table]))
    return "\n\n".join(parts) + "\n"


def _table(table: Table) -> str:
    rows = (_line(cell.text for cell in row.cells) for row in table.rows if row.kind != "header")
    return "\n".join([_line(table.header), _line("---" for _ in table.header), *rows])


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
