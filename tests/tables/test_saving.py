from agents.models import Thread
from extraction.pipeline.visible_rows import findings_of
from knowledge.scope import Scope
from tables.results import edit_actions
from tables.results.access import open_table
from tables.results.loader import table_of
from tables.results.models import Edit, Table
from tables.saving import delete_table, save_answer
from tests.guards.world import invoice
from tests.support.asking import Chat
from tests.support.factories import make_collection


def answered(member):
    make_collection(member, {"a.md": invoice("Cable")})
    Chat.of(member).ask()
    return findings_of(Thread.objects.get().messages.get().run_id, Scope.for_member(member), so_far=True)


def rejections(findings):
    return [bool(row.rejected) for row in table_of(findings).rows]


def reject(member, findings, index):
    edit_actions.reject_rows(actor=member, findings=findings, keys=[table_of(findings).rows[index].key])


def test_a_saved_table_shares_its_decisions_with_the_chat_and_outlives_it(member):
    answer = answered(member)
    reject(member, answer, 0)
    saved = open_table(member, save_answer(actor=member, findings=answer, title="Lines").pk).findings
    assert rejections(saved) == [True, False]
    reject(member, saved, 1)
    assert rejections(answer) == [True, True]
    Thread.objects.all().delete()
    assert rejections(saved) == [True, True]


def test_saving_again_makes_a_table_of_its_own(member):
    answer = answered(member)
    reject(member, answer, 0)
    first, second = (save_answer(actor=member, findings=answer, title=title) for title in "AB")
    reject(member, open_table(member, second.pk).findings, 1)
    assert rejections(open_table(member, first.pk).findings) == [True, False]
    delete_table(actor=member, table=first)
    assert rejections(open_table(member, second.pk).findings) == [True, True]


def test_an_unsaved_table_goes_with_its_thread(member):
    reject(member, answered(member), 0)
    Thread.objects.all().delete()
    assert not Table.objects.exists()
    assert not Edit.objects.exists()
