"""A parsed document as compact bytes: compressed JSON, followed by the words, which can be left unread."""

import json
import struct
import sys
import zlib
from array import array
from collections.abc import Iterator
from typing import Any

from parsing.document import Attachment, Block, Cell, InnerFile, Page, ParsedDocument, Row, Table
from parsing.pieces import pieces_of
from parsing.words import WordList

_HEAD = struct.Struct("<4sII")  # mark, size of the first part, number of words
_MARK = b"AUS2"


def pack(doc: ParsedDocument) -> bytes:
    body = {
        "media_type": doc.media_type,
        "pages": [(page.number, page.start, page.end) for page in doc.pages],
        "blocks": [(b.kind, b.start, b.end, b.page, b.level, b.table) for b in doc.blocks],
        "tables": [(t.header, t.sure, [_pack_row(row, doc.text) for row in t.rows]) for t in doc.tables],
        "unread_pages": doc.unread_pages,
        "metadata": doc.metadata,
        "doubts": doc.doubts,
        "attachments": [(a.index, a.first_page, a.last_page) for a in doc.attachments],
        "files": [(f.first_page, f.last_page, f.start, f.media_type, f.invoice_xml) for f in doc.files],
    }
    compressor = zlib.compressobj(3)
    parts = _as_json(body, {"text": doc.text, "invoice_xml": doc.invoice_xml})
    first = b"".join([*(compressor.compress(part.encode()) for part in parts), compressor.flush()])
    words = doc.words if isinstance(doc.words, WordList) else WordList(doc.words)
    second = zlib.compress(b"".join(_little_endian(values).tobytes() for values in words.arrays), 1)
    return _HEAD.pack(_MARK, len(first), len(words)) + first + second


def _as_json(body: dict[str, Any], texts: dict[str, str | None]) -> Iterator[str]:
    """One object with the keys of both. The texts may be too long to be copied whole."""
    yield json.dumps(body, ensure_ascii=False, separators=(",", ":")).removesuffix("}")
    for key, text in texts.items():
        if text is None:
            yield f',"{key}":null'
        else:
            yield f',"{key}":"'
            yield from (json.dumps(piece, ensure_ascii=False)[1:-1] for piece in pieces_of(text))
            yield '"'
    yield "}"


def unpack(data: bytes | memoryview, *, words: bool = True) -> ParsedDocument:
    view = memoryview(data)
    if len(view) < _HEAD.size or bytes(view[:4]) != _MARK:
        raise ValueError("These bytes are not a packed document.")
    _, size, count = _HEAD.unpack_from(view)
    body = json.loads(zlib.decompress(view[_HEAD.size : _HEAD.size + size]))
    text, known = body["text"], dict[str, Any]()
    return ParsedDocument(
        media_type=body["media_type"],
        text=text,
        pages=[Page(*page) for page in body["pages"]],
        blocks=[Block(*block) for block in body["blocks"]],
        tables=[
            Table(header, [_unpack_row(row, text, known) for row in rows], sure)
            for header, sure, rows in body["tables"]
        ],
        words=_unpack_words(view[_HEAD.size + size :], count) if words and count else [],
        invoice_xml=body["invoice_xml"],
        unread_pages=body["unread_pages"],
        # Forms that older readers stored lack these.
        metadata=body.get("metadata", {}),
        doubts=[(start, end) for start, end in body.get("doubts", ())],
        attachments=[Attachment(*attachment) for attachment in body.get("attachments", ())],
        files=[InnerFile(*file) for file in body.get("files", ())],
    )


def _pack_row(row: Row, text: str) -> tuple[Any, ...]:
    cells = [
        (cell.start, cell.end)
        if text[cell.start : cell.end] == cell.text
        else (cell.start, cell.end, cell.text)
        for cell in row.cells
    ]
    return row.kind, row.start, row.end, row.page, cells, *([] if row.parent is None else [row.parent])


def _unpack_row(packed: list[Any], text: str, known: dict[str, Any]) -> Row:
    """A long table is not in memory twice, since `packed` is emptied, and equal texts are one string."""
    kind, start, end, page, places, *parent = packed
    packed.clear()
    cells = []
    for place in places:
        own = place[2] if len(place) > 2 else text[place[0] : place[1]]
        cells.append(Cell(known.setdefault(own, own), place[0], place[1]))
    return Row(known.setdefault(kind, kind), cells, start, end, page, *parent)


def _unpack_words(data: memoryview, count: int) -> WordList:
    raw = memoryview(zlib.decompress(data))
    words = WordList()
    for values in words.arrays:
        size = count * values.itemsize * (4 if values is words.boxes else 1)
        values.frombytes(raw[:size])
        if sys.byteorder == "big":
            values.byteswap()
        raw = raw[size:]
    return words


def _little_endian(values: "array[Any]") -> "array[Any]":
    if sys.byteorder == "big":
        values = array(values.typecode, values)
        values.byteswap()
    return values
