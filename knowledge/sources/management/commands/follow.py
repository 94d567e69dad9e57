"""auslese follow"""

import os
from datetime import date
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from knowledge.models import Collection
from knowledge.sharing import create_collection
from knowledge.sources.connections import USUAL_MINUTES, follow
from knowledge.sources.models import Source
from knowledge.sources.terminal import print_result, text_of_file
from tenants.commands import TenantCommand
from tenants.models import Tenant


class Command(TenantCommand):
    help = "Let a collection, created if it is new, follow a server folder, SharePoint or a mail folder."
    needs = "workers"

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "location", metavar="LOCATION", help="a folder, a site's address, or imap://HOST[:PORT]"
        )
        parser.add_argument("--collection", required=True, metavar="NAME")
        parser.add_argument(
            "--every", type=int, default=USUAL_MINUTES, metavar="MINUTES", help="0: only on request"
        )
        parser.add_argument("--library", default="", metavar="NAME", help="else the site's default library")
        parser.add_argument("--directory-id", default="", metavar="ID")
        parser.add_argument("--client-id", default="", metavar="ID")
        parser.add_argument("--user", default="", metavar="NAME", help="of the mailbox")
        parser.add_argument("--folder", default="", metavar="NAME", help="of the mailbox; else INBOX")
        parser.add_argument("--since", type=date.fromisoformat, metavar="YYYY-MM-DD", help="no older mails")
        parser.add_argument(
            "--credential-file",
            metavar="FILE",
            help="the password, secret, or certificate and key; - reads stdin",
        )

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        name, location = options["collection"], options["location"]
        credential = text_of_file(options["credential_file"])
        if "://" not in location:
            kind, location = Source.Kind.FOLDER, os.path.realpath(location)
        else:
            kind = Source.Kind.MAIL if location.lower().startswith("imap") else Source.Kind.LIBRARY
        with transaction.atomic():
            collection = Collection.objects.filter(name=name, listed=True).first()
            source = follow(
                actor=None,
                collection=collection or create_collection(actor=None, title=name, name=name),
                kind=kind,
                location=location,
                interval_minutes=options["every"],
                credential=credential,
                **{
                    key: options[key]
                    for key in ("library", "directory_id", "client_id", "user", "folder", "since")
                },
            )
        if collection is None:
            self.say("Following grants nobody access. To let someone read the collection:")
            self.say(f"  auslese grant EMAIL --tenant {tenant.slug} --collection {name}")
        print_result(self, source, of=source.run)
