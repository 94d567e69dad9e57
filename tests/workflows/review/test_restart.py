"""A review outlasts every process, PostgreSQL and Redis among them."""

import pytest

from tests.support.migrated import copy_migrated_database
from tests.support.stack import Stack

_WAIT_FOR_DAYS = """
from datetime import timedelta
from django.db.models import F
from jobs.models import Run
from tenants.isolation import in_tenant
from tests.support.factories import make_collection, make_member, make_tenant
from tests.support.reviews import d, reviewing
from workflows.review import decisions
from tests.support.workflows import CANTEENS
member = make_member(make_tenant())
with in_tenant(member.tenant_id):
    make_collection(member, CANTEENS)
    run = reviewing(member, before=[d.SearchStep(id="find", query="Friday", mode="keyword")])
    run.do(decisions.edit, text="Trout.")
    Run.objects.update(created_at=F("created_at") - timedelta(days=9))
    print(member.tenant_id, run.version)
"""
_CONFIRM = """
from jobs.leases import sweep
from tenants.isolation import in_tenant
from tests.support.factories import drain
from workflows.output_access import result_of
from workflows.review import decisions
from workflows.review.models import Review
sweep()
with in_tenant({tenant}):
    drain()
    review = Review.objects.get()
    waited = review.run.state
    decisions.confirm(actor=review.run.member, review_id=review.pk, version={version})
    drain()
    review.run.refresh_from_db()
    print(waited, review.run.state, result_of(review.run, "report").output["text"])
"""


@pytest.mark.timeout(400)
@pytest.mark.slow
def test_a_review_waits_across_a_restart_and_goes_on_with_the_edited_text(tmp_path):
    # Each command then starts and stops the servers, with the settings that lose no commit.
    with Stack(tmp_path / "home", keep_services=False) as stack:
        copy_migrated_database(stack.home)
        tenant, version = stack.python(_WAIT_FOR_DAYS).split()
        assert stack.python(_CONFIRM.format(tenant=tenant, version=version)) == "waiting done Trout."
