import ast
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from django.db import ProgrammingError, connection, transaction
from django.urls import reverse

from administration.admin.chart import HEIGHT, chart_of
from administration.usage import Total, totals
from jobs.models import Run
from knowledge.models import Role
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict
from ops.translation_check import ROOT
from providers.budget import tokens_this_month
from providers.models import ModelCall
from tenants.audit import audit
from tenants.audit_messages import SENTENCES
from tenants.isolation import in_tenant
from tenants.models import AuditEntry, Tenant
from tests.support.asking import Chat, invoices
from tests.support.factories import PASSWORD, document_at, folder_at, make_collection, make_tenant, step


def spend(tenant, day, name, cost, currency="EUR", **fields):
    counts = {"input_tokens": 1000, "output_tokens": 200, "seconds": 1, "run_id": uuid.uuid4()}
    call = ModelCall.objects.create(
        tenant=tenant, model=name, cost=cost, currency=currency, **counts, **fields
    )
    ModelCall.objects.filter(pk=call.pk).update(at=datetime(2025, 3, day, 23, 30, tzinfo=UTC))


def test_usage_is_summed_for_the_tenant_and_the_period_and_currencies_stay_apart(
    tenant, admin, as_admin, as_sysadmin
):
    spend(tenant, 1, "small", "0.5", user=admin.user)
    spend(tenant, 2, "small", "0.25", "USD", profile_id=404)
    spend(tenant, 2, "large", "2")
    spend(tenant, 3, "late", "9")
    spend(other := make_tenant(), 1, "theirs", "9")
    first, last = date(2025, 3, 1), date(2025, 3, 2)
    assert totals(admin, "model", first, last) == [
        Total("small", 2, 2000, 400, {"EUR": Decimal("0.5"), "USD": Decimal("0.25")}),
        Total("large", 1, 1000, 200, {"EUR": 2}),
    ]
    page = as_admin.read("admin:usage", first=first, last=last)
    assert all(text in page for text in ("3,600", "2.50&nbsp;EUR", "Deleted profile", "<rect"))
    assert "theirs" not in page
    page = as_sysadmin.read("platform:usage", first=first, last=last)
    assert other.slug in page
    assert admin.user.email not in page
    assert "Choose a period" in as_admin.read("admin:usage", first=last, last=first)


def test_the_chart_has_a_bar_for_every_day_and_a_round_top():
    chart = chart_of({"2025-03-02": Total("", 1, 900, 300)}, date(2025, 3, 1), date(2025, 3, 3))
    assert [bar.y for bar in chart.bars] == [HEIGHT, 0, HEIGHT]
    assert [value for _y, value in chart.lines] == [0, 300, 600, 900, 1200]


def test_a_spent_budget_ends_the_answer_which_keeps_its_rows_and_can_be_continued(
    tenant, admin, as_admin, model
):
    make_collection(admin, invoices(4))
    chat = Chat.of(admin, concurrent_calls=1)
    answer = chat.send()
    while not (answer.findings and answer.values()):
        assert step()
    assert not as_admin.submit("admin:budget", tokens=tokens_this_month(tenant.pk))
    calls = len(model.requests)
    while step():
        pass
    assert (answer.run.state, len(model.requests)) == (Run.State.FAILED, calls)
    assert "A tenant admin can raise the budget" in answer.run.error
    assert answer.values() == ["Part 1a"]

    assert not as_admin.submit("admin:budget", tokens=None)
    assert chat.ask("continue").values(so_far=True) == ["Part 1a", "Part 2a", "Part 3a", "Part 4a"]


def test_the_ceiling_holds_whatever_the_budget(tenant, admin, as_admin, model):
    Tenant.objects.filter(pk=tenant.pk).update(max_monthly_tokens=0, token_budget=10**6)
    assert "at most 0" in as_admin.submit("admin:budget", tokens=5)["__all__"]
    make_collection(admin, invoices(1))
    assert "A sysadmin can raise the ceiling" in Chat.of(admin).ask().run.error
    assert not model.requests


@pytest.mark.parametrize(
    "sql", ["UPDATE tenants_auditentry SET actor = 'x'", "DELETE FROM tenants_auditentry"]
)
def test_the_database_refuses_to_change_the_audit_log(member, sql):
    with pytest.raises(ProgrammingError, match="only be added to"), transaction.atomic():
        connection.cursor().execute(sql)


def test_the_platforms_log_and_a_tenants_do_not_see_each_other(member, sysadmin):
    with in_tenant(None):
        audit(sysadmin, "address.allowed", address="https://models.invalid")
        assert not AuditEntry.objects.filter(action="member.added")
    assert not AuditEntry.objects.filter(action="address.allowed")


def test_the_log_is_worded_and_filtered_and_names_no_document(admin, as_admin, member):
    collection = make_collection(member, {"pay/okapi.txt": "a"}, name="people")
    restrict(actor=member, target=document_at(collection, "pay/okapi.txt"))
    grant(actor=member, target=collection, holder=admin, role=Role.EDITOR)
    page = as_admin.read("admin:audit", area="grants")
    assert f"Gave {admin.user.email} the role “Editor” on “people”." in page
    assert "Restricted a document in “people”." in page
    assert "okapi" not in page
    assert "Created the collection" not in page
    assert "Restricted" not in as_admin.read("admin:audit", search=admin.user.email)
    assert "No entry matches" in as_admin.read("admin:audit", last="2020-01-01")


def test_every_audited_action_has_a_sentence():
    actions = set()
    for package in (
        path for path in ROOT.glob("*/__init__.py") if path.parent.name not in ("tests", "benchmarks")
    ):
        sources = (path.read_text(encoding="utf-8") for path in package.parent.rglob("*.py"))
        for node in (node for text in sources if "audit" in text for node in ast.walk(ast.parse(text))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("audit", "audit_platform"):
                given = [
                    node.args[-1],
                    getattr(node.args[-1], "body", None),
                    getattr(node.args[-1], "orelse", None),
                ]
                actions |= {part.value for part in given if isinstance(part, ast.Constant)}
    assert "grant.set" in actions
    assert not actions - {action for area in SENTENCES.values() for action in area}


def test_an_admin_sees_restricted_folders_by_name_and_reads_only_after_appointing_themselves(
    admin, as_admin, member
):
    collection = make_collection(member, {"pay/okapi.txt": "a", "ibex/b.txt": "a"}, name="people")
    restrict(actor=member, target=(folder := folder_at(collection, "pay")))
    page = as_admin.read("admin:grants")
    assert all(text in page for text in ("people /</span> pay", member.user.email))
    assert not any(word in page for word in ("okapi", "ibex"))
    for place, readable in ((folder, 0), (folder_at(collection, ""), 2)):
        assert not as_admin.submit("admin:appoint_owner", place.pk, holder=f"member-{admin.pk}")
        assert Scope.for_member(admin).documents().count() == readable
    assert f"made {admin.user.email} an owner of “people/pay”" in as_admin.read("admin:audit")


def test_sign_ins_and_failed_attempts_are_logged(admin, as_admin, member, client):
    for password in ("wrong", PASSWORD):
        client.post(reverse("account_login"), {"login": member.user.email, "password": password})
    page = as_admin.read("admin:audit", area="sign-ins", search=member.user.email)
    assert (page.count("Signed in."), page.count("this account failed.")) == (1, 1)
