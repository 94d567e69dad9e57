import pytest

from knowledge.search.languages import stemming_language
from parsing.values.languages import REQUEST_WORDS, document_language, language_of
from parsing.values.text_search import words_of


@pytest.mark.parametrize(
    ("text", "language"),
    [("Was ist in Berlin?", "de"), ("Such die Rechnung", "de"), ("Gibt's Suppe?", "de"), ("in 2024", "")],
)
def test_a_request_has_the_language_of_most_of_its_words(text, language):
    assert language_of(words_of(text), REQUEST_WORDS) == language


@pytest.mark.parametrize(
    ("text", "language"), [("Facture, TVA", "fr"), ("Rechnung / Invoice", "de"), ("4711", "en")]
)
def test_a_document_in_two_languages_has_the_first_and_one_without_words_is_english(text, language):
    assert document_language(text) == language


@pytest.mark.parametrize(
    ("text", "language"), [("der und", "de"), ("der der der", ""), ("der die das und mit the of with", "")]
)
def test_words_are_stemmed_in_one_language_only_if_it_clearly_leads(text, language):
    assert stemming_language(text.split()) == language
