"""Delimited rows as a document's tables: a whole CSV file, or rows that were pasted into a text or a mail."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.formats.delimited import (
    DECLARED,
    Cells,
    Repaired,
    rows_in,
    rows_in_file,
    sample,
    separator_of,
    usual_width,
)
from parsing.formats.grid import check_cells, sections, write_grid
from parsing.formats.input_file import InputFile
from parsing.layout.figures import is_figure

_LONGEST_LABEL = 60
_LONGEST_LINE = 100_000
_HEADER_WITHIN = 3


def recognises(source: InputFile) -> bool:
    text = source.opening
    if text is None or source.suffix in (".md", ".markdown", ".pdf"):
        return False
    if source.suffix in (".csv", ".tsv") or DECLARED.match(text):
        return True
    separator = separator_of(text)
    # Aligned text is the plain reader's; in prose and in code, a space follows the mark or it ends the line.
    if separator == "|" or (separator == "\t" and source.suffix == ".txt") or text.lstrip()[:1] in "<{[":
        return False
    rows = sample(text.replace(f"{separator} ", f"{separator}\u00a0"), separator)
    width, count = usual_width(rows)
    fields = [cells[1] for cells in rows if len(cells) == width > 1]
    tight = sum(not field[:1].isspace() for field in fields) if 2 * fields.count("") < count else 0
    alike = count >= 3 and count >= 0.8 * len(rows) and tight >= 0.8 * count
    return alike and (separator != "," or width > 2 or not all(field[:1].isdigit() for field in fields))


def read(source: InputFile) -> ParsedDocument:
    source.check_length()
    builder = Builder("text/csv")
    write_rows(rows_in_file(source.path), builder)
    return builder.finish()


def write_rows(rows: Iterable[Cells], builder: Builder) -> None:
    count, held = 0, []
    for cells in rows:
        check_cells(count := count + max(1, len(cells) - 1, len(cells) - cells.count("")))
        held.append(cells)
    write_grid(held, builder, sure=all(_is_sound(list(section)) for section in sections(held)))


def _is_sound(rows: list[Cells]) -> bool:
    """A row with a field too many has an unquoted separator, and its values stand in the wrong columns."""
    width, _count = usual_width(rows)
    first = next((at for at, cells in enumerate(rows) if len(cells) == width), 0)
    widest = max(map(len, rows[: first + 1]), default=0)
    return not any(isinstance(cells, Repaired) or any(cells[widest:]) for cells in rows)


class _Run(NamedTuple):
    """Lines in a row that hold the same separator."""

    start: int
    end: int
    separator: str


def pasted_tables(lines: list[str]) -> Iterator[tuple[int, int, list[Cells]]]:
    """Where each table of semicolons or tabs starts and ends among the lines, and its rows."""

    def rows(start: int, end: int) -> list[Cells]:
        return list(rows_in((f"{line}\n" for line in lines[start:end]), separator))

    runs, done = list(_runs(lines)), 0
    for at, (start, end, separator) in enumerate(runs):
        if start < done:
            continue
        ends = _ends(lines, (runs[further] for further in range(at, len(runs))))
        # An empty line may stand right below the header, or below every row.
        for _ in range(_HEADER_WITHIN + 1):
            end = next(ends, end)
        for first in range(start, min(start + _HEADER_WITHIN, runs[at].end)):
            if _is_table(list(filter(any, rows(first, end))), separator, lines[first]):
                done = max(ends, default=end)
                yield first, done, rows(first, done)
                break


def _runs(lines: list[str]) -> Iterator[_Run]:
    start = 0
    for marked, group in groupby(
        lines, lambda line: len(line) < _LONGEST_LINE and ("\t" in line or ";" in line)
    ):
        block = list(group)
        separator = separator_of("\n".join(block), "\t;") if marked else "\n"
        for holds, run in groupby(separator in line for line in block):
            end = start + len(list(run))
            if holds:
                yield _Run(start, end, separator)
            start = end


def _ends(lines: list[str], runs: Iterator[_Run]) -> Iterator[int]:
    """The first run's end, and that of each run that goes on with rows like its own after empty lines."""
    first = next(runs)
    end, mark = first.end, first.separator
    width, _count = usual_width(sample("\n".join(lines[first.start : end]), mark))
    yield end
    for run in runs:
        line = lines[run.start]
        cells = next(rows_in([line], mark))
        is_prose = mark == ";" and "; " in line and not any(map(is_figure, filter(None, cells)))
        if (
            run.separator != mark
            or len(cells) != width
            or is_prose
            or "".join(lines[end : run.start]).strip()
        ):
            return
        yield (end := run.end)


def _is_table(rows: list[Cells], separator: str, first_line: str) -> bool:
    """Prose, lists and code have semicolons too, and tabs may only line things up."""
    if len(rows) < 2:
        return False
    header = [cell.strip() for cell in rows[0]]
    labels = header if header[-1] else header[:-1]
    if len(labels) < 2 or not all(map(_is_label, labels)):
        return False
    body = [cells for cells in rows[1:] if len(cells) == len(header)]
    if len(body) < 0.7 * (len(rows) - 1):
        return False
    if separator == "\t" and any(len(cells) > len(header) for cells in rows):
        return False
    columns = zip(*body, strict=True)
    has_figures = any(
        2 * sum(is_figure(c.strip()) for c in column if c.strip()) > len(body) for column in columns
    )
    tight = f"{separator} " not in first_line
    return (has_figures and len(body) + len(labels) > 3) or (tight and len(body) > 1 and len(labels) > 2)


def _is_label(cell: str) -> bool:
    if not 0 < len(cell) <= _LONGEST_LABEL or len(cell.split()) > 6:
        return False
    return not is_figure(cell) and not cell.endswith(":") and "=" not in cell
