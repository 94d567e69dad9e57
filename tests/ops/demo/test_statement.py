from ops.demo.samples import all_samples, bank_statement
from ops.demo.workflows import SAMPLES
from tables.matching.answers import result_of
from tests.support.asking import Chat
from tests.support.factories import make_collection


def test_the_tutorials_match_finds_what_the_statement_was_made_to_show(member):
    samples = all_samples()
    files = {one.path: one.data for one in samples if one.path.startswith("invoices/2025/acme/")}
    statement = bank_statement(samples)
    menu = (SAMPLES / "canteens/Werk Süd/speiseplan.md").read_bytes()
    make_collection(member, files | {statement.path: statement.data, "menu.md": menu})
    answer = Chat.of(member).ask("Match the 2025 invoices from Acme against the bank statement")
    pairings = result_of(answer.run, answer.scope).pairings

    def numbers(place):
        return sorted([item.number for item in each.left] for each in pairings if each.place == place)

    assert numbers("differs") == [["RE-2025-0930"]]
    assert numbers("left_only") == [["GS-2025-1222"], ["RE-2025-1576"]]
    assert ["RE-2025-1014", "RE-2025-1060"] in numbers("matched")
    assert sum(len(each.right) for each in pairings) == 15
