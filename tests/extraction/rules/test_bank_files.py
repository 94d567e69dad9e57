"""CAMT and MT940 files, from their bytes to checked rows."""

import pytest

from benchmarks.scoring import plan_of, read_files, values_of
from parsing.errors import Unreadable
from parsing.formats.registry import read_file

OWN, OTHER = "DE02120300000000202051", "DE02500105170137075030"
MT940 = f""":20:STARTUMS
:25:{OWN}
:28C:1/1
:60F:D251230EUR100,
:61:2512310102CR1190,00NTRFNONREF
:86:166?00GUTSCHRIFT?20EREF+E-77?21SVWZ+Rechnung 4711 vom 1. D?22ezember
?23Danke?31{OTHER}?32Müller Werkzeugbau und Sond?33ermaschinen
:61:2601021231DR40,5NDDTNONREF
:86:105?00LASTSCHRIFT?20Strom \nJanuar?21MREF+M1?32Stadtwerke
:62M:C260102EUR1049,50
-
:20:STARTUMS
:25:{OWN}
:28C:1/2
:60M:C260102EUR1049,50
:61:260105RC1190,00NRTINONREF
:86:Storno Gutschrift
:61:260105RD40,50NRTINONREF
:86:/NAME/Stadtwerke/REMI/Strom zurück/
:62F:D260105EUR100,00
:86:Neue Preise ab März
-
""".replace("\n", "\r\n")


def table_of(tmp_path, text, columns="Date,Counterparty,Purpose,Amount", request="All transactions"):
    path = tmp_path / "bank.txt"
    path.write_bytes(text.encode("utf-8" if text.startswith("<") else "cp1252"))
    return read_files({"bank": path}, plan_of(request, columns.split(",")))


def check_of(table):
    return table["documents"][0]["check"]


def amount(value, currency="EUR"):
    mark = "DBIT" if value.startswith("-") else "CRDT"
    return f'<Amt Ccy="{currency}">{value.lstrip("-")}</Amt><CdtDbtInd>{mark}</CdtDbtInd>'


def payment(side, name, purpose, share=""):
    share = share and f'<AmtDtls><TxAmt><Amt Ccy="EUR">{share}</Amt></TxAmt></AmtDtls>'
    party = f"<RltdPties><{side}><Pty><Nm>{name}</Nm></Pty></{side}></RltdPties>"
    return f"<TxDtls>{share}{party}<RmtInf><Ustrd>{purpose}</Ustrd></RmtInf></TxDtls>"


def entry(value, *payments, status="BOOK", more="", currency="EUR"):
    return (
        f"<Ntry>{amount(value, currency)}{more}<Sts><Cd>{status}</Cd></Sts>"
        f"<BookgDt><Dt>2026-03-02</Dt></BookgDt><NtryDtls>{''.join(payments)}</NtryDtls></Ntry>"
    )


def account(*entries, currency="EUR", iban=OWN, **balances):
    stated = "".join(
        f"<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp>{amount(value, currency)}</Bal>"
        for code, value in balances.items()
    )
    return f"<Stmt><Acct><Id><IBAN>{iban}</IBAN></Id></Acct>{stated}{''.join(entries)}</Stmt>"


def camt(*accounts):
    namespace = "urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"
    return f'<Document xmlns="{namespace}"><BkToCstmrStmt>{"".join(accounts)}</BkToCstmrStmt></Document>'


RENT = entry("-800", payment("Cdtr", "Kranz KG", "Miete"))


@pytest.mark.parametrize(
    ("asked", "columns"),
    [
        ("All transactions", "Date,Counterparty,Purpose,Amount"),
        ("Alle Buchungen", "Buchungstag,Empfänger,Verwendungszweck,Betrag"),
    ],
)
def test_mt940_gives_signed_rows_that_its_balances_prove(tmp_path, asked, columns):
    table = table_of(tmp_path, MT940, columns, asked)
    assert values_of(table, "bank") == [
        [
            "2026-01-02",
            "Müller Werkzeugbau und Sondermaschinen",
            "Rechnung 4711 vom 1. Dezember Danke",
            "1190.00",
        ],
        ["2025-12-31", "Stadtwerke", "Strom Januar", "-40.50"],
        ["2026-01-05", None, "Storno Gutschrift", "-1190.00"],
        ["2026-01-05", "Stadtwerke", "Strom zurück", "40.50"],
    ]
    assert check_of(table) == "proved"


