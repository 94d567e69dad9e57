"""Rich Text Format. `striprtf` decodes the text; what it would drop or wrongly keep is rewritten first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from striprtf.striprtf import rtf_to_text

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.grid import write_grid
from parsing.formats.input_file import InputFile
from parsing.formats.legibility import LEAST_POINTS
from parsing.formats.pictures import Picture, is_logo, with_pictures
from parsing.formats.plain import write_text

_TOKEN = re.compile(r"(\\\*\s*)?\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_HIDING = {"v", "deleted", "strike", "striked"}
_LETTERS = {"u", "emdash", "endash", "bullet", "lquote", "rquote", "ldblquote", "rdblquote"}
# Without these words, `striprtf` takes the groups that they open for ordinary text.
_UNWRAPPED = re.compile(
    r"(?:header|footer)[lrf]?|footnote|shp|shpinst|shptxt|shpgrp|field|pntext|result|object"
)
_CELL, _ROW = "\x1f", "\x1e"
_TWIPS = 567  # in a centimetre


@dataclass
class _Group:
    hiding: frozenset[str] = frozenset()
    in_table: bool = False
    closing: str = "}"
    picture: list[str] | None = None  # its hexadecimal digits
    numbers: dict[str, int] = field(default_factory=dict)


def recognises(source: InputFile) -> bool:
    return source.head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{\\rtf")


def read(source: InputFile) -> ParsedDocument:
    source.check_length()
    builder = Builder("application/rtf")
    pictures = write_rtf(source.path.read_bytes(), builder)
    return with_pictures(builder.finish(), pictures, source.scanner)


def write_rtf(data: bytes, builder: Builder) -> list[Picture]:
    pictures: list[Picture] = []
    try:
        text = rtf_to_text(
            "".join(_rewritten(data[data.index(b"{") :].decode("latin-1"), pictures)), errors="replace"
        )
    except (ValueError, LookupError, TypeError) as error:
        raise Unreadable("damaged") from error
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    for is_table, lines in groupby(text.split("\n"), key=lambda line: _ROW in line):
        if is_table:
            write_grid(_rows(list(lines)), builder)
        else:
            write_text("\n".join(lines).replace(_CELL, "\t"), builder)
    return pictures


def _rewritten(rtf: str, pictures: list[Picture]) -> Iterator[str]:
    """Leaves out hidden and struck text, takes out the pictures, and ends each row with its cells' edges."""
    groups, edges, position = [_Group()], list[str](), 0
    while token := _TOKEN.match(rtf, position):
        text, word, number, group, position = token[0], token[2], token[3], groups[-1], token.end()
        word = "par" if text in ("\\\n", "\\\r") else word
        if text == "{":
            groups.append(_Group(group.hiding, group.in_table))
        elif text == "}":
            text = groups.pop().closing
            if group.picture is not None and "copy" not in group.hiding:
                pictures += _picture(group, len(pictures) + 1)
            if len(groups) == 1:
                yield text
                return
        elif word == "bin":
            position += (length := max(0, int(number or 0)))
            text = ""
            if group.picture is not None:
                group.picture.append(rtf[position - length : position].encode("latin-1").hex())
        elif group.picture is not None:
            group.numbers[word] = int(number or 0)
            group.picture.append("" if text[0] == "\\" else text)
            text = ""
        elif word == "pict":
            group.picture = []
        elif word in ("nonshppict", "shprslt"):  # the same again, for older programs
            group.hiding |= {"copy"}
        elif word in _HIDING or word == "fs":
            hides = int(number or 24) < 2 * LEAST_POINTS if word == "fs" else number != "0"
            group.hiding = group.hiding | {word} if hides else group.hiding - {word}
        elif word == "plain":
            group.hiding &= {"copy"}
        elif word in ("intbl", "pard"):
            group.in_table = word == "intbl"
        elif word in ("trowd", "cellx"):
            edges = [*edges, number or "0"] if word == "cellx" else []
        elif word in ("cell", "row"):
            text = "{}" + (_CELL if word == "cell" else f"{_ROW}{' '.join(edges)}\\par ")
        elif word in ("nestcell", "nestrow") or (word in ("par", "line") and group.in_table):
            text = "{} "
        elif word and _UNWRAPPED.fullmatch(word):
            text = "{} " if word == "footnote" else "{}"
            group.closing = "\\par}" if word.startswith(("header", "footer", "shptxt")) else "}"
        elif group.hiding and (not word or word in _LETTERS) and text != "\\*":
            text = "{}"
        elif text[0] != "\\":  # Bytes beyond ASCII are in the file's code page.
            text = re.sub(r"[\x80-\xff]", lambda byte: f"\\'{ord(byte[0]):x}", text)
        yield text
    raise Unreadable("damaged")  # It is cut off.


def _picture(group: _Group, number: int) -> list[Picture]:
    width, height = (
        group.numbers.get(f"pic{side}goal", 0) * group.numbers.get(f"picscale{axis}", 100) / 100 / _TWIPS
        for side, axis in ("wx", "hy")
    )
    digits = "".join("".join(group.picture or ()).split())
    return [] if is_logo(width, height) else [Picture(f"image{number}", lambda: bytes.fromhex(digits))]


def _rows(lines: list[str]) -> Iterator[list[str]]:
    """A cell stands in the column where it begins, so that one of double width shifts no other."""
    parts = [line.rpartition(_ROW) for line in lines]
    rows = [
        (cells.split(_CELL)[:-1], [int(edge) for edge in re.findall(r"-?\d+", edges)])
        for cells, _, edges in parts
    ]
    columns = max((edges for _, edges in rows), key=len)
    for cells, edges in rows:
        row: list[str] = []
        for at, cell in enumerate(cells):
            start = (
                sum(edge < edges[at - 1] + 60 for edge in columns)
                if 0 < at <= len(edges) < len(columns)
                else 0
            )
            row += [""] * (start - len(row)) + [cell]
        yield row
