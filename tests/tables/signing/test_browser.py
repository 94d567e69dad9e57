"""Two people with different rights take one table from the review to the hand-over, in real browsers."""

import pytest
from playwright.sync_api import expect

from knowledge.sharing import restrict
from tests.guards.routes import unpacked
from tests.support.asking import invoice
from tests.support.factories import drain, folder_at
from tests.support.following import upload
from tests.support.grid import Team, cell, row
from tests.support.web import aside

FILE, LINE, SELLER, COMMENT, REASON, LATER = MARKERS = (
    *("quokkafile", "numbatline", "wombatseller"),
    *("dingocomment", "bilbyreason", "possumlater"),
)
FILES = {
    "a.md": invoice("Desk", "Lamp"),
    "b.md": invoice("Chair", seller="Borg AG"),
    f"private/{FILE}.md": invoice(LINE, "Safe", "Vault", seller=f"{SELLER} AG"),
}
ARRIVING = {"c.md": invoice("Sofa"), "private/later.md": invoice(LATER, seller=f"{SELLER} AG")}


def markers_in(text):
    return {word for word in MARKERS if word in text}


def press(page, name, within="body"):
    page.locator(within).get_by_role("button", name=name, exact=True).click()


def recording(page):
    """A list that gets every reply and socket message that the page receives from now on."""
    received = []

    def passing_on(route):
        response = route.fetch()
        received.append(response.text())
        # The browser would allow no socket to a page that the test has handed over.
        if route.request.is_navigation_request():
            route.continue_()
        else:
            route.fulfill(response=response)

    page.route("**/tables/**", passing_on)
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(str(frame))))
    page.reload()
    expect(page.locator(".sheet.windowed")).to_be_visible()
    return received


def comment(page, line, text):
    cell(page, line, 2).click()
    expect(page.locator("#panel h2").first).to_have_text("Amount")
    page.locator("[data-comments] summary").click()
    page.get_by_label("Your comment on this cell").fill(text)
    press(page, "Add comment")
    expect(page.locator("[data-comments] li")).to_contain_text(text)


def chart(page):
    press(page, "Ask", ".table-actions")
    page.get_by_label("Question or SQL").fill("sum per supplier")
    press(page, "Ask", "#panel")
    expect(page.locator("#panel figure")).to_be_visible()
    return page.locator("#panel figure").inner_html()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return unpacked(started.value.path().read_bytes()).decode(errors="replace")


@pytest.mark.django_db(transaction=True)
def test_two_people_review_and_sign_one_table_and_each_gets_only_what_they_may_read(member):
    team = Team(member, FILES)
    restrict(actor=member, target=folder_at(team.collection, "private"))
    with team.browsers("owner", "reviewer") as (anna, ben):

        def expect_progress(for_anna, for_ben):
            expect(anna.locator("[data-progress]")).to_have_text(for_anna)
            expect(ben.locator("[data-progress]")).to_have_text(for_ben)

        by_anna, by_ben = recording(anna), recording(ben)
        expect_progress("0 of 6 checked", "0 of 3 checked")

        comment(ben, 0, "Is this ours?")
        comment(anna, 3, COMMENT)
        anna.locator("#row-reason").fill(REASON)
        press(anna, "Reject row")
        press(ben, "Mark as checked")
        expect_progress("2 of 6 checked (1 of them rejected)", "1 of 3 checked")
        expect(anna.locator("[data-sum]").last).to_have_text("50.00 EUR")
        expect(ben.locator("[data-sum]").last).to_have_text("30.00 EUR")

        press(anna, "Column")
        anna.locator("#panel").get_by_label("Name", exact=True).fill("Seller")
        press(anna, "Save", "#panel")
        expect(anna.locator("#panel")).to_contain_text("The column is being read")
        aside(drain)
        expect(row(anna, 4)).to_contain_text(SELLER)
        expect(row(ben, 2)).to_contain_text("Borg AG")
        expect_progress("2 of 6 checked (1 of them rejected)", "1 of 3 checked")

        aside(upload, team.collection, ARRIVING)
        aside(drain)
        expect_progress("2 of 8 checked (1 of them rejected)", "1 of 4 checked")
        expect(ben.locator("tbody tr", has=ben.locator(".mark-new"))).to_contain_text("Sofa")

        assert markers_in(chart(anna)) == {SELLER}
        assert "Borg AG" in chart(ben)
        for page in (anna, ben):
            press(page, "History")
            expect(page.locator("#panel")).to_contain_text("Is this ours?")

        press(anna, "Sign off")
        expect(anna.locator("#panel")).to_contain_text("Rows: 8. Checked: 1. Rejected: 1. Not checked: 6.")
        cell(ben, 1, 0).click()
        ben.keyboard.press("+")
        expect_progress("3 of 8 checked (1 of them rejected)", "2 of 4 checked")
        press(anna, "Sign off anyway")
        expect(anna.locator("#panel [role=alert]")).to_contain_text("nothing was signed")
        press(anna, "Sign off anyway")
        expect(anna.locator("#panel")).to_contain_text("You have signed off version 1.")

        press(ben, "Signed versions")
        expect(ben.locator("#panel")).to_contain_text(member.user.email)
        for page, counts, withheld in (
            (anna, "Rows: 8. Checked: 2. Rejected: 1. Not checked: 5.", 0),
            (ben, "Rows: 4. Checked: 2. Rejected: 0. Not checked: 2.", 1),
        ):
            page.get_by_role("link", name="Version 1 signed off").click()
            expect(page.locator(".page-head")).to_contain_text(counts)
            expect(page.get_by_text("Rows are withheld")).to_have_count(withheld)
            for part in ("Not checked", "Documents", "Compare"):
                page.locator(".version-parts").get_by_role("link", name=part).click()
                expect(page.locator(".version-parts [aria-current]")).to_have_text(part)
        annas_zip, bens_zip = (download(page, "Hand-over") for page in (anna, ben))
        for page in (anna, ben):
            page.unroute_all(behavior="wait")

    assert markers_in("".join(by_anna)) == markers_in(annas_zip) == set(MARKERS)
    assert markers_in("".join(by_ben)) == markers_in(bens_zip) == set()
    assert all(text in bens_zip for text in ("Is this ours?", "Rows are withheld", ARRIVING["c.md"]))
