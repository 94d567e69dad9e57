"""The shipped templates on a company's quarter, without a model, and a tenant's own templates."""

from pathlib import Path

import pytest
from django.utils import translation

from extraction.plan import Condition, Selection
from tables.columns.models import TableTemplate
from tables.columns.templates import template_with_id
from tests.support.factories import drain, make_collection, make_member
from tests.support.following import PLAN, made, rows

QUARTER = Path(__file__).parents[1] / "quarter-end"
STEEL, PAPER, LIGHT = "Stahlhandel Nord GmbH", "Bürobedarf Kranich KG", "Elektro Weiß e.K."
STEEL_IBAN, LIGHT_IBAN = "DE89 3704 0044 0532 0130 00", "DE75 5121 0800 1245 1261 99"
FIRST = f"{STEEL}|RE-2026-1041|2026-10-06|2026-11-05|3401.00|646.19|4047.19|{STEEL_IBAN}|B-4501"
INVOICES = [
    f"{PAPER}|88213|2026-10-15|2026-11-14|560.00|87.20|647.20|DE02 1203 0000 0000 2020 51|",
    FIRST,
    f"{LIGHT}|A-310|2026-10-20|2026-11-03|5000.00|950.00|5950.00|{LIGHT_IBAN}|",
    FIRST,
    f"{STEEL}|RE-2026-1188|2026-11-12|2026-12-12|4410.00|837.90|5247.90|LT12 1000 0111 0100 1000|B-4522",
    f"{STEEL}|GS-2026-077|2026-11-20||250.00|47.50|297.50|{STEEL_IBAN}|",
    f"{LIGHT}|S-344|2026-12-10|2026-12-24|11400.00|2166.00|13566.00|{LIGHT_IBAN}|",
]
PAYMENTS = [
    "2026-11-03|STAHLHANDEL NORD GMBH|RE-2026-1041 Kd 7712|-4047.19|DE89370400440532013000",
    "2026-11-02|Elektro Weiss|Abschlag A-310|-5950.00|DE75512108001245126199",
    "2026-11-25|STAHLHANDEL NORD GMBH|RE 2026 1041|-4047.19|DE89370400440532013000",
    "2026-12-10|STAHLHANDEL NORD GMBH|RE-2026-1188 abzgl GS-2026-077|-4950.40|LT121000011101001000",
    "2026-12-15|Immo Ravensberg|Miete Dezember|-3200.00|DE12500105170648489890",
]


def test_the_shipped_templates_read_a_quarter_in_both_languages(member):
    paths = [
        path for name in ("rechnungen", "bestellungen", "bank") for path in QUARTER.glob(f"{name}/**/*.*")
    ]
    collection = make_collection(
        member, {str(path.relative_to(QUARTER)): path.read_bytes() for path in paths}
    )

    def read(template_id):
        plan = template_with_id(template_id).plan
        certain = (row for row in rows(member, made(member, collection, plan)) if not row.uncertain)
        return ["|".join(row.cell(column).value or "" for column in plan.columns) for row in certain]

    for language in ("de", "en"):
        with translation.override(language):
            assert read("invoices") == INVOICES
            assert read("bank-transactions") == PAYMENTS
            lines = read("invoice-lines")
        assert len(lines) == 16
        assert lines[2] == f"Tabellenbuch Metall|3|Stk|30.00|90.00|7|{PAPER}|88213|2026-10-15|"
        assert lines[5] == f"Quadratrohr 40x40x3|120|m|6.80|816.00|19|{STEEL}|RE-2026-1041|2026-10-06|B-4501"


def test_a_template_has_a_tables_columns_and_nothing_of_its_documents(member, collection, api):
    named = {
        "selection": Selection(terms=["Acme"]),
        "row_conditions": [Condition(text="Acme", values=["Acme"])],
    }
    table = made(member, collection, PLAN.model_copy(update=named))
    api("post", f"tables/{table.pk}/columns/", 201, name="Tax", formula="Amount * 19%")
    template = api("post", "table-templates/", 201, table=table.pk, title="Lines with tax")
    assert "Acme" not in str(TableTemplate.objects.get().plan_data)
    for title in ("lines WITH tax", "Invoices"):
        api("post", "table-templates/", 409, table=table.pk, title=title)

    other = make_member(member.tenant)
    own = make_collection(
        other, {"in/a.md": "| Description | Amount |\n|---|---|\n| Rug | 20.00 |\n| Mat | 10.00 |"}
    )
    assert len(api("get", "table-templates/", by=other)["results"]) == 5
    new = api("post", f"table-templates/{template['id']}/tables/", 201, by=other, places=[f"{own.name}/in"])
    drain()
    found = api("get", f"tables/{new['id']}/rows/", by=other)["rows"]
    assert (new["title"], [row["cells"]["Tax"]["value"] for row in found]) == (
        "Lines with tax",
        ["3.80", "1.90"],
    )


@pytest.mark.parametrize("admin", [False, True])
def test_only_its_author_and_admins_remove_a_template(member, table, api, admin):
    path = f"table-templates/{api('post', 'table-templates/', 201, table=table.pk, title='Ours')['id']}/"
    remover = make_member(member.tenant, admin=True) if admin else member
    api("delete", path, 403, by=make_member(member.tenant))
    api("delete", "table-templates/invoices/", 403, by=remover)
    api("delete", path, 204, by=remover)
    api("get", path, 404)
