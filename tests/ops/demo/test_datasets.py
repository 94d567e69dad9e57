from agents.models import Profile
from knowledge.datasets.query_runner import run_query
from knowledge.models import Collection
from knowledge.scope import Scope
from ops.demo.datasets import COLLECTION, ORDERS, add_datasets
from tests.support.asking import Chat, invoice
from tests.support.factories import drain, make_collection


def test_every_demo_order_has_a_customer_a_date_and_an_amount_and_is_added_once(tenant):
    add_datasets(tenant)
    add_datasets(tenant)
    drain()
    collection = Collection.objects.get(name=COLLECTION)
    sql = "SELECT count(*) FROM orders JOIN customers USING (Kundennummer)"
    sql += " WHERE year(Datum) = 2025 AND Betrag > 0"
    result = run_query(Scope.for_system(collection), collection, sql, limit=1)
    assert result.as_json()["rows"] == [[ORDERS]]
    assert Profile.objects.filter(blueprint="universal").count() == 2


def test_an_extraction_names_the_datasets_in_its_scope_as_left_out_and_not_as_unreadable(member):
    make_collection(member, {"a.md": invoice("Cable")})
    make_collection(member, {"sales.csv": "a;b\n1;2\n"}, datasets=True)
    answered = Chat.of(member).ask()
    assert list(answered.states) == ["a.md"]
    assert "left out 1: 1 as datasets" in answered.text
    assert answered.summary.offers == []
