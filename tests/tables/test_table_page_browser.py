"""A saved table's page in real browsers, with several people at once."""

import re

import pytest
from playwright.sync_api import expect

from ops.demo.samples import generate_invoice
from tables.results import edit_actions
from tables.results.loader import table_of
from tables.results.models import Grant, Table
from tests.support.asking import invoice, invoices
from tests.support.grid import Team, cell, row
from tests.support.web import aside

pytestmark = pytest.mark.django_db(transaction=True)
LONG = {"long.md": invoice(*(f"Part {number:03}" for number in range(400)))}
WRONG_TOTAL = invoice("Odd one").replace("Net total: 10", "Net total: 70")


def titles(page):
    return page.locator("th[data-id]:visible").evaluate_all("all => all.map(each => each.dataset.name)")


def from_menu(page, column, item):
    page.get_by_label(f"Menu of the column {column}").click()
    page.get_by_role("button", name=item, exact=True).click()


def scroll_to(page, line):
    page.locator(".table-frame").evaluate(
        "(frame, line) => frame.scrollTop = line * "
        "frame.querySelector('tbody tr').getBoundingClientRect().height",
        line,
    )
    expect(row(page, line)).to_be_in_viewport()


def test_two_people_see_each_others_decisions_and_cannot_overwrite_them_unnoticed(member):
    team = Team(member, invoices(3, rows=2))
    reviewer = team.members["reviewer"].user.email
    with team.browsers("owner", "reviewer", expected="409|400") as (anna, ben):
        row(anna, 0).get_by_role("checkbox").click()
        row(anna, 2).get_by_role("checkbox").click(modifiers=["Shift"])
        anna.locator(".sheet-selected").get_by_role("button", name="Assign").click()
        anna.locator("[name=assignee]").select_option(label=reviewer)
        anna.locator("dialog[open] .primary").click()
        ben.get_by_role("button", name="3 assigned to you").click()
        expect(ben.locator("tbody tr")).to_have_count(3)
        expect(row(ben, 0).get_by_label(f"Assigned to {reviewer}")).to_be_visible()

        ben.get_by_label("Select all rows that match the filter").click()
        row(ben, 1).get_by_role("checkbox").click()
        expect(ben.locator(".sheet-selected")).to_contain_text("2 selected")
        ben.locator(".sheet-selected").get_by_role("button", name="Reject").click()
        ben.get_by_label("Reason (optional)").fill("<b>Private</b>")
        ben.keyboard.press("Enter")
        expect(anna.locator("[data-progress]")).to_have_text("2 of 6 checked (2 of them rejected)")
        expect(row(anna, 2).locator(".mark-rejected")).to_have_attribute(
            "title", re.compile("<b>Private</b>$")
        )
        expect(anna.locator("[data-sum]").last).to_have_text("40.00 EUR")

        ben.select_option("[name=only]", "")
        expect(ben.locator("tbody tr")).to_have_count(6)
        for page, text in ((anna, "11"), (ben, "twelve")):
            cell(page, 1, 2).dblclick()
            page.keyboard.type(text)
        ben.keyboard.press("Enter")
        expect(ben.locator(".sheet-editor")).to_contain_text("is not a number")
        ben.locator(".sheet-editor input").fill("12")
        ben.keyboard.press("Enter")
        expect(cell(anna, 1, 2)).to_contain_text("12.00")
        expect(anna.locator(".sheet-editor input")).to_have_value("11")
        expect(anna.locator(".sheet-editor input")).to_be_focused()
        anna.keyboard.press("Enter")
        expect(anna.locator(".sheet-editor")).to_contain_text(reviewer)
        anna.keyboard.press("Enter")
        expect(cell(ben, 1, 2)).to_contain_text("11.00")
        expect(cell(anna, 1, 2)).to_be_focused()

        anna.get_by_role("button", name="Add a row").click()
        anna.fill("[name=value-0]", "Freight")
        anna.keyboard.press("Enter")
        expect(ben.locator("tr.added")).to_contain_text("Freight")


def test_a_wide_name_stays_in_view_beside_the_panel(member):
    team = Team(member, {"a.md": invoice("Docking station with two ports and a power supply of 100 W")})
    with team.browsers("owner") as (page,):
        page.set_viewport_size({"width": 1280, "height": 800})
        page.reload()
        cell(page, 0, 2).click()
        expect(page.locator(".evidence")).to_be_visible()
        page.locator(".table-frame").evaluate("frame => frame.scrollLeft = 9999")
        expect(row(page, 0).locator(".name")).to_have_css("position", "sticky")


