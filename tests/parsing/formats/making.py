"""Small office files and archives for the readers' tests."""

import io
import zipfile

import xlsxwriter

_LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def locked(archive):
    """Sets the first member's flag for encryption."""
    at = archive.index(b"PK\x01\x02") + 8
    return archive[:at] + b"\x01" + archive[at + 1 :]


def links(**targets):
    entries = (f'<Relationship Id="{k}" Type="{_LINK}/{k}" Target="{v}"/>' for k, v in targets.items())
    return f"<Relationships>{''.join(entries)}</Relationships>"


def package(main, parts):
    return zipped({"[Content_Types].xml": "<Types/>", "_rels/.rels": links(officeDocument=main), **parts})


def docx(body, **others):
    parts = {
        f"word/{name}.xml": f'<root xmlns="urn:w" xmlns:w="urn:w">{xml}</root>'
        for name, xml in {"document": body, **others}.items()
    }
    parts["word/_rels/document.xml.rels"] = links(**{name: f"{name}.xml" for name in others})
    return package("word/document.xml", parts)


def opendocument(kind, body, manifest=""):
    content = f'<root xmlns:o="urn:o"><body><{kind}>{body}</{kind}></body></root>'
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    return zipped({"mimetype": media_type, "content.xml": content, "META-INF/manifest.xml": manifest})


def xlsx(sheets, merged=None):
    """A cell is a value, or a value with its number format."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if merged:
                sheet.merge_range(merged, "")
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    value, code = cell if isinstance(cell, tuple) else (cell, "General")
                    sheet.write(number, column, value, book.add_format({"num_format": code}))
    return file.getvalue()


def marked_up(rows, table, row, cell):
    """Each template has `{}` for its content."""
    return table.format("".join(row.format("".join(map(cell.format, cells))) for cells in rows))


def rows_of(table):
    return [(row.kind, *(cell.text for cell in row.cells)) for row in table.rows]
