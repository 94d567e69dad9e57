import pytest

from tests.extraction.rules.documents import ask, document, rows

STATUTE = document(
    "# Gartenordnung (GartO)",
    "# Abschnitt 1 - Fristen",
    "# § 1 Ladungsfrist",
    "Geladen wird zwei\nWochen vorher.",
    "# § 2a Beitrag",
    "Der Beitrag ist zehn Euro. Die Frist steht in § 1.",
    "# § 3 Gäste",
    "Gäste aus Europa sind willkommen.",
    media_type="text/markdown",
)


@pytest.mark.parametrize(
    ("request_", "numbers"),
    [
        ("Alle Paragraphen mit „Frist“", ["§ 1", "§ 2a"]),
        ("Alle Paragraphen, deren Überschrift „Frist“ enthält", ["§ 1"]),
        ("Alle Paragraphen, in deren Text (ohne Überschrift) „Frist“ vorkommt", ["§ 2a"]),
        ("Paragraphen der GartO mit „zwei Wochen“ oder „Gäste“", ["§ 1", "§ 3"]),
        ("Alle Paragraphen, in denen „Euro“ wörtlich vorkommt", ["§ 2a"]),
        ("Alle Paragraphen ohne „Frist“", ["§ 3"]),
        ("Alle Paragraphen des HGB", []),
    ],
)
def test_one_row_per_section_that_holds_the_term(request_, numbers):
    assert [row[0] for row in rows(ask(STATUTE, request_))] == numbers


def test_a_row_shows_the_sentence_that_holds_the_topic():
    reading = ask(STATUTE, "Alle Paragraphen zu Beiträgen oder Fristen")
    assert rows(reading)[1] == ["§ 2a", "Beitrag", "Die Frist steht in § 1."]


def test_numbered_clauses_are_sections_where_no_heading_is_marked():
    doc = document(
        "1. Term. This Agreement ends as stated in\nSection 2 Below.",
        "\f",
        "2.1 Either party may give notice at any time.",
    )
    assert rows(ask(doc, "All clauses", "Clause,Heading,Page")) == [["1", "Term", "1"], ["2.1", None, "2"]]
