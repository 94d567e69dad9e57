"""Makes saved tables, and looks at them as a member would."""

from extraction.pipeline.outcomes import storable
from extraction.plan import Column, Plan
from knowledge.imports import import_files
from tables.following.creation import create_table
from tables.following.reading import read_columns
from tables.following.status import status_of
from tables.results.access import open_table
from tables.results.edit_actions import check_rows
from tables.results.loader import table_of
from tables.saving import save_answer
from tests.support.asking import COLUMNS
from tests.support.factories import as_files, drain

PLAN = Plan(unit="record", record="invoice line", columns=COLUMNS)


def saved(answered, **options):
    actor = answered.message.thread.member
    return save_answer(actor=actor, findings=answered.findings, title="Lines", **options)


def made(member, collection, plan=PLAN, **options):
    table = create_table(actor=member, title="Lines", plan=plan, collections=[collection], **options)
    drain()
    return table


def upload(collection, files):
    import_files(actor=None, collection=collection, files=as_files(files))


def findings(member, table):
    return open_table(member, table.pk).findings


def rows(member, table):
    return table_of(findings(member, table)).rows


def check_all(member, table):
    keys = [row.key for row in rows(member, table) if not row.rejected]
    check_rows(actor=member, findings=findings(member, table), keys=keys)


def values(member, table, column="Description"):
    return [row.cells[column].value for row in rows(member, table)]


def status(member, table):
    return status_of(findings(member, table))


def set_column(table, **fields):
    """Adds or replaces it in the plan, and has it read."""
    column, extraction = Column(**fields), table.extraction
    extraction.refresh_from_db()
    plan = Plan.model_validate(extraction.plan_data)
    plan.columns = list(({each.name: each for each in plan.columns} | {column.name: column}).values())
    extraction.plan_data = storable(plan)
    extraction.save(update_fields=["plan_data"])
    read_columns(table, [column.name])
