"""Tables other than an invoice's: lists, statistics, ruled grids, and what only looks like one."""

import random

import pytest

from parsing.markdown_view import as_markdown
from parsing.serialization import pack, unpack
from tests.parsing.formats.drawing import page, pdf, rows, together

STOPS = (50, -300, -400, -500)
NAMES = ["Aachen", "Bad Homburg", "Celle", "Dessau", "Erfurt", "Fulda", "Gera", "Hof", "Jena", "Kiel", "Lahr"]
WORDS = ["Einkauf", "Lager Nord", "Vertrieb", "Technik", "Personal und Recht", "Versand"]
VALUES = {
    "count": lambda pick: str(pick.randint(0, 9999)),
    "sparse": lambda pick: pick.choice(["-", "-", str(pick.randint(1, 500))]),
    "amount": lambda pick: f"{pick.randint(1, 999)},{pick.randint(10, 99)}",
    "date": lambda pick: f"{pick.randint(10, 28)}.0{pick.randint(1, 9)}.2025",
    "code": lambda pick: f"K-{pick.randint(1000, 9999)}",
    "words": lambda pick: pick.choice(WORDS),
}


def rules(xs, ys):
    return lambda canvas: canvas.grid(xs, ys)


def text(x, y, words, size=10, font="Helvetica"):
    return lambda canvas: (canvas.setFont(font, size), canvas.drawString(x, y, words))


@pytest.mark.parametrize("seed", range(60))
def test_a_random_list_gives_its_header_and_every_row(read, seed):
    pick = random.Random(seed)
    kinds = pick.choices(list(VALUES), k=pick.randint(2, 4))
    flush_right = pick.random() < 0.5
    stops = [50] + [
        -(250 + 100 * at) if flush_right and kind in ("count", "sparse", "amount") else 160 + 100 * at
        for at, kind in enumerate(kinds)
    ]
    lines = [
        "|".join([name, *(VALUES[kind](pick) for kind in kinds)]) for name in NAMES[: pick.randint(4, 11)]
    ]
    titles = ["Standort", "Bereich", "Vorjahr", "Planung", "Zugang"][: len(stops)]
    style = pick.choice(["bold", "bold", "grid", "none"])
    head = [] if style == "none" else ["*" + "|".join(titles)]
    drawings = [text(50, 800, "Übersicht der Standorte", 14), page(stops, *head, *lines)]
    if style == "grid":
        xs = [45, *(156 + 100 * at for at in range(len(stops)))]
        drawings.append(rules(xs, [770 - 13 * at for at in range(len(lines) + 2)]))
    [table] = read(pdf(together(*drawings))).tables
    assert (table.header, rows(table)) == (titles if head else [""] * len(stops), lines)


@pytest.mark.parametrize("leader", ["." * 30, ". " * 15])
def test_dot_leaders_part_a_name_from_its_figures(read, leader):
    lines = [f"{name} {leader}|{10 + at}|{7 * at}|3" for at, name in enumerate(NAMES[:4])]
    [table] = read(pdf(page(STOPS, "*Ort|Zugang|Abgang|Rest", *lines))).tables
    assert rows(table) == [line.replace(f" {leader}", "") for line in lines]


def test_a_header_of_three_lines_is_one_header(read):
    head = ["|Pupils|Staff|Rooms", "|enrolled|on the|open to", "School|in autumn|payroll|visitors"]
    lines = ["North|120|14|3", "South|340|31|8", "East|95|9|2"]
    [table] = read(pdf(page(STOPS, *head, *lines))).tables
    assert table.header == [
        "School",
        "Pupils enrolled in autumn",
        "Staff on the payroll",
        "Rooms open to visitors",
    ]
    assert rows(table) == lines


def test_a_page_banner_is_no_header_and_its_lines_are_not_mixed(read):
    def sheet(names):
        return together(
            text(50, 806, "Hansa Freight Ltd", 7.5, "Helvetica-Bold"),
            text(50, 797, "Staff office copy", 7.5),
            text(220, 799, "Active drivers", 14, "Helvetica-Bold"),
            text(470, 806, "Second term", 7.5),
            page(
                (50, 220, 470),
                "*Driver|Licence|Born",
                *(f"{name}|B447{len(name)}1|04.05.1980" for name in names),
            ),
        )

    doc = read(pdf(sheet(NAMES[:5]), sheet(NAMES[5:])))
    [table] = doc.tables
    assert (table.header, len(table.data_rows)) == (["Driver", "Licence", "Born"], len(NAMES))
    assert "Hansa Freight Ltd" in doc.text


