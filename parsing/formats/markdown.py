"""Markdown: headings with their levels and pipe tables. All other text stays as it is written."""

import re

from parsing.builder import Builder, RowKind
from parsing.document import ParsedDocument
from parsing.formats.grid import check_cells
from parsing.formats.input_file import InputFile
from parsing.formats.properties import as_metadata
from parsing.layout.kinds import row_kinds
from parsing.pieces import pieces_of
from parsing.unicode import mend_lines, normalise

# Read line by line: markdown-it takes ten times as long over a statute, and only blocks matter here.
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={2,}|-{2,})")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_DIVIDER = re.compile(r"(?=.*\|)\s*\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?")
_PIPE = re.compile(r"(?<!\\)\|")
_EMPHASIS = re.compile(r"(\*\*|__|`)(\S(?:.{0,500}?\S)?)\1")
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_PROPERTY = re.compile(r"(title|author|subject|keywords|created|modified|date): +([^|>].*)", re.IGNORECASE)
_SIGNS = re.compile(r"^#{1,6} \S.*\n\s*\n|^\|? ?:?-{3,}:? ?\|[-:| ]+\r?$", re.MULTILINE)


def recognises(source: InputFile) -> bool:
    if source.opening is None or source.suffix == ".pdf":
        return False
    return source.suffix in (".md", ".markdown") or (
        source.suffix != ".txt" and bool(_SIGNS.search(source.opening))
    )


def read(source: InputFile) -> ParsedDocument:
    lines = _lines(source.text())
    builder = Builder("text/markdown")
    at = _front_matter(lines, builder)
    while at < len(lines):
        at = _block(lines, at, builder) if lines[at] else at + 1
    del lines
    return builder.finish()


def _lines(text: str) -> list[str]:
    lines = [""]
    for piece in pieces_of(text):
        lines += [line.rstrip() for line in (lines.pop() + normalise(piece)).split("\n")]
    return lines


def _front_matter(lines: list[str], builder: Builder) -> int:
    if lines[0] != "---" or "---" not in lines[1:200]:
        return 0
    end = lines.index("---", 1)
    if not re.match(r"[\w-]+:", lines[1]):
        return 0
    builder.paragraph("\n".join(lines[1:end]))
    entries = filter(None, map(_PROPERTY.fullmatch, lines[1:end]))
    builder.metadata = as_metadata({entry[1].lower(): entry[2].strip("\"'") for entry in entries})
    return end + 1


def _block(lines: list[str], start: int, builder: Builder) -> int:
    """Writes the block that begins at `start` and returns the line after it."""
    line, end = lines[start], start + 1
    if heading := _HEADING.match(line):
        title, _, closing = heading[2].rpartition(" ")
        builder.heading(_plain(heading[2] if closing.strip("#") else title), len(heading[1]))
    elif fence := _FENCE.match(line):
        while end < len(lines) and not lines[end].lstrip().startswith(fence[1]):
            end += 1
        end += 1
        builder.paragraph("\n".join(lines[start:end]))
    elif _starts_table(lines, start):
        end += 1
        while end < len(lines) and "|" in lines[end] and not _starts_table(lines, end):
            end += 1
        check_cells(len(_cells(line)) * (end - start))
        _table(_cells(line), [_cells(row) for row in lines[start + 2 : end]], builder)
    elif end < len(lines) and _UNDERLINE.fullmatch(lines[end]):
        builder.heading(_plain(line), 1 if "=" in lines[end] else 2)
        end += 1
    else:
        while end < len(lines) and lines[end] and not _interrupts(lines, end):
            end += 1
        builder.paragraph(mend_lines("\n".join(lines[start:end])))
    return end


def _interrupts(lines: list[str], at: int) -> bool:
    return bool(_HEADING.match(lines[at]) or _FENCE.match(lines[at])) or _starts_table(lines, at)


def _starts_table(lines: list[str], at: int) -> bool:
    if (
        "|" not in lines[at]
        or at + 1 == len(lines)
        or not _DIVIDER.fullmatch(" ".join(lines[at + 1].split()))
    ):
        return False
    header, divider = _cells(lines[at]), _cells(lines[at + 1])
    # People who add a column by hand often forget the divider.
    return len(header) == len(divider) or (min(len(header), len(divider)) > 1 and "---" in lines[at + 1])


def _table(header: list[str], body: list[list[str]], builder: Builder) -> None:
    body = [cells for cells in body if any(cells)]
    rows: list[tuple[RowKind, list[str]]] = [
        ("header", header),
        *zip(row_kinds(header, body), body, strict=True),
    ]
    builder.table(rows, sure=not any(any(cells[len(header) :]) for cells in body))


def _cells(line: str) -> list[str]:
    cells = _PIPE.split(line.strip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [_plain(_BREAK.sub(" ", cell).replace("\\|", "|")) for cell in cells]


def _plain(text: str) -> str:
    return _EMPHASIS.sub(r"\2", text).strip()
