import pytest

from extraction.vocabulary import keys_of, lexicon
from parsing.values.totals import is_carry, is_total


@pytest.mark.parametrize(
    ("label", "kind"),
    [("Restbetrag", "due"), ("Eindtotaal", "grand"), ("Sous-total", "subtotal"), ("Umsatzsteuer", "vat")],
)
def test_tables_and_a_documents_amounts_know_the_same_totals(label, kind):
    assert is_total(label)
    assert lexicon("amounts").exact(keys_of(label)) == kind


@pytest.mark.parametrize("label", ["Seitenübertrag", "Balance forward", "À reporter"])
def test_a_carry_over_is_none_of_a_documents_totals(label):
    assert is_carry(label)
    assert lexicon("amounts").exact(keys_of(label)) == "ignored"


@pytest.mark.parametrize("label", ["Total Care Plus", "Groß", "Betrag"])
def test_a_name_is_no_total(label):
    assert not is_total(label)