@pytest.mark.parametrize("old_version", [False, True])
def test_camt_splits_batches_and_leaves_out_what_is_pending(tmp_path, old_version):
    text = camt(
        account(
            entry("-30", payment("Cdtr", "Ahl", "R 1", "10"), payment("Cdtr", "Berg", "R 2", "20")),
            entry("-9", payment("Cdtr", "Ahl", "R 3", "4"), payment("Cdtr", "Berg", "R 4")),
            entry("10", payment("Cdtr", "Ahl", "R 1"), more="<RvslInd>true</RvslInd>"),
            entry("-77", payment("Cdtr", "Später", "R 5"), status="PDNG"),
            PRCD="20",
            CLBD="-9",
            CLAV="-86",
        )
    )
    if old_version:
        text = text.replace("<Pty>", "").replace("</Pty>", "").replace("001.08", "001.02")
        text = text.replace("<Sts><Cd>", "<Sts>").replace("</Cd></Sts>", "</Sts>")
    table = table_of(tmp_path, text)
    assert [row[1:] for row in values_of(table, "bank")] == [
        ["Ahl", "R 1", "-10.00"],
        ["Berg", "R 2", "-20.00"],
        [None, "Ahl R 3; Berg R 4", "-9.00"],
        ["Ahl", "R 1", "10.00"],
    ]
    assert check_of(table) == "proved"


def test_a_description_has_the_party_and_the_purpose(tmp_path):
    table = table_of(tmp_path, camt(account(RENT, OPBD="900", CLBD="100")), "Description,Amount")
    assert values_of(table, "bank") == [["Kranz KG Miete", "-800.00"]]


def test_each_account_keeps_its_currency_and_number(tmp_path):
    francs = entry("5.5", payment("Dbtr", "Zingg", "Zins"), currency="CHF")
    text = camt(
        account(RENT, OPBD="900", CLBD="100"),
        account(francs, currency="CHF", iban=OTHER, OPBD="0", CLBD="5.5"),
    )
    table = table_of(tmp_path, text, "Account number,Amount,Currency")
    assert values_of(table, "bank") == [[OWN, "-800.00", "EUR"], [OTHER, "5.50", "CHF"]]
    assert {one["currency"]: one["value"] for one in table["sums"]} == {"EUR": "-800.00", "CHF": "5.50"}
    assert check_of(table) == "proved"


@pytest.mark.parametrize(("message", "part"), [("AcctRpt", "Rpt"), ("DbtCdtNtfctn", "Ntfctn")])
def test_reports_and_notifications_need_no_balances(tmp_path, message, part):
    text = camt(account(RENT, RENT)).replace("CstmrStmt", f"Cstmr{message}").replace("Stmt>", f"{part}>")
    table = table_of(tmp_path, text)
    assert values_of(table, "bank") == [["2026-03-02", "Kranz KG", "Miete", "-800.00"]] * 2
    assert check_of(table) == "proved"


@pytest.mark.parametrize("purpose", ["Saldo", "Summe", "Rechnung Nr. 5 Gesamtbetrag 12,00 EUR", "Übertrag"])
def test_a_booking_stays_one_whatever_its_purpose_says(tmp_path, purpose):
    text = camt(account(RENT, entry("-5", payment("Cdtr", "", purpose)), OPBD="900", CLBD="95"))
    table = table_of(tmp_path, text)
    assert [row[-1] for row in values_of(table, "bank")] == ["-800.00", "-5.00"]
    assert check_of(table) == "proved"


@pytest.mark.parametrize(
    "text", [camt(account(RENT, OPBD="900", CLBD="90")), MT940.replace("DR40,5", "DR41,5")]
)
def test_balances_that_do_not_agree_ask_for_a_review(tmp_path, text):
    assert check_of(table_of(tmp_path, text)) == "review"


@pytest.mark.parametrize(
    "text",
    [
        camt(account(RENT))[:-30],
        camt(account(entry("NaN"))),
        MT940[: MT940.index(":62F:")],
        MT940.replace(":61:260105RC", ":61:261305RC"),
    ],
)
def test_a_cut_or_invalid_file_is_refused(tmp_path, text):
    (tmp_path / "bank").write_text(text)
    with pytest.raises(Unreadable, match="damaged"):
        read_file(str(tmp_path / "bank"), "bank")
