"""The reader's work is counted in function calls, which do not depend on the machine or its load."""

import cProfile

import pytest

from extraction.plan import Column, Plan
from extraction.rules.part_readings import read_in_parts
from extraction.rules.reader import read_document
from ops.demo.samples import generate_invoice
from parsing.formats.registry import read_file

pytestmark = pytest.mark.slow


def invoice(count):
    return "invoice.pdf", generate_invoice(lines=count, layout="grid", seed=1).data


def sheet(count):
    rows = (
        f"{n};Steel bolt M{n % 97};{n % 9 + 1};2.50;{(n % 9 + 1) * 2.5:.2f}\n" for n in range(1, count + 1)
    )
    return "sheet.csv", ("Pos;Description;Quantity;Unit price;Amount\n" + "".join(rows)).encode()


def statement(count):
    rows = (
        f"{n * 27 // count + 1:02}.03.2025;Payment {n};-2.00;{9000 - 2 * n}.00\n" for n in range(1, count + 1)
    )
    return "statement.csv", ("Date;Description;Amount;Balance\n" + "".join(rows)).encode()


def calls_to_read(folder, make, record, count):
    name, data = make(count)
    (folder / name).write_bytes(data)
    doc = read_file(str(folder / name), name)
    columns = [Column(name="Description"), Column(name="Amount", type="number")]
    with cProfile.Profile() as profile:
        reading = read_in_parts(doc, Plan(unit="record", record=record, columns=columns), read_document)
    assert len(reading.records) == count
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    ("make", "record"), [(invoice, "line items"), (sheet, "line items"), (statement, "transactions")]
)
def test_twice_the_rows_take_at_most_twice_the_work(tmp_path, make, record):
    calls_to_read(tmp_path, make, record, 20)  # Loads the vocabulary.
    short, long = (calls_to_read(tmp_path, make, record, count) for count in (600, 1200))
    assert long <= 2.1 * short
    # A row takes 850 to 1,850 calls.
    assert long / 1200 < 2500
