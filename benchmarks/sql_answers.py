"""Whether each query of the `tables` set gives its gold answer from the unchanged files.

The files are imported into one dataset collection, and the queries go through the tool `execute_sql`.
Only SQLite's dialect is adapted: its LIKE ignores case, and it lets a query select what it does not group by.
"""

import argparse
import json
import math
import re
import sys
from pathlib import Path
from typing import Any

from benchmarks.installation import installation


def adapted(sql: str) -> str:
    sql = sql.replace(" LIKE ", " ILIKE ")
    if " GROUP BY " not in sql:
        return sql
    selected = sql.removeprefix("SELECT ").partition(" FROM ")[0]
    bare = [item for item in map(str.strip, selected.split(",")) if re.fullmatch(r"\w+\.\w+", item)]
    return re.sub(
        r"GROUP BY \S+",
        lambda found: ", ".join([found[0], *(item for item in bare if item not in found[0])]),
        sql,
    )


def same_value(found: Any, gold: Any, tolerance: float) -> bool:
    if isinstance(gold, int | float) and found is not None:
        return math.isclose(float(found), gold, rel_tol=0, abs_tol=tolerance)
    return bool(found == gold)


def same_rows(
    found: list[list[Any]], gold: list[list[Any]], *, ordered: bool, tolerance: float = 1e-6
) -> bool:
    """The gold has at most six decimal places."""
    left = list(found)
    for wanted in gold:
        for row in left[:1] if ordered else left:
            if len(row) == len(wanted) and all(
                same_value(*pair, tolerance) for pair in zip(row, wanted, strict=True)
            ):
                left.remove(row)
                break
        else:
            return False
    return not left


def _rounds_half_a_cent(found: list[list[Any]], question: dict[str, Any]) -> bool:
    """An exact sum that ends in half a cent rounds up, and the float just below it rounds down."""
    close = same_rows(found, question["rows"], ordered=question["ordered"], tolerance=0.010001)
    return close and "ROUND(SUM(" in question["sql"]


def score(folder: Path) -> bool:
    from agents.tools import ToolContext, call_tool, library
    from knowledge.imports import files_under, import_files
    from knowledge.scope import Scope
    from tenants.isolation import in_tenant
    from tests.support.factories import drain, make_collection, make_member, make_tenant

    questions = [json.loads(line) for line in (folder / "gold.jsonl").read_text().splitlines()]
    member, right = make_member(make_tenant()), 0
    with in_tenant(member.tenant_id):
        collection = make_collection(member, datasets=True)
        import_files(actor=member, collection=collection, files=files_under(folder / "documents"))
        drain()
        for question in questions:
            arguments = {"collection": collection.name, "sql": adapted(question["sql"]), "limit": 10_000}
            result = call_tool(library["execute_sql"], arguments, ToolContext(Scope.for_member(member)))
            if result.data and same_rows(result.data["rows"], question["rows"], ordered=question["ordered"]):
                right += 1
            elif result.data and _rounds_half_a_cent(result.data["rows"], question):
                right += 1
                print(f"One cent apart, where the gold rounds a sum of floats: {arguments['sql']}")
            else:
                print(f"WRONG {arguments['sql']}\n  got {result.text[:300]}\n  gold {question['rows'][:5]}")
    changed = sum(adapted(question["sql"]) != question["sql"] for question in questions)
    print(
        f"{right} of {len(questions)} queries give their gold answer; the dialect of {changed} was adapted."
    )
    return right == len(questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    with installation():
        passed = score(corpus / "tables")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
