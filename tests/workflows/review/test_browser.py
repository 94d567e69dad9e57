import pytest
from playwright.sync_api import expect

from tests.support.browser import browsing
from tests.support.reviews import reviewing
from tests.support.web import served, session_cookie, signed_in

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_reviewer_cancels_a_revision_that_hangs_and_writes_the_answer(member, canteens):
    run, cookie = reviewing(member), session_cookie(signed_in(member))
    address = f"/reviews/{run.review.pk}/"
    with served() as url, browsing(url) as page:
        page.context.add_cookies([{**cookie, "url": url}])
        page.goto(address)
        card = page.locator("#answer-1")
        card.get_by_role("button", name="Revise by instruction").click()
        card.locator("textarea").fill("Shorter.")
        card.get_by_role("button", name="Revise", exact=True).click()
        expect(card).to_contain_text("Being revised")
        card.get_by_role("button", name="Cancel the revision").click()
        card.get_by_role("button", name="Edit").click()
        card.locator("textarea").fill("The hall is 2*3*4 m.")
        card.get_by_role("button", name="Save").click()
        expect(card.locator(".prose")).to_have_text("The hall is 2*3*4 m.")
