"""Has LibreOffice open files, and reads what it saves of them as flat OpenDocument."""

import subprocess
from datetime import date
from decimal import Decimal

from lxml import etree

from tests.support.programs import program

_URN = "urn:oasis:names:tc:opendocument:xmlns"
NAMES = {name: f"{_URN}:{name}:1.0" for name in ("office", "table", "text")}
NAMES["xlink"] = "http://www.w3.org/1999/xlink"
_OFFICE, _TABLE, _TEXT = (f"{{{NAMES[name]}}}" for name in ("office", "table", "text"))


def converted(folder, files, ending):
    """Takes `{name: bytes}`, and gives each file's bytes in the format of this ending."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    soffice = program("soffice", "libreoffice-calc-nogui and libreoffice-writer-nogui")
    command = [
        soffice,
        profile,
        "--headless",
        "--norestore",
        "--convert-to",
        ending,
        "--outdir",
        "out",
        *files,
    ]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=170)
    return {name: (folder / "out" / name).with_suffix(f".{ending}").read_bytes() for name in files}


def body_of(data):
    return etree.fromstring(data).find("office:body", NAMES)


def text_of(node):
    if node.tag == f"{_TEXT}s":
        return " " * int(node.get(f"{_TEXT}c", 1))
    if sign := {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}.get(node.tag):
        return sign
    return (node.text or "") + "".join(text_of(child) + (child.tail or "") for child in node)


def _value(cell):
    assert cell.get(f"{_TABLE}formula") in (None, "of:=TRUE()", "of:=FALSE()")
    if truth := cell.get(f"{_TABLE}formula"):
        return "TRUE" in truth
    match cell.get(f"{_OFFICE}value-type"):
        case "float":
            return Decimal(cell.get(f"{_OFFICE}value"))
        case "date":
            return date.fromisoformat(cell.get(f"{_OFFICE}date-value"))
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value") == "true"
    return "\n".join(map(text_of, cell.findall("text:p", NAMES))) or None


def _line(row):
    values, gap = [], 0
    for cell in row.findall("table:table-cell", NAMES):
        value, count = _value(cell), int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if value is None:
            gap += count
        else:
            values, gap = values + [None] * gap + [value] * count, 0
    return values


def sheets_of(data):
    """Each sheet's typed lines, without empty lines and without empty cells at their ends."""
    return {
        table.get(f"{_TABLE}name"): [
            line
            for row in table.iter(f"{_TABLE}table-row")
            if (line := _line(row))
            for _ in range(int(row.get(f"{_TABLE}number-rows-repeated", 1)))
        ]
        for table in body_of(data).iter(f"{_TABLE}table")
    }


def calculated(folder, data, formulas):
    """What LibreOffice makes of these formulas, in a further sheet of a workbook that it has saved."""
    body = body_of(data)
    sheet = etree.Element(f"{_TABLE}table", {f"{_TABLE}name": "Formulas"})
    body.findall(".//table:table", NAMES)[-1].addnext(sheet)
    row = etree.SubElement(sheet, f"{_TABLE}table-row")
    for formula in formulas:
        etree.SubElement(row, f"{_TABLE}table-cell", {f"{_TABLE}formula": f"of:={formula}"})
    changed = etree.tostring(body.getroottree(), xml_declaration=True, encoding="UTF-8")
    [saved] = converted(folder, {"formulas.fods": changed}, "fods").values()
    values = body_of(saved).xpath(".//table:table[@table:name='Formulas']//@office:value", namespaces=NAMES)
    return [Decimal(value) for value in values]
