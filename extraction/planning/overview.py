"""A short map of a scope for the planning model, which saves it a round of listing."""

from collections import Counter

from django.db.models import Count, Min

from knowledge.scope import Scope

MOST_FOLDERS = 60


def overview_of(scope: Scope, *, attachments: int | None = None) -> tuple[str, list[int]]:
    """The folders with their counts and one file of each, and the documents that are named."""
    names = dict(scope.collections().values_list("pk", "name"))
    groups = scope.documents().values_list("collection_id", "folder__path")
    folders = sorted(
        groups.annotate(Count("pk"), Min("path")), key=lambda row: (names.get(row[0], ""), row[3])
    )
    counts: Counter[tuple[int, str]] = Counter()
    examples: dict[tuple[int, str], str] = {}
    for depth in (6, 4, 3, 2, 1):
        counts, examples = Counter(), {}
        for collection, path, count, example in folders:
            key = (collection, "/".join(path.split("/")[:depth]))
            counts[key] += count
            examples.setdefault(key, example)
        if len(counts) <= MOST_FOLDERS:
            break
    shown = list(counts)[:MOST_FOLDERS]
    lines = []
    for collection in scope.collections().order_by("name")[:MOST_FOLDERS]:
        total = sum(count for (owner, _), count in counts.items() if owner == collection.pk)
        title = "the files attached to this chat" if collection.pk == attachments else collection.title
        lines.append(f"Collection {collection.name} ({title}): {total} documents")
        lines += [
            f"  {key[1] or '(top level)'}: {counts[key]}, such as {examples[key].rpartition('/')[2]}"
            for key in shown
            if key[0] == collection.pk
        ]
    if len(counts) > len(shown):
        lines.append(f"… and {len(counts) - len(shown)} more folders; list_paths shows them.")
    named = scope.documents().filter(path__in=[examples[key] for key in shown])
    return "\n".join(lines), list(named.values_list("pk", flat=True))