def test_others_changes_keep_the_scroll_position_and_selection_and_a_revoked_page_stops(member):
    team = Team(member, LONG)
    keys = [each.key for each in table_of(team.findings).rows]
    findings = team.findings
    with team.browsers("reviewer", "reader", expected="404") as (ben, carla):
        assert carla.locator("[data-pick], [data-new-row], [data-start-review], [data-accept]").count() == 0
        ben.select_option("[name=only]", "open")
        expect(ben.locator(".sheet")).not_to_have_attribute("aria-busy", "true")
        scroll_to(ben, 300)
        assert ben.locator("tbody tr").count() < 200
        watched = ben.locator("tbody tr", has_text="Part 305")
        watched.get_by_role("checkbox").click()
        before = watched.bounding_box()["y"]

        aside(edit_actions.check_rows, actor=member, findings=findings, keys=keys[:20])
        for page in (ben, carla):
            expect(page.locator("[data-progress]")).to_have_text("20 of 400 checked")
        expect(watched).to_have_attribute("data-line", "285")
        assert watched.bounding_box()["y"] == pytest.approx(before, abs=1)
        expect(watched.get_by_role("checkbox")).to_be_checked()
        expect(watched.locator(".name")).to_be_focused()

        ben.keyboard.press("Control+Home")
        expect(cell(ben, 0, 0)).to_be_focused()
        row(ben, 0).get_by_role("checkbox").click(modifiers=["Shift"])
        expect(ben.locator("[data-count]")).to_have_text("286 selected")

        aside(lambda: Grant.objects.filter(member=team.members["reader"]).delete())
        expect(carla.locator("[data-refusal]")).to_be_visible()
        assert "Part 0" not in carla.content()


def test_the_review_walks_by_keyboard_and_starts_with_what_needs_a_look(member):
    team = Team(member, invoices(2, rows=2) | {"z.md": WRONG_TOTAL})
    with team.browsers("reviewer") as (page,):
        source, progress = page.locator("#panel [data-current]"), page.locator("[data-progress]")
        page.get_by_role("button", name="Start the review").click()
        expect(source).to_have_text("Odd one")
        page.keyboard.press("-")
        page.keyboard.type("Wrong total")
        page.keyboard.press("Enter")
        expect(source).to_have_text("Part 1a")
        page.keyboard.press("Enter")
        expect(source).to_have_text("Part 1b")
        expect(progress).to_contain_text("2 of 5 checked")
        for key, then in (("ArrowDown", "Part 2a"), ("Enter", "Part 2b"), ("Enter", "Part 1b")):
            page.keyboard.press(key)
            expect(source).to_have_text(then)
        page.keyboard.press("Enter")
        expect(page.get_by_text("No open row is left here.")).to_be_visible()
        page.keyboard.press("Enter")
        expect(page.locator(".mark-checked")).to_have_count(4)

        cell(page, 0, 0).click()
        page.keyboard.press("Control+a")
        page.get_by_role("button", name="Reopen", exact=True).click()
        expect(progress).to_have_text("0 of 5 checked")
    assert {each.state for each in table_of(team.findings).rows} == {"open"}


def test_typing_or_pasting_over_a_cell_corrects_it(member):
    with Team(member, invoices(1, rows=2)).browsers("reviewer") as (page,):

        def paste(text):
            page.evaluate("text => navigator.clipboard.writeText(text)", text)
            page.keyboard.press("Control+v")

        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        cell(page, 0, 2).click()
        page.keyboard.type("99")
        page.keyboard.press("Escape")
        page.keyboard.type("12.5\n")
        expect(cell(page, 0, 2)).to_contain_text("12.50")
        cell(page, 1, 2).click()
        paste("1\t2")
        expect(page.get_by_text("Paste one cell at a time.")).to_be_visible()
        paste("7\r\n")
        expect(page.locator(".sheet-editor input")).to_have_value("7")
        page.keyboard.press("Enter")
        expect(page.locator("[data-sum]").last).to_have_text("19.50 EUR")


