"""Adds, changes, moves and removes a saved table's columns."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from extraction.document.contract_terms import term_role
from extraction.models import Extraction, Row
from extraction.pipeline.column_plans import changed_columns
from extraction.pipeline.outcomes import storable
from extraction.plan import Column, Plan
from extraction.planning.deadlines import FUNCTIONS, with_deadlines
from knowledge.scope import not_available
from tables.columns import corrections
from tables.columns.definitions import column_from, column_named, with_columns
from tables.columns.models import Reminder
from tables.columns.stored_cells import move_column
from tables.following.places import extraction_of, lock
from tables.following.reading import read_columns
from tables.results.access import open_table, require_role
from tables.results.changes import changed
from tables.results.current_updates import keep_for_empty_column
from tables.results.formulas import programs_of
from tables.results.models import Role, Table
from tenants.audit import audit
from tenants.errors import Conflict, Refusal
from tenants.models import Member


class CorrectionsInTheWay(Conflict):
    pass


def existing(plan: Plan, name: str) -> Column:
    if (column := column_named(plan, name)) is None:
        raise not_available(name)
    return column


def _reads_differently(before: Column, after: Column) -> bool:
    apart = {"name", "read_as"}
    return not after.formula and before.model_dump(exclude=apart) != after.model_dump(exclude=apart)


def changed_plan(
    plan: Plan, name: str | None, given: Mapping[str, Any], *, again: bool = True
) -> tuple[Plan, Column]:
    """The plan with the named column changed or, without a name, with a new one; and that column."""
    before = None if name is None else existing(plan, name)
    fields = {key: value for key, value in given.items() if key != "position"}
    column, others = column_from(fields, plan, before), [each for each in plan.columns if each is not before]
    if before and bool(before.formula) != bool(column.formula):
        raise Refusal(_("A column cannot change between being read and being computed. Add a new one."))
    if before and not column.formula:
        # The rules find a column by its name, and a new heading alone must not change what is read.
        first_name = "" if again or _reads_differently(before, column) else before.read_as or before.name
        column.read_as = "" if first_name == column.name else first_name
    if before and before.name != column.name:
        formulas = {
            key: one.formula.renamed({before.name: column.name})
            for key, one in programs_of(plan.columns).items()
        }
        others = [each.model_copy(update={"formula": formulas.get(each.name, "")}) for each in others]
    position = given.get("position", plan.columns.index(before) + 1 if before else len(others) + 1)
    if not 1 <= position <= len(others) + 1:
        raise Refusal(_("A column's position is from 1 to %(count)s.") % {"count": len(others) + 1})
    others.insert(position - 1, column)
    if before is None and term_role(column) in FUNCTIONS and not column.formula:
        others = with_deadlines(plan.model_copy(update={"columns": others})).columns
    result = with_columns(plan.renamed({before.name: column.name}) if before else plan, others)
    return result, result.columns[position - 1]


def _locked(actor: Member, table: Table) -> Extraction:
    require_role(actor, table, Role.EDITOR)
    return extraction_of(lock(table.pk))


def _store(actor: Member, table: Table, extraction: Extraction, plan: Plan, action: str) -> None:
    Extraction.objects.filter(pk=extraction.pk).update(plan_data=storable(plan))
    audit(actor, action, table=table.pk)
    changed(table)


@transaction.atomic
def add_column(*, actor: Member, table: Table, given: Mapping[str, Any]) -> Column:
    """`given` has the fields of a `Column`, and perhaps a `position` from 1."""
    extraction = _locked(actor, table)
    plan, column = changed_plan(extraction.plan, None, given)
    Extraction.objects.filter(pk=extraction.pk).update(plan_data=storable(plan))
    audit(actor, "table.column_added", table=table.pk)
    if column.formula:
        changed(table)
    else:
        # Each document's rows are stored again as soon as the column has been read in it.
        keep_for_empty_column(extraction, Extraction.objects.get(pk=extraction.pk).plan)
        changed(table, entries=[])
    read_columns(table, [column.name, *changed_columns(extraction.plan, plan)])
    return column


@transaction.atomic
def change_column(
    *,
    actor: Member,
    table: Table,
    name: str,
    given: Mapping[str, Any],
    again: bool = False,
    withdraw: bool = False,
) -> Column:
    """A new name or position reads nothing without `again`. `withdraw` lets unfit typed values go."""
    extraction = _locked(actor, table)
    before = existing(extraction.plan, name)
    # A column that was found nowhere is renamed so that it is.
    found = Row.objects.filter(
        entry__extraction=extraction, record_data__contains={"cells": {before.name: {"verified": True}}}
    )
    again = again or (given.get("name", before.name) != before.name and not found.exists())
    plan, column = changed_plan(extraction.plan, name, given, again=again)
    if not column.formula and (column.type, column.choices) != (before.type, before.choices):
        misfits = corrections.misfits(table, before, column)
        # Counting those in hidden rows would let an editor guess their values.
        if not withdraw and (
            count := corrections.count_visible(open_table(actor, table.pk).findings, misfits)
        ):
            message = ngettext(
                "%(count)s value that was typed by hand no longer fits. Confirm that it is withdrawn.",
                "%(count)s values that were typed by hand no longer fit. Confirm that they are withdrawn.",
                count,
            )
            raise CorrectionsInTheWay(message % {"count": count})
        corrections.withdraw(actor, table, before.name, misfits)
        # Until they are read again, the old values would pass for ones of the new kind.
        move_column(extraction, before.name, None)
    if column.name != before.name:
        move_column(extraction, before.name, column.name)
        corrections.follow_rename(table, before.name, column.name)
        Reminder.objects.filter(table=table, column=column.name).delete()
        Reminder.objects.filter(table=table, column=before.name).update(column=column.name)
    _store(actor, table, extraction, plan, "table.column_changed")
    if again or _reads_differently(before, column):
        read_columns(table, [column.name])
    return column


@transaction.atomic
def remove_column(*, actor: Member, table: Table, name: str) -> None:
    extraction = _locked(actor, table)
    plan = extraction.plan
    column = existing(plan, name)
    if users := [key for key, one in programs_of(plan.columns).items() if column.name in one.formula.names]:
        message = _("The formula of “%(other)s” uses this column. Change or remove that one first.")
        raise Conflict(message % {"other": users[0]})
    if plan.rank and plan.rank.column == column.name:
        if plan.rank.count:
            raise Conflict(_("The table shows the top rows by this column, so it cannot be removed."))
        plan = plan.model_copy(update={"rank": None})
    plan = with_columns(plan, [each for each in plan.columns if each is not column])
    plan.choices = [choice for choice in plan.choices if choice.column != column.name]
    move_column(extraction, column.name, None)
    Reminder.objects.filter(table=table, column=column.name).delete()
    corrections.set_aside(actor, table, column.name)
    _store(actor, table, extraction, plan, "table.column_removed")
