"""Opens a PDF, or says why it cannot be opened."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import pypdfium2
import pypdfium2.raw as pdfium

from parsing.errors import Unreadable

_ONE_AT_A_TIME = threading.RLock()  # PDFium is not thread-safe, not even across documents.


@contextmanager
def opened(path: str) -> Iterator[pypdfium2.PdfDocument]:
    with _ONE_AT_A_TIME:
        try:
            pdf = pypdfium2.PdfDocument(path)
        except pypdfium2.PdfiumError as error:
            locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
            raise Unreadable("password" if locked else "damaged") from error
        try:
            if pdf.get_formtype() == pdfium.FORMTYPE_ACRO_FORM:
                pdf.init_forms()
            yield pdf
        finally:
            pdf.close()
