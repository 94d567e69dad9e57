"""Excel workbooks up to 2003."""

import io
from typing import Any

from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.input_file import InputFile
from parsing.formats.office.number_formats import BUILT_IN, shown
from parsing.formats.office.workbook import Worksheet, as_document


def read(source: InputFile) -> ParsedDocument:
    return as_document("application/vnd.ms-excel", worksheets(source, as_seen=True))


def worksheets(source: InputFile, *, as_seen: bool = False) -> list[Worksheet]:
    """`as_seen` leaves out values that are struck out."""
    import xlrd

    try:
        book = xlrd.open_workbook(
            str(source.path), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except MemoryError:
        raise
    except Exception as error:  # A damaged file ends in whatever error the parser runs into.
        raise Unreadable("password" if "encrypted" in str(error) else "damaged") from error
    codes = {key: form.format_str or "" for key, form in book.format_map.items()} | BUILT_IN
    formats = {number: codes.get(style.format_key, "") for number, style in enumerate(book.xf_list)}

    struck = {
        at
        for at, xf in enumerate(book.xf_list)
        if any(font.struck_out for font in book.font_list[xf.font_index :][:1])
    }

    def text(cell: Any) -> str:
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return shown(cell.value, formats.get(cell.xf_index, ""), from_1904=bool(book.datemode))
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
        return str(cell.value)

    sheets = []
    for stored in book.sheets():
        sheet = Worksheet(stored.name)
        for row in range(stored.nrows):
            for column, cell in enumerate(stored.row(row)):
                is_mixed = (row, column) in stored.rich_text_runlist_map
                if not as_seen or is_mixed or cell.xf_index not in struck:
                    sheet.put(row + 1, column, text(cell))
        for top, below, left, _ in stored.merged_cells:
            sheet.merge(top + 1, below, left)
        sheets.append(sheet)
    return sheets
