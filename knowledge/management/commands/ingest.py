"""auslese ingest"""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.failures import problem_of
from knowledge.models import Collection, Content
from knowledge.pages.lists import STATES
from knowledge.scope import Scope
from knowledge.search.terminal import wait_until_searchable
from knowledge.sharing import create_collection
from knowledge.source_lock import require_not_synced
from knowledge.terminal import import_and_wait
from tenants.commands import TenantCommand
from tenants.models import Tenant


class Command(TenantCommand):
    help = "Import a file or folder into a collection, which is created if it is new."
    needs = "workers"

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", type=Path)
        parser.add_argument("--collection", required=True, metavar="NAME")
        parser.add_argument(
            "--datasets", action="store_true", help="make a dataset collection: tables for SQL"
        )

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        name, source = options["collection"], options["path"]
        if not source.exists():
            raise CommandError(f"There is no file or folder {source}.")
        collection = Collection.objects.filter(name=name, listed=True).first()
        if collection and options["datasets"] and not collection.datasets:
            raise CommandError(f"{name} is a document collection. Choose another name for the datasets.")
        collection = collection or create_collection(
            actor=None, title=name, name=name, datasets=options["datasets"]
        )
        require_not_synced(collection.pk)
        result = import_and_wait(actor=None, collection=collection, source=source)

        ids = [document.pk for document in result.documents]
        documents = Scope.for_system(collection).documents().filter(pk__in=ids).order_by("path")
        failed = documents.filter(STATES["failed"] | STATES["not_replaced"]).select_related("content")
        problems = [*result.refused, *((document.path, problem_of(document)) for document in failed)]
        for path, reason in problems:
            self.say(f"Not read: {path}: {reason}")
        ready = documents.filter(content__state=Content.State.READY, replacement_failure="").count()
        if not ready:
            raise CommandError(f"No file under {source} could be read.")
        for note in wait_until_searchable(collection):
            self.say(note)
        self.stdout.write(f"{ready} of {ready + len(problems)} files are ready in {name}.")
        self.say("Importing grants nobody access. To let someone read the collection:")
        self.say(f"  auslese grant EMAIL --tenant {tenant.slug} --collection {name}")
