"""Down payments, credit notes and accounts, as different sellers word them."""

from collections import defaultdict
from functools import partial

from hypothesis import given
from hypothesis import strategies as st

from parsing.values.ibans import find_ibans, grouped, is_valid
from tables.results.stored_listing import current_listing
from tests.support.factories import make_collection
from tests.support.following import findings, made
from tests.tables.remarks.bills import DUE, GROSS, INVOICES, LINES, NET, bill, remarks

de, en = partial(bill, language="de", title="Rechnung"), bill
WORK = {"Work": 6000, "Material": 4000}
ADVANCE = partial(de, "AR-17", {"Anzahlung Küche": 3000}, title="Anzahlungsrechnung", date="2026-01-10")
FIRST = partial(de, "2026/004", {"1. Abschlag": 3000}, title="1. Abschlagsrechnung", date="2026-01-10")
SECOND = partial(de, "2026/009", {"2. Abschlag": 2000}, title="2. Abschlagsrechnung", date="2026-02-10")
DEPOSIT = partial(en, "INV-0041", {"30% deposit": 3000}, title="Deposit invoice", date="2026-01-10")
SCHLUSS, FINAL = (
    partial(de, "SR-88", WORK, title="Schlussrechnung"),
    partial(en, "INV-0077", WORK, title="Final invoice"),
)
# In each, the work is worth 10,000 without tax, and every earlier invoice is a down payment on it.
DOWN_PAYMENTS = {
    "Adler": [
        ADVANCE,
        partial(
            SCHLUSS, end="abzüglich Anzahlung lt. Rechnung Nr. AR-17: 3.570,00 EUR\nRestbetrag: 8.330,00 EUR"
        ),
    ],
    "Biber": [
        ADVANCE,
        partial(SCHLUSS, end="Erhaltene Anzahlung vom 15.01.2026: -3.570,00 EUR\nZahlbetrag: 8.330,00 EUR"),
    ],
    "Dachs": [ADVANCE, partial(de, "SR-88", WORK | {"abzgl. Anzahlung AR-17": -3000})],
    "Elster": [
        ADVANCE,
        partial(
            SCHLUSS,
            totals="Zwischensumme: 10.000,00 EUR\n"
            "abzgl. Anzahlung AR-17: -3.000,00 EUR\n"
            "Nettobetrag: 7.000,00 EUR\n"
            "zzgl. 19 % USt.: 1.330,00 EUR\n"
            "Rechnungsbetrag: 8.330,00 EUR",
        ),
    ],
    "Falke": [
        FIRST,
        SECOND,
        partial(
            SCHLUSS,
            end="Abzüglich bereits berechneter Abschläge:\n"
            "2026/004 vom 10.01.2026: 3.570,00 EUR\n"
            "2026/009 vom 10.02.2026: 2.380,00 EUR\n"
            "Noch zu zahlen: 5.950,00 EUR",
        ),
    ],
    "Gemse": [
        FIRST,
        SECOND,
        partial(
            SCHLUSS,
            end="./. geleistete Abschlagszahlungen: 5.950,00 EUR\nVerbleibende Forderung: 5.950,00 EUR",
        ),
    ],
    "Hirsch": [
        FIRST,
        partial(
            de,
            "2026/009",
            {"Leistungsstand": 5000},
            title="2. Abschlagsrechnung",
            date="2026-02-10",
            end="abzgl. 1. Abschlagsrechnung 2026/004: -3.570,00 EUR\nZu zahlen: 2.380,00 EUR",
        ),
        partial(
            SCHLUSS,
            end="abzgl. Rechnung 2026/004: -3.570,00 EUR\n"
            "abzgl. Rechnung 2026/009: -2.380,00 EUR\n"
            "Zu zahlen: 5.950,00 EUR",
        ),
    ],
    "Ibis": [
        DEPOSIT,
        partial(FINAL, end="Less deposit paid (INV-0041): (3,570.00) EUR\nBalance due: 8,330.00 EUR"),
    ],
    "Jay": [DEPOSIT, partial(FINAL, end="Deposit received: 3,570.00 EUR\nAmount due: 8,330.00 EUR")],
    "Kite": [DEPOSIT, partial(en, "INV-0077", WORK | {"Previously invoiced, INV-0041": -3000})],
    "Lark": [
        DEPOSIT,
        partial(
            FINAL,
            totals="Subtotal: 10,000.00 EUR\n"
            "Less: advance invoice #INV-0041: 3,000.00 EUR\n"
            "Net total: 7,000.00 EUR\n"
            "VAT 19%: 1,330.00 EUR\n"
            "Total: 8,330.00 EUR",
        ),
    ],
    "Mole": [
        DEPOSIT,
        partial(
            FINAL,
            end="Down payment per invoice INV 0041 of 10 January 2026: -3,570.00 EUR\n"
            "Total due: 8,330.00 EUR",
        ),
    ],
    "Newt": [
        ADVANCE,
        partial(
            SCHLUSS,
            totals="Gesamtleistung netto: 10.000,00 EUR\n"
            "zzgl. 19 % USt.: 1.900,00 EUR\n"
            "Gesamtleistung brutto: 11.900,00 EUR\n"
            "abzgl. Anzahlung AR-17 netto: -3.000,00 EUR\n"
            "abzgl. USt. auf Anzahlung: -570,00 EUR\n"
            "Rechnungsbetrag: 8.330,00 EUR",
        ),
    ],
    "Rabe": [
        partial(de, "T-501", {"Teilrechnung Rohbau": 3000}, title="Teilrechnung", date="2026-01-10"),
        partial(
            SCHLUSS,
            end="| Bisherige Rechnungen | Datum | Netto | USt. | Brutto |\n"
            "|---|---|---|---|---|\n"
            "| T-501 | 10.01.2026 | 3.000,00 | 570,00 | 3.570,00 |"
            "\n\nRestforderung: 8.330,00 EUR",
        ),
    ],
    "Specht": [
        partial(de, "770012", {"Vorauszahlung 30 %": 3000}, date="2026-01-10"),
        partial(
            SCHLUSS,
            end="Hiervon bereits bezahlt (Re.-Nr. 770012): 3.570,00 EUR\nOffener Betrag: 8.330,00 EUR",
        ),
    ],
    "Taube": [
        partial(de, "AK-2", {"Akontozahlung": 3000}, title="Akontorechnung", date="2026-01-10"),
        partial(SCHLUSS, end="Akonto AK-2: 3.570,00- EUR\nÜberweisungsbetrag: 8.330,00 EUR"),
    ],
    "Uhu": [
        FIRST,
        SECOND,
        partial(de, "SR-88", WORK | {"Verrechnung 1. Abschlag": -3000, "Verrechnung 2. Abschlag": -2000}),
    ],
    "Vole": [
        partial(en, "P-100", {"Stage payment 1": 3000}, date="2026-01-10"),
        partial(FINAL, end="Less payments on account: 3,570.00 EUR\nNow payable: 8,330.00 EUR"),
    ],
    "Wren": [
        partial(en, "2207", {"Retainer": 3000}, date="2026-01-10"),
        partial(FINAL, end="Retainer applied (Inv. 2207): -3,570.00 EUR\nBalance due: 8,330.00 EUR"),
    ],
    "Yak": [
        DEPOSIT,
        partial(FINAL, end="Prepayment invoice INV-0041: 3,570.00 EUR CR\nAmount payable: 8,330.00 EUR"),
    ],
}
# These bill only the rest, and deduct nothing.
RESTS = {
    "Otter": [
        DEPOSIT,
        partial(en, "INV-0077", {"Remaining 70%": 7000}, end="The deposit was billed with INV-0041."),
    ],
    "Pfau": [
        ADVANCE,
        partial(
            de,
            "SR-88",
            {"Restzahlung": 7000},
            end="Ihre Anzahlung AR-17 über 3.570,00 EUR haben wir erhalten.",
        ),
    ],
    "Quail": [
        partial(en, "INV-0041", {"Work": 3000}, date="2026-01-10"),
        partial(
            en,
            "INV-0077",
            {"Work": 7000},
            end="Previous balance, invoice INV-0041: 3,570.00 EUR\nAmount due: 11,900.00 EUR",
        ),
    ],
}


