"""Date and total of the corpus's scanned receipts, read without a language model.

The reader was tuned on every other scan, beginning with the first.
"""

from benchmarks.scoring import arguments, extract, has_note, load_gold, same_number, values_of


def main() -> None:
    options = arguments(__doc__)
    folder = options.corpus / "receipt-scans"
    table = extract(folder / "documents", "List the date and total of every receipt", command=options.command)
    results = {}
    for entry in load_gold(folder):
        date, total = (values_of(table, entry["path"]) or [[None, None]])[0]
        right = entry["date_iso"] in (None, date), same_number(total, entry["total_decimal"])
        results[entry["path"]] = right
        if not all(right):
            print(f"{entry['path']}: {date}, {total} for {entry['date_iso']}, {entry['total_decimal']}")
    scores = list(results.values())
    for title, part in (("tuning half", scores[::2]), ("other half", scores[1::2]), ("all", scores)):
        dates, totals = (sum(column) / len(part) for column in zip(*part, strict=True))
        both = sum(map(all, part)) / len(part)
        print(f"{title} ({len(part)}): date {dates:.3f}, total {totals:.3f}, both {both:.3f}")
    if not options.command:
        warned = [all(results[one["path"]]) for one in table["documents"] if has_note(one, "hard_to_read")]
        print(f"warned as hard to read: {warned.count(True)} right scans, {warned.count(False)} wrong ones")


if __name__ == "__main__":
    main()
