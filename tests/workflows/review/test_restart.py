"""A review outlasts every process, PostgreSQL and Redis among them."""

import httpx2
import pytest

from tests.support.stack import Stack

_WAIT_FOR_DAYS = """
from datetime import timedelta
from django.db.models import F
from accounts.keys import add_key
from jobs.models import Run
from tenants.isolation import in_tenant
from tests.support.factories import make_collection, make_member, make_tenant
from tests.support.reviews import d, deciding, reviewing
from tests.support.workflows import CANTEENS
member = make_member(make_tenant())
with in_tenant(member.tenant_id):
    make_collection(member, CANTEENS)
    run = reviewing(member, before=[d.SearchStep(id="find", query="Friday", mode="keyword")])
    run.do(deciding.edit, text="Trout.")
    Run.objects.update(created_at=F("created_at") - timedelta(days=9))
    key = add_key(actor=None, member=member, name="restart")[1]
    print(run.review.pk, run.review.run_id, run.version, key)
"""


@pytest.mark.timeout(300)
def test_a_review_waits_across_a_restart_and_goes_on_with_the_edited_text(tmp_path):
    with Stack(tmp_path / "home") as before:
        review, run, version, key = before.python(_WAIT_FOR_DAYS).split()
    with Stack(tmp_path / "home") as after:
        after.serve()
        headers = {"Authorization": f"Bearer {key}"}
        with httpx2.Client(base_url=f"{after.url}/api/", headers=headers, timeout=60, trust_env=False) as api:
            assert api.get(f"answers/{run}/workflow/").json()["state"] == "waiting"
            assert api.post(f"reviews/{review}/confirm/", json={"version": int(version)}).is_success
            shown = api.get(f"answers/{run}/workflow/").json()
    assert (shown["state"], shown["steps"][-1]["text"]) == ("done", "Trout.")