def collected(member, sellers):
    files = {
        f"{name}/{at}.md": make(seller=f"{name} GmbH")
        for name, own in sellers.items()
        for at, make in enumerate(own)
    }
    return make_collection(member, files)


def by_seller(member, table, column):
    listing, sums = current_listing(findings(member, table)), defaultdict(int)
    for row in listing.rows:
        sums[row.document.folder] += listing.counts_for(row, column) or 0
    return dict(sums)


def test_the_work_counts_once_however_a_down_payment_is_deducted(member):
    sellers = DOWN_PAYMENTS | RESTS
    collection = collected(member, sellers)
    invoices, lines = (made(member, collection, plan) for plan in (INVOICES, LINES))
    sums = [by_seller(member, *each) for each in ((invoices, NET), (invoices, GROSS), (lines, NET))]
    linked = {(each.invoice.file.path, each.kind) for each in remarks(member, invoices)}
    wrong = {name: own for name in sellers if (own := [each[name] for each in sums]) != [10000, 11900, 10000]}
    earlier = {
        (f"{name}/{at}.md", "down_payment")
        for name, own in DOWN_PAYMENTS.items()
        for at in range(len(own) - 1)
    }
    assert (wrong, linked ^ earlier) == ({}, set())
    assert {name: due for name, due in by_seller(member, invoices, DUE).items() if due != 11900} == {
        "Quail": 15470
    }


