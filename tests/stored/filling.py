"""Fills an installation with a little of everything, all invented. It runs in one of its processes."""

import io
import json

from reportlab.pdfgen.canvas import Canvas

from accounts.keys import add_key
from agents.models import Profile
from agents.threads import start_thread
from knowledge.imports import import_files
from knowledge.models import Role
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict
from tables.columns.actions import add_column
from tables.columns.templates import save_template
from tables.results import edit_actions
from tables.results.models import Role as TableRole
from tables.sharing import share
from tables.signing.sign_off import sign_off
from tenants.isolation import in_tenant
from tenants.models import Member
from tenants.people import add_group, join_group
from tests.support import factories, following
from tests.support.asking import LINES, Chat, invoice
from tests.support.assistant import RULES, Assistant
from tests.support.factories import as_files, folder_at, make_collection
from tests.support.reviews import reviewing
from tests.support.workflows import CANTEENS, folder_loop
from workflows.review import decisions

ADMIN, READER = "admin@example.com", "reader@example.com"


def _letter():
    canvas = Canvas(file := io.BytesIO())
    canvas.drawString(72, 720, "An invented letter about the lighthouse, long enough to be read.")
    canvas.save()
    return file.getvalue()


def _reviewed_table(admin, reader, group):
    """The reader reviews it, but may not read one of its documents. A file is replaced after the sign-off."""
    files = {"pens.md": invoice("Pen", "Ink", "Pad", number="B-1"), "board/wine.md": invoice("Wine")}
    bills = make_collection(admin, files, name="bills")
    grant(actor=admin, target=bills, holder=group, role=Role.READER)
    restrict(actor=admin, target=folder_at(bills, "board"))
    chat = Chat(start_thread(member=admin, profile=Profile.objects.get(slug__startswith="tables")))
    table = following.saved(chat.ask(f"{LINES} #bills"))
    share(actor=admin, table=table, holder=group, role=TableRole.REVIEWER)
    add_column(actor=admin, table=table, given={"name": "Gross", "formula": "Amount * 1.19"})
    factories.drain()
    who = {"actor": reader, "findings": following.findings(reader, table)}
    pen, ink, pad = following.rows(reader, table)
    edit_actions.check_rows(**who, keys=[pen.key])
    edit_actions.reject_rows(**who, keys=[ink.key], reason="Returned.")
    edit_actions.add_comment(**who, row=pad, column=who["findings"].plan.columns[1], text="Is it ours?")
    edit_actions.assign_rows(**who, keys=[pad.key], assignee=admin)
    template = save_template(actor=admin, table=table, title="Lines with tax")
    sign_off(actor=admin, table=table)
    following.upload(bills, {"pens.md": invoice("Pen", "Ink", "Pad", "Glue", number="B-1")})
    factories.drain()
    return {"table": table.pk, "template": template.id}


def fill():
    tenant = factories.make_tenant("acme")
    with in_tenant(tenant.pk):
        admin = factories.make_member(tenant, admin=True, email=ADMIN)
        reader = factories.make_member(tenant, email=READER)
        group = add_group(actor=None, name="Readers")
        join_group(actor=None, group=group, member=reader)
        make_collection(admin, {"a.md": invoice("Lamp", "Desk"), "b.md": invoice("Chair")}, name="invoices")
        table = Chat.of(admin).ask()
        rules = make_collection(admin, RULES | {"letter.pdf": _letter()}, name="rules")
        grant(actor=admin, target=rules, holder=group, role=Role.READER)
        restrict(actor=admin, target=folder_at(rules, "hr"))
        answer = Assistant.of(admin).ask()
        make_collection(
            admin, {"orders.csv": "item;total\nlamp;3,50\ndesk;4,25\n"}, name="sales", datasets=True
        )
        canteens = make_collection(admin, CANTEENS, name="canteens")
        waiting = reviewing(admin, before=[folder_loop(root=folder_at(canteens, "").pk)])
        waiting.do(decisions.edit, number=2, text="Lentil stew, and bread.")
        answers = {"table": table, "answer": answer, "review": waiting.answered}
        made = {
            "keys": {one.user.email: add_key(actor=None, member=one, name="a")[1] for one in (admin, reader)},
            "answers": {name: str(one.run.pk) for name, one in answers.items()},
            "threads": {name: str(one.message.thread_id) for name, one in answers.items()},
            "review": str(waiting.review.pk),
            "saved": _reviewed_table(admin, reader, group),
        }
    print(json.dumps(made))


def leave_work_unfinished():
    """With no worker running. A loop stops after its first item, an extraction and an import at once."""
    admin = Member.objects.get(user__email=ADMIN)
    with in_tenant(admin.tenant_id):
        rules = Scope.for_member(admin).collections().get(name="rules")
        tables, workflow = (Profile.objects.get(slug__startswith=start) for start in ("tables", "workflow"))
        loop = Chat(start_thread(member=admin, profile=workflow)).send("And on Friday?")
        factories.step()
        table = Chat(start_thread(member=admin, profile=tables)).send(f"{LINES} #invoices")
        import_files(actor=admin, collection=rules, files=as_files({"late.md": "The ferry leaves at nine."}))
    print(json.dumps({"loop": str(loop.message.run_id), "table": str(table.message.run_id)}))