@pytest.mark.parametrize("label", ["17 subtotal", "Total unit 17", "Unit 17 total", "Summe Nord"])
def test_a_groups_total_and_the_next_groups_heading_are_separate_rows(read, label):
    first = ["Ohio|1,200|40|3", "Utah|300|2|1", f"{label}|1,500|42|4"]
    lines = ["Unit 17", *first, "Unit 18", "Iowa|70|7|2", "Maine|20|1|1"]
    [table] = read(pdf(page(STOPS, "*State|Miles|Stops|Days", *lines))).tables
    assert [row.kind for row in table.rows[1:]] == [
        "section",
        "data",
        "data",
        "total",
        "section",
        "data",
        "data",
    ]
    assert rows(table, "total") == first[2:]


@pytest.mark.parametrize("cents", ["", ",00"])
def test_indented_rows_are_rows_and_name_the_parent_that_they_add_up_to(read, cents):
    def line(name, amount):
        return f"{name}|{amount}{cents}"

    outer = page(
        (50, -400), "*Kostenart|Betrag", line("Werk", 900), "", "", line("Büro", 70), "", "", line("Miete", 5)
    )
    inner = page(
        (65, -400), "", "", line("Löhne", 600), line("Reisen", 300), "", line("Löhne", 50), line("Reisen", 20)
    )
    doc = read(pdf(together(outer, inner)))
    [table] = unpack(pack(doc)).tables
    assert [(row.cells[0].text, row.parent) for row in table.data_rows] == [
        ("Werk", None), ("Löhne", 1), ("Reisen", 1),
        ("Büro", None), ("Löhne", 4), ("Reisen", 4),
        ("Miete", None),
    ]  # fmt: skip


def test_indented_rows_that_do_not_add_up_count_for_themselves_unless_they_say_of_which(read):
    outer = page(STOPS, "*Site|Staff|Cars|Rooms", "North|40|4|9", "", "South|30|3|8", "", "West|5|1|1")
    inner = page((65, *STOPS[1:]), "", "", "Depot|7|2|1", "", "of which leased|6|1|2")
    [table] = read(pdf(together(outer, inner))).tables
    assert [row.parent for row in table.data_rows] == [None, None, None, 3, None]


@pytest.mark.parametrize("titles", ["*Earnings|Amount", "*Deductions|Withheld"])
def test_two_tables_side_by_side_are_two_tables(read, titles):
    left = ["Salary|3,000.00", "Overtime|120.00", "Bonus|50.00", "Meals|20.00"]
    right = ["Tax|610.00", "Pension|150.00"]
    doc = read(pdf(together(page((50, -250), "*Earnings|Amount", *left), page((320, -540), titles, *right))))
    assert [rows(table) for table in doc.tables] == [left, right]


def test_a_table_right_below_another_keeps_its_own_header(read):
    upper, lower = ["Hof|12|4|1", "Kiel|7|9|2", "Jena|3|3|5"], ["Bus|1|2|8", "Bahn|4|5|6", "Rad|7|1|9"]
    doc = read(pdf(page(STOPS, "*Ort|Zugang|Abgang|Rest", *upper, "", "*Mittel|Früh|Mittag|Spät", *lower)))
    assert [(table.header[0], rows(table)) for table in doc.tables] == [("Ort", upper), ("Mittel", lower)]


def test_a_ruled_grid_keeps_wrapped_text_in_its_cells_and_prose_beside_it_outside(read):
    cells = [
        "*Risk|Measure",
        "Fire|Sprinklers in",
        "|Halls A and B",
        "Theft of|Cameras",
        "Tools|",
        "Flood|Pumps",
    ]
    prose = page([50], *["the insurer has visited the site and found that"] * 6)
    grid = rules([295, 395, 540], [770, 757, 731, 705, 692])
    doc = read(pdf(together(prose, page((300, 400), *cells), grid)))
    assert as_markdown(doc).endswith(
        "| Risk | Measure |\n| --- | --- |\n| Fire | Sprinklers in Halls A and B |\n"
        "| Theft of Tools | Cameras |\n| Flood | Pumps |\n"
    )


def test_a_ruled_grid_goes_on_over_the_page_without_its_header(read):
    lines = [f"{name}|Lager|offen" for name in NAMES[:7]]
    grid = rules([45, 195, 345, 500], [770 - 13 * at for at in range(5)])
    first, second = page((50, 200, 350), "*Ort|Bereich|Stand", *lines[:3]), page((50, 200, 350), *lines[3:])
    [table] = read(pdf(together(first, grid), together(second, grid))).tables
    assert rows(table) == lines