def test_rows_of_proved_documents_are_accepted_together(member):
    proved = generate_invoice(lines=4, layout="grid").data
    with Team(member, {"a.pdf": proved, "z.md": WRONG_TOTAL}).browsers("reviewer") as (page,):
        page.get_by_role("button", name="Documents").click()
        expect(page.locator("#panel .fold.warn")).to_contain_text("z.md")
        page.get_by_role("button", name="Accept proved rows").click()
        page.locator("dialog[open] .primary").click()
        expect(page.locator("[data-progress]")).to_have_text("4 of 5 checked")
        expect(row(page, 4).get_by_label("Needs a look")).to_be_visible()


def test_columns_are_resized_hidden_and_ordered_and_a_reload_remembers_that_and_the_filter(member):
    with Team(member, LONG).browsers("reader", viewport={"width": 700, "height": 700}) as (page,):
        header = page.locator("th[data-name=Description]")
        edge, width = header.locator(".column-edge").bounding_box(), header.bounding_box()["width"]
        page.mouse.move(edge["x"] + 3, edge["y"] + 10)
        page.mouse.down()
        page.mouse.move(edge["x"] + 403, edge["y"] + 10)
        page.mouse.up()
        from_menu(page, "Quantity", "Hide the column")
        from_menu(page, "Amount", "Move left")
        from_menu(page, "Description", "Sort descending")
        page.fill("[name=q]", "part 39")
        expect(page.locator("tbody tr")).to_have_count(14)

        page.reload()
        expect(page.locator(".sheet.windowed")).to_be_visible()
        assert titles(page) == ["Amount", "Description", "File"]
        assert header.bounding_box()["width"] == pytest.approx(width + 400, abs=1)
        expect(row(page, 0).locator("td:visible")).to_have_text(["10.00 EUR", "Part 399", "long.md"])
        expect(page.locator("tfoot .name")).to_have_text("140.00 EUR")
        page.locator(".table-frame").evaluate("frame => frame.scrollLeft = 9999")
        expect(cell(page, 0, 2)).to_be_in_viewport(ratio=1)

        page.locator(".sheet-columns summary").click()
        page.get_by_role("button", name="Reset widths and order").click()
        page.locator("th[data-name=Amount] [draggable]").drag_to(page.locator("th[data-name=Quantity]"))
        assert titles(page) == ["Description", "Amount", "Quantity", "File"]


def test_a_table_taller_than_a_browser_allows_reaches_every_row(member):
    with Team(member, LONG).browsers("reader") as (page,):

        def with_a_lower_limit(route):
            response = route.fetch()
            assert "8_000_000" in response.text()
            route.fulfill(response=response, body=response.text().replace("8_000_000", "6000"))

        page.route("**/row_window.js", with_a_lower_limit)
        page.reload()
        frame = page.locator(".sheet.windowed .table-frame")
        assert frame.evaluate("frame => frame.scrollHeight") < 6200
        frame.evaluate("frame => frame.scrollTop = frame.scrollHeight")
        expect(cell(page, 399, 0)).to_be_in_viewport(ratio=1)
        cell(page, 399, 0).click()
        for _ in range(8):
            page.keyboard.press("PageUp")
        page.keyboard.press("Control+Home")
        expect(cell(page, 0, 0)).to_be_focused()
        expect(cell(page, 0, 0)).to_be_in_viewport(ratio=1)


def test_an_answers_table_is_saved_listed_renamed_and_deleted(member):
    team = Team(member, invoices(2))
    thread = f"/threads/{team.answered.message.thread_id}/"
    with team.browsers("owner", locale="de-DE", viewport={"width": 360, "height": 740}) as (page,):

        def from_actions(item):
            page.get_by_label("Aktionen für diese Tabelle").click()
            page.get_by_role("button", name=item).click()

        from_actions("Löschen")
        page.locator("#confirm [value=yes]").click()
        expect(page.locator(".empty")).to_contain_text("Noch keine Tabellen")

        page.goto(thread)
        page.get_by_role("button", name="Tabelle speichern").click()
        page.keyboard.type("<i>März</i>")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("<i>März</i>")
        assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
        from_actions("Umbenennen")
        page.keyboard.type("April")
        page.keyboard.press("Enter")
        expect(page).to_have_title("April · Auslese")
        with page.expect_navigation():
            from_actions("Keine neuen Dokumente mehr aufnehmen")

        page.get_by_role("link", name="Tabellen").click()
        expect(page.locator(".table-list li")).to_contain_text("0 von 2 geprüft")
        page.goto(thread)
        page.get_by_role("link", name="„April“ öffnen").click()
        expect(page.locator("h1")).to_have_text("April")
    assert list(Table.objects.values_list("title", "follow")) == [("April", False)]
