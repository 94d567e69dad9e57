import io

import pytest
import xlsxwriter

from parsing.formats.containers import workbook_in
from parsing.formats.input_file import InputFile
from tests.parsing.formats.making import docx, links, opendocument, package, rows_of


def html(inner, sheet=""):
    return f"<html><style>{sheet}</style><p>Price</p>{inner}"


def styled(style, inner="150"):
    return html(f'<div style="{style}">{inner}</div>')


def word(properties, around="{}", paragraph="", **parts):
    value = f"<p><pPr>{paragraph}</pPr><r><rPr>{properties}</rPr><t>150</t></r></p>"
    return docx(f"<p><r><t>Price</t></r></p>{around.format(value)}", **parts)


def slide(run="", shape=""):
    shapes = f"<sp><p><r><t>Price</t></r></p></sp><sp>{shape}<p><r>{run}<t>150</t></r></p></sp>"
    parts = {
        "ppt/presentation.xml": '<p xmlns:r="urn:r"><sldIdLst><sldId r:id="slide"/></sldIdLst></p>',
        "ppt/_rels/presentation.xml.rels": links(slide="one.xml"),
        "ppt/one.xml": f"<sld>{shapes}</sld>",
    }
    return package("ppt/presentation.xml", parts)


def open_text(properties, more=""):
    style = f'<style o:name="T"><text-properties {properties}/>{more}</style>'
    return opendocument("text", f'{style}<p>Price <span o:style-name="T">150</span></p>')


def sheet(style, hidden_row=False):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        page = book.add_worksheet("Price")
        page.write(0, 0, "net")
        page.write(1, 0, 150, book.add_format(style))
        page.set_row(1, options={"hidden": hidden_row})
    return file.getvalue()


WHITE = '<color w:val="FFFFFF"/>'
RED = '<solidFill><srgbClr val="FF0000"/></solidFill>'
GONE = {
    "html not displayed": html("<p hidden>150"),
    "html by a class": html('<b class="x">150</b>', ".x { display: none } b { display: inline }"),
    "html white": styled("color: #FFF"),
    "html as its ground": styled("background: navy", '<font color="#000080">150</font>'),
    "html transparent": styled("opacity: 0"),
    "html invisible": styled("visibility: hidden"),
    "html tiny": styled("font-size: 1px", '<b style="font-size: 1.2em">150</b>'),
    "html without height": styled("max-height: 0; overflow: hidden"),
    "html off the page": styled("position: absolute; left: -9999px"),
    "html struck": html("<s><b>150</b></s>"),
    "html struck by style": styled("text-decoration: line-through"),
    "word hidden": word("<vanish/>"),
    "word struck": word("<strike/>"),
    "word white": word(WHITE),
    "word tiny": word('<sz w:val="2"/>'),
    "word by a style": word(
        '<rStyle w:val="S"/>', styles='<style w:styleId="S"><rPr><vanish/></rPr></style>'
    ),
    "slide struck": slide('<rPr strike="sngStrike"/>'),
    "slide hidden": slide(shape='<nvSpPr><cNvPr hidden="1"/></nvSpPr>'),
    "slide as its ground": slide(f"<rPr>{RED}</rPr>", f"<spPr>{RED}</spPr>"),
    "odt hidden": open_text('o:display="none"'),
    "odt struck": open_text('o:text-line-through-style="solid"'),
    "odt white": open_text('o:color="#ffffff"'),
    "ods struck": opendocument(
        "spreadsheet",
        '<style o:name="T"><text-properties o:text-line-through-style="solid"/></style><table><table-row>'
        "<table-cell><p>Price</p></table-cell>"
        '<table-cell o:style-name="T" o:value="150"/></table-row></table>',
    ),
    "xlsx struck": sheet({"font_strikeout": True}),
    "xlsx white": sheet({"font_color": "#FFFFFF"}),
    "xlsx without a format": sheet({"num_format": ";;;"}),
    "rtf hidden": r"{\rtf1 Price {\v 150}}",
    "rtf struck": r"{\rtf1 \strike 150\strike0 Price}",
    "rtf deleted": r"{\rtf1 \deleted 150\plain Price}",
}
SEEN = {
    "html white on dark": html('<table bgcolor="navy"><tr><td style="color: white">150</table>'),
    "html white on a picture": styled("color: white; background: url(a.png)"),
    "html with a sheet elsewhere": html('<link rel="stylesheet" href="a.css"><p style="color: white">150'),
    "html in a wrapper without size": styled("font-size: 0", '<p style="font-size: 14px">150'),
    "html hidden on phones": html("<b>150</b>", "@media (max-width: 600px) { b { display: none } }"),
    "html shown on desktops": html(
        "<b>150", "b { display: none } @media (min-width: 9px) { b { display: flex } }"
    ),
    "html with a pseudo-element": html("<b>150</b>", "b::after, b:hover { display: none }"),
    "html nested deep": html("<font>" * 5000 + "<div>" * 2000 + "150"),
    "word not struck": word('<strike w:val="0"/>'),
    "word on a shaded line": word(WHITE, paragraph='<shd w:fill="000080"/>'),
    "word in a shaded cell": word(
        WHITE, '<tbl><tr><tc><tcPr><shd w:fill="000080"/></tcPr>{}</tc></tr></tbl>'
    ),
    "word in a styled table": word(
        WHITE,
        '<tbl><tblPr><tblStyle w:val="S"/></tblPr><tr><tc>{}</tc></tr></tbl>',
        styles='<style w:styleId="S"><tblStylePr><tcPr><shd w:fill="000080"/></tcPr></tblStylePr></style>',
    ),
    "word in a box": word(WHITE, "<p><r><txbxContent>{}</txbxContent></r></p>"),
    "word before a shape": word(WHITE, header='<anchor behindDoc="1"/>'),
    "slide coloured": slide(f"<rPr>{RED}</rPr>"),
    "odt white on dark": open_text('o:color="#ffffff" o:background-color="#000080"'),
    "xlsx white on dark": sheet({"font_color": "#FFFFFF", "bg_color": "#000080"}),
    "xlsx filtered": sheet({}, hidden_row=True),
}


@pytest.mark.parametrize("content", GONE.values(), ids=GONE)
def test_a_value_that_is_hidden_or_struck_out_is_not_read(read, content):
    text = read(content, "file").text
    assert ("Price" in text, "150" in text) == (True, False)


@pytest.mark.parametrize("content", SEEN.values(), ids=SEEN)
def test_a_value_that_may_be_seen_is_read(read, content):
    assert "150" in read(content, "file").text


def test_a_cell_with_an_old_and_a_new_price_gives_the_new_one(read):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        page, struck = book.add_worksheet(), book.add_format({"font_strikeout": True})
        page.write_row(0, 0, ["Item", "Price"])
        page.write_row(1, 0, ["Ink", 3])
        page.write(2, 0, "Pen")
        page.write_rich_string(2, 1, struck, "199", book.add_format(), " 150", struck)
    assert rows_of(read(file.getvalue(), "a").tables[0])[-1] == ("data", "Pen", "150")


def test_a_dataset_keeps_every_stored_value(tmp_path):
    (tmp_path / "a").write_bytes(sheet({"font_strikeout": True}))
    assert workbook_in(InputFile(tmp_path / "a", "a"))[0].rows() == [["net"], ["150"]]
