"""The files behind a table's documents: the present ones, or those that were signed."""

from typing import NamedTuple

from knowledge.models import Content
from tables.results.current_table import CurrentTable
from tables.signing.signed_table import SignedTable


class Original(NamedTuple):
    sha256: str
    # Its name in the storage. Both are empty if the file was never stored.
    file: str


def originals_of(table: CurrentTable) -> dict[int, Original]:
    """By entry."""
    if isinstance(table, SignedTable):
        found = table.version.files.values_list("content_id", "sha256", "file")
    else:
        contents = Content.objects.filter(pk__in={file.content_id for file in table.files})
        found = contents.values_list("pk", "sha256", "file")  # type: ignore[assignment]
    by_content = {pk: Original(sha256, file) for pk, sha256, file in found if file}
    return {file.entry_id: by_content.get(file.content_id, Original("", "")) for file in table.files}
