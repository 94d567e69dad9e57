"""The sheets of a workbook, whichever of the three formats it has."""

import struct

from knowledge.formats.errors import Unreadable
from knowledge.formats.office.workbook import Worksheet
from knowledge.formats.source import Source


def workbook_in(source: Source) -> list[Worksheet] | None:
    """None for any other file. The readers are imported on need, so that a CSV file need not wait."""
    if source.head.startswith(b"PK"):
        return _zipped(source)
    return _compound(source) if source.head.startswith(b"\xd0\xcf\x11\xe0") else None


def _zipped(source: Source) -> list[Worksheet] | None:
    from knowledge.formats.office import opendocument, xlsx
    from knowledge.formats.office.package import opened_package

    with opened_package(source) as package:
        package.check_size()
        if package.head("mimetype").startswith(f"{opendocument.FAMILY}spreadsheet".encode()):
            if b"encryption-data" in package.head("META-INF/manifest.xml", 2**20):
                raise Unreadable("password")
            return list(opendocument.worksheets(package))
        for main in package.related("", "officeDocument"):
            if main.startswith("xl/") and main.endswith(".xml"):
                return xlsx.worksheets(package, main)
    return None


def _compound(source: Source) -> list[Worksheet] | None:
    import olefile

    from knowledge.formats.office import xls

    try:
        with olefile.OleFileIO(str(source.path)) as storage:
            streams = {name for name, *_below in storage.listdir()}
    except (OSError, ValueError, IndexError, struct.error) as error:
        raise Unreadable("damaged") from error
    if "EncryptedPackage" in streams:
        raise Unreadable("password")
    return xls.worksheets(source) if streams & {"Workbook", "Book"} else None
