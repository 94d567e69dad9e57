import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsing.values.text_search import find_term, fold, holds_term


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("MÜLLER", "mueller"),
        ("Mueller", "Müller"),
        ("Straße", "STRASSE"),
        ("Café", "cafe"),
        ("zwei\n Wochen", "zwei wochen"),
    ],
)
def test_a_term_is_found_in_any_spelling_with_its_span(text, term):
    assert fold(text) == fold(term)
    assert find_term(f"ä {text}.", term) == [(2, 2 + len(text))]


def test_an_umlaut_is_not_its_bare_vowel():
    assert not holds_term("Burg", "Bürg")


def test_whole_words_are_not_found_within_others():
    assert holds_term("Europa", "Euro")
    assert not holds_term("Europa", "Euro", whole=True)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text("abeuÄöüé.*(+\\[", min_size=1, max_size=8))
def test_any_text_finds_itself_and_is_never_a_pattern(text):
    assert holds_term(f"x {text} x", text)
    assert not holds_term("xyz", text)