CREDIT_NOTES = {
    "Adler": (
        "RE-1041",
        "Gutschrift Nr. GS-7",
        "Wir schreiben Ihnen zu unserer Rechnung RE-1041 vom 10.01.2026 gut:",
    ),
    "Biber": ("88213", "Stornorechnung Nr. 88300", "Storno zur Rechnung Nr. 88213"),
    "Dachs": ("RE-2026-12", "Gutschrift GS-3", "Bezug: RE 2026 12"),
    "Elster": ("2026/004", "Rechnungskorrektur RK-1", "Ursprüngliche Rechnungsnummer: 2026/004"),
    "Ibis": ("INV-0041", "Credit note CN-9", "Issued against INV-0041 for damaged goods."),
    "Jay": ("10442", "Credit memo 551", "Applies to invoice #10442"),
    "Rabe": ("R2026-77", "Gutschrift Nr. G-12", "Betreff: Retoure aus Lieferung, berechnet mit R2026-77"),
    "Specht": ("770012", "Korrekturrechnung Nr. 770090", "Korrektur zu Beleg 770012 vom 10.01.2026"),
    "Vole": ("SI/0934", "Credit note SC/0011", "This credit relates to our invoice SI/0934."),
    "Wren": ("2207", "Credit note 90", "Original Invoice No.: 2207"),
    "Kite": ("INV-19", "Credit note CN-3", "Reference: INV-19"),
}


def test_a_credit_note_finds_the_invoice_that_it_corrects(member):
    sellers = {
        name: [
            partial(bill, number, WORK, date="2026-01-10"),
            partial(bill, "28197", WORK, date="2026-01-11"),
            partial(bill, "", {"Return": 100}, title=title, head=f"Hafenweg 3, 28197 Bremen\n\n{words}"),
        ]
        for name, (number, title, words) in CREDIT_NOTES.items()
    }
    found = remarks(member, made(member, collected(member, sellers), INVOICES))
    assert {each.invoice.file.path: (each.kind, each.other.number) for each in found} == {
        f"{name}/2.md": ("credit_note", words[0]) for name, words in CREDIT_NOTES.items()
    }


OLD, NEW, THIRD = "DE89 3704 0044 0532 0130 00", "DE02 1203 0000 0000 2020 51", "AT61 1904 3002 3457 3201"
ACCOUNTS = {
    "Adler": (f"IBAN {OLD}", f"IBAN: {OLD.replace(' ', '')} BIC COBADEFF", None),
    "Biber": (f"IBAN {OLD}\nIBAN {THIRD} BANK AUSTRIA", f"IBAN {THIRD}", None),
    "Dachs": (f"IBAN {OLD}", f"Bitte zahlen Sie ab sofort auf {NEW}.\nIBAN {OLD}", "changed_iban"),
    "Elster": (f"IBAN {OLD}", f"Der Betrag wird von Ihrem Konto IBAN {NEW} abgebucht.\nIBAN {OLD}", None),
    "Ibis": (f"IBAN {OLD}", f"IBAN {OLD.replace('0532', '0523')}", "invalid_iban"),
    "Jay": (f"IBAN {OLD}", f"IBAN {OLD[:-3]}", "invalid_iban"),
    "Kite": (f"IBAN {OLD}", "IBAN DE89 3704 0044 XXXX XXXX 00\nVAT no. NL123456789B01", None),
    "Lark": (f"IBAN {OLD}", "IBAN: DE89 370 400 44 0532013000", None),
}


def test_only_a_new_or_invalid_account_is_pointed_out(member):
    sellers = {
        name: [
            partial(bill, f"R-{at}0", WORK, date=f"2026-0{at}-01", end=end) for at, end in enumerate(ends, 1)
        ]
        for name, (*ends, _kind) in ACCOUNTS.items()
    }
    found = remarks(member, made(member, collected(member, sellers), LINES))
    assert {each.invoice.file.path: each.kind for each in found} == {
        f"{name}/1.md": kind for name, (*_ends, kind) in ACCOUNTS.items() if kind
    }


@given(st.integers(0, 10**18 - 1), st.integers(4, 21), st.integers(1, 9), st.text(max_size=40))
def test_an_iban_is_found_beside_any_text_and_one_wrong_digit_spoils_it(account, at, step, text):
    iban = f"DE{98 - int(f'{account}131400') % 97:02}{account:018}"
    assert iban in [each.value for each in find_ibans(f"{text}\n{grouped(iban)} {text}")]
    assert not is_valid(f"{iban[:at]}{(int(iban[at]) + step) % 10}{iban[at + 1 :]}")
