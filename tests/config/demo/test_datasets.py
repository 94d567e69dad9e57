from agents.models import Profile
from config.demo.datasets import COLLECTION, ORDERS, add_datasets
from knowledge.datasets.querying import run_query
from knowledge.models import Collection
from knowledge.scope import Scope
from tests.support.factories import drain


def test_every_demo_order_has_a_customer_a_date_and_an_amount_and_is_added_once(tenant):
    add_datasets(tenant)
    add_datasets(tenant)
    drain()
    collection = Collection.objects.get(name=COLLECTION)
    sql = "SELECT count(*) FROM orders JOIN customers USING (Kundennummer) WHERE year(Datum) = 2025 AND Betrag > 0"
    result = run_query(Scope.for_system(collection), collection, sql, limit=1)
    assert result.as_json()["rows"] == [[ORDERS]]
    assert Profile.objects.filter(blueprint="universal").count() == 2
