import io
import zipfile

import pytest
from reportlab.pdfgen.canvas import Canvas

from parsing.formats.properties import as_metadata
from tests.parsing.formats.making import docx, zipped

CORE = "<core><title>Größe</title><creator>Einkauf</creator><created>2025-03-04T08:30:00Z</created></core>"


def with_part(package, name, content):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        return zipped({part: archive.read(part) for part in archive.namelist()} | {name: content})


def word(core):
    return with_part(docx("<body><p><r><t>Text</t></r></p></body>"), "docProps/core.xml", core)


def pdf():
    canvas = Canvas(file := io.BytesIO())
    canvas.setTitle("Größe")
    canvas.setAuthor("Einkauf")
    canvas.drawString(50, 50, "Text")
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pdf", pdf()),
        ("a.docx", word(CORE)),
        ("a.html", '<html><title> Größe\n</title><meta name="Author" content="Einkauf"><p>Text'),
        ("a.md", '---\ntitle: "Größe"\nauthor: Einkauf\n---\nText'),
    ],
    ids=["pdf", "docx", "html", "markdown"],
)
def test_every_format_gives_title_and_author_under_the_same_keys(read, name, content):
    assert read(content, name).metadata.items() >= {"title": "Größe", "author": "Einkauf"}.items()


def test_broken_properties_do_not_keep_a_file_from_being_read(read):
    doc = read(word("<core><tit"), "a.docx")
    assert (doc.text, doc.metadata) == ("Text", {})


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("D:20250304093000+01'00'", "2025-03-04T09:30:00+01:00"),
        ("D:20250304", "2025-03-04"),
        ("2025-03-04T08:30:00.123456789Z", "2025-03-04T08:30:00+00:00"),
        ("1601-01-01T00:00:00Z", None),
        ("D:20251399", None),
        ("yesterday", None),
    ],
)
def test_a_date_is_given_in_one_spelling_or_left_out(written, meant):
    assert as_metadata({"created": written}).get("created") == meant
