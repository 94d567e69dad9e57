"""auslese follow"""

import os
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from knowledge.models import Collection
from knowledge.sharing import create_collection
from knowledge.sources.connections import USUAL_MINUTES, follow
from knowledge.sources.models import Source
from knowledge.sources.terminal import print_result
from tenants.commands import TenantCommand
from tenants.models import Tenant


def _credential(name: str | None) -> str:
    if not name:
        return ""
    try:
        return sys.stdin.read() if name == "-" else Path(name).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError):
        raise CommandError(f"{name} cannot be read as text. It must hold the secret, or PEM.") from None


class Command(TenantCommand):
    help = "Let a collection, which is created if it is new, follow a server folder or a SharePoint library."
    needs = "workers"

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("location", metavar="FOLDER_OR_SITE_ADDRESS")
        parser.add_argument("--collection", required=True, metavar="NAME")
        parser.add_argument(
            "--every", type=int, default=USUAL_MINUTES, metavar="MINUTES", help="0: only on request"
        )
        parser.add_argument("--library", default="", metavar="NAME", help="else the site's default library")
        parser.add_argument("--directory-id", default="", metavar="ID")
        parser.add_argument("--client-id", default="", metavar="ID")
        parser.add_argument(
            "--credential-file", metavar="FILE", help="the secret, or certificate and key; - reads stdin"
        )

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        name, location = options["collection"], options["location"]
        is_site, credential = "://" in location, _credential(options["credential_file"])
        with transaction.atomic():
            collection = Collection.objects.filter(name=name, listed=True).first()
            source = follow(
                actor=None,
                collection=collection or create_collection(actor=None, title=name, name=name),
                kind=Source.Kind.LIBRARY if is_site else Source.Kind.FOLDER,
                location=location if is_site else os.path.realpath(location),
                interval_minutes=options["every"],
                credential=credential,
                **{key: options[key] for key in ("library", "directory_id", "client_id")},
            )
        if collection is None:
            self.say("Following grants nobody access. To let someone read the collection:")
            self.say(f"  auslese grant EMAIL --tenant {tenant.slug} --collection {name}")
        print_result(self, source, of=source.run)