@pytest.mark.parametrize("boxed", [False, True])
def test_a_card_of_labels_and_values_is_no_table(read, boxed):
    labels = page((50, 300), "Account|Holder", "Year|Quarter", "Fuel|Amendment", "Status|Filed")
    values = page((170, 420), "*388201|Hansa Ltd", "*2025|3", "*Diesel|0", "*Paid|14.10.2025")
    box = [rules([45, 165, 295, 415, 540], [770 - 13 * at for at in range(5)])] * boxed
    doc = read(pdf(together(labels, values, *box)))
    assert doc.tables == []
    assert "Year\t2025" in doc.text


def test_an_all_text_list_with_a_plain_header_keeps_all_its_lines(read):
    lines = [f"{name}|{word}|offen" for name, word in zip(NAMES, WORDS, strict=False)]
    [table] = read(pdf(page((50, 200, 350), "Ort|Bereich|Lage", *lines))).tables
    assert rows(table)[-len(lines) :] == lines


def test_a_numbered_group_right_below_the_header_is_no_part_of_it(read):
    lines = ["*Unit 118|VIN 1FUJ2290", "Ohio|1,200.5|40|3", "Utah|300.0|2|1", "Iowa|70.0|7|2"]
    [table] = read(pdf(page(STOPS, "*State|Miles|Fuel|Days", *lines))).tables
    assert (table.header, table.rows[1].kind) == (["State", "Miles", "Fuel", "Days"], "section")


def test_bold_numbers_above_the_rows_are_their_header(read):
    lines = ["North|12|14|15", "South|22|24|25", "East|2|4|5"]
    [table] = read(pdf(page(STOPS, "*Size|36|38|40", *lines))).tables
    assert (table.header, rows(table)) == (["Size", "36", "38", "40"], lines)


def test_a_name_that_ends_beside_its_figures_begins_on_the_line_above(read):
    lines = ["Cash|12|13|4", "Receivables, net of allowance for", "   doubtful accounts|3|2|1", "Loans|-|-|-"]
    [table] = read(pdf(page(STOPS, "*Item|2023|2024|2025", *lines))).tables
    assert rows(table) == [lines[0], "Receivables, net of allowance for doubtful accounts|3|2|1", lines[3]]


def test_running_text_beside_a_table_stays_out_of_it(read):
    prose = page([50], *["the insurer has visited the site and found that it"] * 7)
    lines = ["Pump|120|4", "Bearing|30|2", "Valve|77|0", "Pipe|7|0"]
    [table] = read(pdf(together(prose, page((320, -470, -540), "*Product|Sold|Back", *lines)))).tables
    assert (table.header, rows(table)) == (["Product", "Sold", "Back"], lines)


def test_tables_of_one_length_side_by_side_are_told_apart_by_their_rules(read):
    left, right = ["Ulm|12|1", "Hof|14|2", "Kiel|3|3"], ["Pumpe|120|4", "Rohr|30|2", "Ventil|77|0"]
    tables = together(
        page((50, -180, -250), "*Stadt|Kunden|Lager", *left),
        page((320, -470, -540), "*Ware|Stück|Rest", *right),
    )
    doc = read(pdf(together(tables, lambda canvas: [canvas.line(x, 757, x + 224, 757) for x in (48, 318)])))
    assert [rows(table) for table in doc.tables] == [left, right]


def test_two_addresses_under_bold_titles_are_no_table(read):
    lines = [
        "Hansa Ltd|Hansa Ltd",
        "Jane Roe|Goods inward",
        "Elm Street|Oak Avenue",
        "Dayton, OH 45402|Akron, OH 44301",
    ]
    assert read(pdf(page((50, 320), "*Bill to|Ship to", *lines))).tables == []


def test_a_heading_with_a_rule_over_two_columns_labels_both(read):
    stops = (50, -250, -320, -430, -500)
    lines = ["Young|120|14|150|16", "Adult|220|24|250|26", "Old|20|4|5|6"]
    groups = together(
        text(265, 775, "Men"),
        text(440, 775, "Women"),
        lambda canvas: [canvas.line(x, 771, x + 100, 771) for x in (225, 405)],
    )
    [table] = read(pdf(together(groups, page(stops, "Age|Count|Share|Count|Share", *lines)))).tables
    assert table.header == ["Age", "Men Count", "Men Share", "Women Count", "Women Share"]


def test_a_table_in_small_type_beside_the_text_is_found(read):
    lines = [f"{name}|{100 + 7 * at}|{at * at}" for at, name in enumerate(NAMES)]
    prose = page([300], *["the insurer has visited the site and found that it"] * 14, top=700)
    small = page((50, -180, -240), *(f"~{line}" for line in lines), top=694)
    assert [rows(table) for table in read(pdf(together(prose, small))).tables] == [lines]
