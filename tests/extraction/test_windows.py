from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.document.windows import LONGEST_LINE, cut_windows, halve, lines_in

texts = st.lists(
    st.sampled_from(["word ", "End of it. ", "\n", "\n\n", "x" * 450, "long " * 120, " "]), max_size=25
).map("".join)
seeded = settings(derandomize=True, max_examples=100, deadline=None)


def assert_shared_out(windows, start, end):
    assert (windows[0].start, windows[-1].end) == (start, end)
    assert all(first.end == second.start for first, second in pairwise(windows))
    assert all(w.opening_end <= w.view_start <= w.start <= w.end <= w.view_end for w in windows)


@seeded
@given(texts)
def test_lines_hold_every_character_and_are_the_same_from_any_of_them(text):
    lines = lines_in(text, 0, len(text))
    assert "".join("".join(text[start:end] for start, end in lines).split()) == "".join(text.split())
    assert all(0 < end - start <= LONGEST_LINE for start, end in lines)
    assert all(lines_in(text, line.start, len(text)) == lines[index:] for index, line in enumerate(lines))


@seeded
@given(texts, st.integers(20, 900), st.integers(0, 300))
def test_windows_and_their_halves_own_the_text_exactly_once(text, size, overlap):
    windows = cut_windows(text, size, overlap)
    assert_shared_out(windows, 0, len(text))
    for window in windows:
        if halves := halve(text, window):
            assert_shared_out(halves, window.start, window.end)
            assert all(half.start < half.end for half in halves)


def test_a_window_of_one_line_cannot_be_halved():
    assert halve("one line", cut_windows("one line", 100, 10)[0]) == []
