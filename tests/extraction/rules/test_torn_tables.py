"""Generated layouts in which a wrong reading can pass for a right one."""

import pytest

from benchmarks.layouts.__main__ import generate
from extraction.checks.verdict import verdict_of
from extraction.planning.rule_planner import plan_request
from extraction.rules.reader import read_document
from parsing.formats.registry import read_file


def read(seed, number, folder):
    task = generate(seed, number, folder)
    (path,) = folder.iterdir()
    plan = plan_request(task.request, columns=list(task.columns))
    return task, read_document(read_file(str(path), path.name), plan)


def test_figures_that_add_up_by_chance_do_not_displace_a_price_list(tmp_path):
    task, reading = read(6113, 131, tmp_path)
    found = {record.cells["Item number"].value for record in reading.records}
    assert found == {row[0] for row in task.rows}


@pytest.mark.parametrize("number", [76, 106, 118], ids=["prices apart", "first row apart", "named months"])
def test_a_table_that_was_torn_apart_is_read_whole_or_is_to_review(number, tmp_path):
    task, reading = read(8642, number, tmp_path)
    found = {str(cell.value) for record in reading.records for cell in record.cells.values()}
    whole = len(reading.records) == len(task.rows) and all(
        str(row[0]) in found and str(row[-1]) in found for row in task.rows
    )
    assert whole or verdict_of(reading, reading.records).check == "review"
