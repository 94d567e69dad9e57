"""User-facing messages for files that could not be read."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from knowledge.models import Content, Document

REASONS = {
    "password": gettext_noop("The file is locked by a password. Upload a copy without one."),
    "damaged": gettext_noop("The file is damaged. Save or export it again."),
    "empty": gettext_noop("The file is empty."),
    "unsupported": gettext_noop("This type of file is not supported. Save it as PDF, DOCX, XLSX or text."),
    "no_table": gettext_noop("A dataset collection takes tables. Save the file as CSV, XLSX, XLS or ODS."),
    "too_large": gettext_noop("The file is larger than %(detail)s. Split it."),
    "too_many_pages": gettext_noop("The file has too many pages (limit: %(detail)s). Split it."),
    "too_many_cells": gettext_noop(
        "The file has too many cells (limit: %(detail)s). Split it, or save a long list as CSV and add it to "
        "a dataset collection, which takes millions of rows."
    ),
    "too_many_pixels": gettext_noop("The image has more than %(detail)s megapixels. Scale it down."),
    "too_many_files": gettext_noop("The archive holds too many files (limit: %(detail)s). Split it."),
    "unpacks_too_large": gettext_noop("The file unpacks to more than %(detail)s. Split it."),
    "nested_too_deep": gettext_noop("Archives are nested more than %(detail)s deep. Unpack this one first."),
    "compression": gettext_noop("The archive's compression method is not supported. Unpack it first."),
    # Stored by version 0.1, which had to fetch a program for scans.
    "no_ocr": gettext_noop("The scan was not read. Upload it again."),
    "no_text": gettext_noop("No text was recognised in the file. If it is a scan, make a clearer one."),
    "time": gettext_noop("Reading the file took too long. Split it, or upload it again."),
    "memory": gettext_noop("Reading the file needed too much memory. Split it."),
    "not_opened": gettext_noop("The file could not be opened. Check its permissions."),
    "interrupted": gettext_noop("Reading the file was interrupted. Upload it again."),
}
# These failures may be temporary, so uploading the same file again retries it.
WORTH_RETRYING = ("time", "memory", "interrupted", "no_ocr")


def failure_message(code: str, detail: str = "") -> str:
    return _(REASONS[code]) % {"detail": detail}


def failure_of(content: Content) -> str | None:
    if content.state != Content.State.FAILED:
        return None
    return failure_message(content.failure, content.failure_detail)


def problem_of(document: Document) -> str | None:
    """Why the file that was last given to the document is not in use."""
    if document.replacement_failure and document.content.state != Content.State.FAILED:
        reason = failure_message(document.replacement_failure, document.replacement_failure_detail)
        return _("The new file could not be read, so the earlier one stays. %(reason)s") % {"reason": reason}
    return failure_of(document.content)
