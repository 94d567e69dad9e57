import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.document.evidence import Passage, is_redacted
from extraction.document.windows import Span
from parsing.builder import Builder


def passage(*pages):
    builder = Builder("text/plain")
    for page in pages:
        builder.new_page()
        builder.paragraph(page)
    doc = builder.finish()
    return Passage(doc, Span(0, len(doc.text)))


def found(text, words):
    source = passage(text)
    return [source.doc.text[span.start : span.end] for span in source.places(words)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("15 and 51", "5"),
        ("1.5 and 5,20", "5"),
        ("1 5", "15"),
        ("Keyboard", "board"),
        ("1'200", "200"),
        ("a", " "),
    ],
)
def test_a_value_is_not_found_inside_another(text, words):
    assert found(text, words) == []


@pytest.mark.parametrize(
    ("text", "words", "place"),
    [
        ("by ACME\nGmbH, Berlin", "Acme  GmbH", "ACME\nGmbH"),
        ("the “Effective Date” is", 'the "effective date"', "the “Effective Date”"),
        ("Monitor 27“ black", 'Monitor 27"', "Monitor 27“"),
        ("non–exclusive use", "non-exclusive", "non–exclusive"),
        ("İzmir and Ankara", "Ankara", "Ankara"),
        ("**Total** due", "Total due", "Total** due"),
    ],
)
def test_white_space_quotation_marks_and_case_do_not_count(text, words, place):
    assert found(text, words) == [place]


def test_a_place_that_is_taken_is_passed_over():
    source = passage("5 and 5")
    first = source.find("5")
    assert (first, source.find("5", taken=[first])) == ((0, 1), (6, 7))


def test_a_quote_may_run_over_a_page_break():
    source = passage(
        "It is governed by the laws of\nConfidential, page 1", "Exhibit 10\nthe State of Ohio. More."
    )
    quote = source.quote("governed by the laws of the State of Ohio")
    assert (quote.page, source.doc.text[quote.start : quote.end][-13:]) == (1, "State of Ohio")


def test_a_quote_may_leave_words_out_only_where_it_says_so():
    source = passage("The Supplier may not under any terms assign this Agreement.")
    assert source.quote("The Supplier may not ... assign this Agreement").start == 0
    assert source.quote("The Supplier may assign this Agreement").start is None
    assert source.quote("assign this Agreement ... The Supplier").start is None


def test_a_wrapped_value_is_found_around_its_neighbours_but_not_with_a_word_missing():
    assert passage("Laser printer\t2\t398.00\nwith duplex unit").find_wrapped(
        "Laser printer with duplex unit"
    )
    assert passage("printer not with duplex").find_wrapped("printer with duplex") is None


@pytest.mark.parametrize(
    ("value", "redacted"),
    [
        ("[***]", True),
        ("$[* * *] per unit", True),
        ("████", True),
        ("[Confidential treatment requested]", True),
        ("5 % of [***]", False),
        ("Acme", False),
    ],
)
def test_blacked_out_values_are_told_from_others(value, redacted):
    assert is_redacted(value) is redacted


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(st.text("abÄßİ1“.-", min_size=1, max_size=5), min_size=1, max_size=8), st.data())
def test_any_run_of_words_is_found_in_its_place(words, data):
    words = [f"x{word}x" for word in words]
    first = data.draw(st.integers(0, len(words) - 1))
    wanted = words[first : data.draw(st.integers(first + 1, len(words)))]
    assert "\n".join(wanted) in found("\n".join(words), " ".join(wanted))
