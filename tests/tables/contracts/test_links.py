"""Which documents are amendments, and which contract each one cites. No model is needed for that."""

from extraction.plan import Column, Plan
from tests.support.factories import make_collection
from tests.support.following import made, rows

PARTIES = "zwischen der Datenwerk Süd GmbH und der Bäckerei Roth OHG"
FILES = {
    "service": f"IT-Servicevertrag\nVertragsnummer: 4471/22\n\n{PARTIES} vom 02.05.2022\n\n"
    "9. Ein Nachtrag bedarf der Schriftform.",
    "hosting": f"Hostingvertrag\n\n{PARTIES} vom 11.10.2023",
    "other": "Hostingvertrag\n\nzwischen der Wolke AG und der Bäckerei Roth OHG vom 11.10.2023",
    "service-1": "Datenwerk Süd GmbH\n\nErgänzung zum IT-Servicevertrag 4471/22\n\nDer Preis steigt.",
    "service-2": f"2. Nachtrag zum Vertrag vom 2. Mai 2022\n\n{PARTIES}",
    "hosting-1": f"Zweiter Nachtrag zum Hostingvertrag\n\n{PARTIES}",
    "hosting-2": f"Sehr geehrte Frau Roth,\n\nwie besprochen wird der am 11.10.2023 {PARTIES} geschlossene "
    "Hostingvertrag vom 11.10.2023 zum nächsten Monat wie folgt geändert: Der Preis steigt.",
    "unsure": "Nachtrag zum Hostingvertrag vom 11.10.2023\n\nDer Preis steigt.",
    "unknown": f"Nachtrag zum Hostingvertrag vom 01.02.2019\n\n{PARTIES}",
}


def test_an_amendment_is_linked_only_to_the_one_contract_that_it_cites(member):
    collection = make_collection(member, {f"{name}.txt": text for name, text in FILES.items()})
    table = made(member, collection, Plan(unit="document", record="Vertrag", columns=[Column(name="Titel")]))
    found = {
        row.document.path[:-4]: sorted(one.path[:-4] for one in row.amendments) for row in rows(member, table)
    }
    assert found == {
        "service": ["service-1", "service-2"],
        "hosting": ["hosting-1", "hosting-2"],
        "other": [],
        "unsure": [],
        "unknown": [],
    }
