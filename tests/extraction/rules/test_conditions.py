import pytest

from extraction.conditions import judge
from extraction.plan import Condition
from extraction.roles import contradicts, role_of


@pytest.mark.parametrize(
    ("operator", "wanted", "value", "verdict"),
    [
        ("gt", ["500"], "500.00", "no"),
        ("gte", ["500"], "500.00", "yes"),
        ("gt", ["500"], None, "unknown"),
        ("gt", ["500"], "a lot", "unknown"),
        ("eq", ["2024", "2025"], "2025-12-31", "yes"),
        ("gt", ["2025"], "2025-12-31", "no"),
        ("lte", ["2025-02"], "2025-02-28", "yes"),
        ("ne", ["2024", "2025"], "2025-01-01", "no"),
        ("eq", ["mueller"], "Müller GmbH", "yes"),
        ("eq", ["Acme Tools GmbH"], "Acme", "unknown"),
        ("eq", ["Acme"], ["Orbit", "Acme AG"], "yes"),
        ("eq", ["Acme"], "Orbit", "no"),
        ("eq", ["ja"], True, "yes"),
        ("contains", ["kabel"], "Netzkabel", "yes"),
        ("lacks", ["kabel"], "Netzkabel", "no"),
        ("about", ["Hardware"], "Monitor", "unknown"),
    ],
)
def test_code_says_no_only_where_a_value_contradicts(operator, wanted, value, verdict):
    assert judge(Condition(text="", operator=operator, values=wanted), value) == verdict


@pytest.mark.parametrize(
    ("header", "role"),
    [
        ("Art.-Nr.", "article_number"),
        ("Preis/Einh €", "unit_price"),
        ("Betrag ohne MwSt.", "net_amount"),
        ("Montant TTC", "gross_amount"),
        ("Gesamt (EUR, inkl. 19 % USt)", "gross_amount"),
        ("USt. %", "vat_rate"),
        ("Rabatt in %", "discount"),
        ("Gelieferte Menge", "quantity"),
        ("Farbe", None),
    ],
)
def test_a_header_has_a_role_in_any_spelling(header, role):
    assert role_of(header) == role


def test_net_contradicts_gross_and_a_unit_price_a_line_amount():
    assert contradicts("Nettobetrag", "Prijs incl. BTW")
    assert contradicts("Amount", "Einzelpreis")
    assert not contradicts("Nettobetrag", "Prix HT")
