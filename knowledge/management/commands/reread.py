"""auslese reread"""

from typing import Any

from django.core.management.base import CommandParser

from knowledge.models import Collection
from knowledge.reimport import outdated, reread
from knowledge.terminal import collection_named, reading_progress
from tenants.commands import TenantCommand
from tenants.models import Tenant


class Command(TenantCommand):
    help = "Read again the files that an earlier version of Auslese read."
    needs = "workers"

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--collection", metavar="NAME", help="only this one")
        parser.add_argument(
            "--all",
            action="store_true",
            help="also files that answers have used; their rows and corrections leave earlier tables",
        )

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        name = options["collection"]
        collections = [collection_named(name)] if name else list(Collection.objects.filter(listed=True))
        before = sum(outdated(collection).count() for collection in collections)
        with reading_progress() as progress:
            for collection in collections:
                progress.add(reread(collection=collection, used_too=options["all"]))
        left = sum(outdated(collection).count() for collection in collections)
        failed = sum(outdated(collection, used_too=options["all"]).count() for collection in collections)
        self.stdout.write(f"{before - left} of {before} outdated files were read again.")
        if failed:
            self.say(f"Could not be read now, and keep their earlier text: {failed}.")
        if left > failed:
            self.say(f"Used by answers, and read again only with --all: {left - failed}.")
