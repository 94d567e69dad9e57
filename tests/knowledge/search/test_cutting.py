from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.search.chunker import MOST, cut
from knowledge.search.windows import windows_of
from parsing.builder import Builder
from parsing.formats.registry import read_file

quick = settings(derandomize=True, max_examples=25, deadline=None, database=None)


def pieces_of(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    form = read_file(str(tmp_path / name), name)
    return [(piece.heading, piece.text_in(form.text)) for piece in cut(form)]


def test_chunks_follow_headings(tmp_path):
    pieces = pieces_of(tmp_path, "a.md", "# Lease\n## Rent\nIt is due.\n\nMonthly.\n## Term\nOne year.")
    assert [(heading, text.split()[-1]) for heading, text in pieces] == [
        ("Lease > Rent", "Monthly."),
        ("Lease > Term", "year."),
    ]


def test_a_whole_thought_is_not_joined_with_the_next(tmp_path):
    thought = "The tenant pays the rent on time. " * 5 + "That is all."
    pieces = pieces_of(tmp_path, "a.md", f"Note\n\n{thought}\n\n{thought}")
    assert [text for _, text in pieces] == [f"Note\n\n{thought}", thought]


def test_table_rows_stay_whole_under_their_header(tmp_path):
    rows = [f"Cable {n} {'x' * (2000 if n == 70 else 20)};{n}" for n in range(150)]
    tables = [text.split("\n") for _, text in pieces_of(tmp_path, "a.csv", "\n".join(["Item;Price", *rows]))]
    assert len(tables) > 3
    assert {lines[0] for lines in tables} == {"| Item | Price |"}
    assert [line for lines in tables for line in lines[1:]] == [
        f"| {row.replace(';', ' | ')} |" for row in rows
    ]


@quick
@given(
    st.lists(
        st.tuples(st.booleans(), st.sampled_from(["word ", "A sentence. ", "x"]), st.integers(1, 2000)),
        max_size=6,
    )
)
def test_chunks_hold_every_character_once(blocks):
    builder = Builder("text/plain")
    for is_heading, unit, times in blocks:
        builder.heading(unit * times, 1) if is_heading else builder.paragraph(unit * times)
    form = builder.finish()
    texts = [piece.text_in(form.text) for piece in cut(form)]
    assert "".join("".join(texts).split()) == "".join(form.text.split())
    assert all(0 < len(text) < 2 * MOST for text in texts)


@quick
@given(st.integers(1, 400), st.integers(1, 80))
def test_windows_hold_every_word(count, size):
    words = [str(n) for n in range(count)]
    windows = [window.split() for window in windows_of("", " ".join(words), size)]
    assert {word for window in windows for word in window} == set(words)
    assert {len(window) for window in windows} == {min(size, count)}
