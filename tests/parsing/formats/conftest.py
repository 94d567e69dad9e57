import pytest

from parsing.formats.registry import read_file


@pytest.fixture
def read(tmp_path):
    """Reads bytes or text as a file, and checks what must hold for every document."""

    def read(content, name="file.pdf"):
        path = tmp_path / "content"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        doc = read_file(str(path), name)
        check_spans(doc)
        return doc

    return read


def check_spans(doc):
    assert "\n\n".join(doc.text[block.start : block.end] for block in doc.blocks) == doc.text
    for block in doc.blocks:
        page = doc.pages[block.page - 1]
        assert page.start <= block.start < block.end <= page.end
    for table in doc.tables:
        for row in table.rows:
            assert len(row.cells) == len(table.header)
            assert doc.text[row.start : row.end] == "| " + " | ".join(cell.text for cell in row.cells) + " |"
            assert all(doc.text[cell.start : cell.end] == cell.text for cell in row.cells)
    if (words := list(doc.words)) and not doc.attachments:
        assert [word.start for word in words] == sorted(word.start for word in words)
        covered = "".join(doc.text[word.start : word.end] for word in words)
        assert covered.replace("|", "") == "".join(doc.text.split()).replace("|", "")
