"""The files in stored/ hold an invented invoice as earlier readers packed it. Never replace them."""

import json
import struct
import zlib
from pathlib import Path

import pytest

from parsing.document import Attachment, InnerFile
from parsing.page_images import boxes
from parsing.serialization import pack, unpack
from tests.parsing.formats.conftest import check_spans
from tests.parsing.formats.making import rows_of

STORED = Path(__file__).with_name("stored")
NEWEST = "reader-9.bin"


def stored(name):
    return (STORED / name).read_bytes()


@pytest.mark.parametrize(("name", "page"), [("reader-6.bin", 1), ("reader-7.bin", 2), (NEWEST, 2)])
def test_what_any_reader_stored_opens_with_its_text_table_and_boxes(name, page):
    doc = unpack(stored(name))
    check_spans(doc)
    assert "Rechnung für Müller" in doc.text
    assert rows_of(doc.tables[0]) == [
        ("header", "Beschreibung", "Menge", "Betrag"),
        ("data", "Stuhl", "2", "240,00"),
        ("data", "Lampe", "1", "19,50"),
        ("total", "Summe", "", "259,50"),
    ]
    cell = doc.tables[0].rows[1].cells[2]
    assert boxes(doc, cell.start, cell.end) == [(page, pytest.approx((0.77, 0.29, 0.85, 0.32), abs=0.015))]


@pytest.mark.parametrize("name", ["reader-7.bin", NEWEST])
def test_a_stored_mail_keeps_its_metadata_doubts_and_attachments(name):
    doc = unpack(stored(name))
    assert doc.metadata == {
        "subject": "Übersicht",
        "from": "Müller <m@example.com>",
        "date": "2025-03-04T09:30:00+01:00",
    }
    assert [doc.text[start:end] for start, end in doc.doubts] == ["19,50"]
    assert (doc.attachments, doc.unread_pages) == ([Attachment(0, 2, 2)], [3])


def test_a_stored_mail_keeps_its_inner_files_and_the_parents_of_rows():
    doc = unpack(stored(NEWEST))
    assert doc.files == [InnerFile(2, 2, 71, "application/pdf", None)]
    assert [row.parent for row in doc.tables[0].rows] == [None, None, 1, None]


def test_the_form_that_is_written_today_has_a_stored_sample():
    def opened(data):
        mark, size, words = struct.unpack_from("<4sII", data)
        return (
            mark,
            words,
            json.loads(zlib.decompress(data[12 : 12 + size])),
            zlib.decompress(data[12 + size :]),
        )

    assert opened(pack(unpack(stored(NEWEST)))) == opened(stored(NEWEST))
