"""Compares the fields and lines of the corpus's e-invoices with their XML's, value for value."""

from benchmarks.scoring import arguments, extract, has_note, load_gold, same_number, values_of

TEXTS = {
    "Seller": "seller",
    "Buyer": "buyer",
    "Invoice number": "number",
    "Date": "date",
    "Currency": "currency",
}
SUMS = {"Net total": "net_total", "Total": "total"}


def main() -> None:
    options = arguments(__doc__)
    folder, gold = (
        options.corpus / "e-invoice-formats" / "documents",
        load_gold(options.corpus / "e-invoice-formats"),
    )
    heads = extract(folder, "All invoices", [*TEXTS, *SUMS], command=options.command)
    lines = extract(
        folder, "All line items", ["Description", "Quantity", "Net amount"], command=options.command
    )
    exact = 0
    for entry in gold:
        head, rows = values_of(heads, entry["path"])[0], values_of(lines, entry["path"])
        right = head[: len(TEXTS)] == [entry[key] for key in TEXTS.values()]
        right &= all(map(same_number, head[len(TEXTS) :], (entry[key] for key in SUMS.values())))
        if entry["line_items"]:
            right &= len(rows) == len(entry["line_items"]) and all(
                row[0] == line["name"]
                and same_number(row[1], line["quantity"])
                and same_number(row[2], line["net_amount"])
                for row, line in zip(rows, entry["line_items"], strict=True)
            )
        else:
            print(f"  {entry['path']}: no lines in the XML, {len(rows)} read from the page")
        exact += right
        if not right:
            print(f"  {entry['path']}: {head} {rows}")
    print(f"Exact: {exact} of {len(gold)}")
    cells = [cell for row in lines["rows"] if row["path"].endswith(".pdf") for cell in row["cells"].values()]
    print(f"Cells that point to a PDF's page: {sum(bool(cell['page']) for cell in cells)} of {len(cells)}")
    if not options.command:
        print(
            "Totals that differ from the page:",
            *(d["path"] for d in heads["documents"] if has_note(d, "xml_total_differs")),
        )


if __name__ == "__main__":
    main()
