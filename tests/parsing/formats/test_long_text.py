import pytest

from parsing import pieces
from parsing.child_process import parse
from parsing.errors import Unreadable
from parsing.formats import grid
from parsing.formats.input_file import MAX_TEXT_BYTES
from parsing.serialization import unpack
from tests.parsing.formats.making import rows_of

PROSE = 'Die „Frist“ ist "kurz",\r\nund gilt \\ überall.\r\n\r\n'


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_a_text_read_in_pieces_is_the_same_as_read_whole(tmp_path, monkeypatch, name):
    (path := tmp_path / name).write_bytes(PROSE.encode() * 30)
    whole = parse(str(path), name)
    monkeypatch.setattr(pieces, "PIECE", 40)
    pieced = parse(str(path), name)
    assert (unpack(pieced.packed), pieced.folded_text) == (unpack(whole.packed), whole.folded_text)


def test_a_text_of_over_200_mb_is_refused_by_its_size(tmp_path):
    with (path := tmp_path / "a").open("wb") as file:
        file.write(b"Some words\n" * 2000)
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(Unreadable) as refusal:
        parse(str(path), "a.txt")
    assert (refusal.value.code, refusal.value.detail) == ("too_large", "200 MB")


def test_separators_inside_quotes_do_not_count_as_cells(read, monkeypatch):
    monkeypatch.setattr(grid, "MAX_CELLS", 6)
    assert len(read('Nr,Text\n1,"a,b,c,d,e"\n2,"a,b,c,d,e"', "a.csv").tables[0].rows) == 3
    with pytest.raises(Unreadable, match="too_many_cells"):
        read("Nr,Text\n" + "1,a\n" * 7, "a.csv")


@pytest.mark.parametrize("separator", [";", "; ", "\t"])
def test_separated_rows_amid_prose_are_a_table(read, separator):
    rows = [
        ("header", "Posten", "Ort", "Betrag"),
        ("data", "Stuhl", "", "24,00"),
        ("data", "Tisch", "Köln", "9,50"),
    ]
    lines = "\n".join(separator.join(row[1:]) for row in rows)
    doc = read(f"Guten Tag,\nhier die Liste:\n{lines}\nViele Grüße\nEinkauf", "a.txt")
    assert [rows_of(table) for table in doc.tables] == [rows]
    assert doc.text.startswith("Guten Tag")
    assert doc.text.endswith("Grüße\nEinkauf")


@pytest.mark.parametrize(
    "text",
    ["a) rent; heating;\nb) water; power;\nc) waste; lift;", "x = 1; y = 2\nx = 3; y = 4\nx = 5; y = 6"],
)
def test_lists_and_code_with_semicolons_stay_text(read, text):
    assert read(f"As follows\n\n{text}\n\nThe end", "a.txt").tables == []


def test_commas_in_the_lines_of_long_quoted_cells_are_not_the_separator(read):
    doc = read("Nr;Text;Betrag\n" + '1;"a, b\nc, d\ne, f\ng, h";2\n' * 9, "a.csv")
    assert rows_of(doc.tables[0])[1:] == [("data", "1", "a, b c, d e, f g, h", "2")] * 9
