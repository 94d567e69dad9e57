"""auslese search"""

import json
from typing import Any

from django.core.management.base import CommandParser

from host.terminal import plain
from knowledge.scope import Scope
from knowledge.search.api_results import as_json, within
from knowledge.search.hits import MODES
from knowledge.search.pages_snippets import snippet
from knowledge.search.scope_search import search
from knowledge.terminal import collection_named
from tenants.audit import audit
from tenants.commands import TenantCommand
from tenants.models import Tenant
from tenants.people import member_named


class Command(TenantCommand):
    help = "Print the passages of a collection that best fit some words or a question."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("query")
        parser.add_argument("--collection", required=True, metavar="NAME")
        parser.add_argument("--user", metavar="EMAIL", help="Search only what this member can read.")
        parser.add_argument("--mode", choices=MODES, default="hybrid")
        parser.add_argument("--limit", type=int, default=10)
        parser.add_argument("--filter", metavar="JSON", help='A metadata filter, such as {"type": "pdf"}.')
        parser.add_argument("--format", choices=("text", "json"), default="text")

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        collection = collection_named(options["collection"])
        scope = Scope.for_system(collection)
        if options["user"]:
            scope = within(Scope.for_member(member_named(tenant, options["user"])), [collection.name])
        found = search(
            scope, options["query"], **{name: options[name] for name in ("mode", "limit", "filter")}
        )
        audit(None, "collection.searched", collection=collection.name)
        if found.notice:
            self.say(found.notice)
        if options["format"] == "json":
            self.stdout.write(json.dumps(as_json(scope, found), indent=2))
            return
        for hit in found.hits:
            text = "".join(piece for piece, _marked in snippet(hit.text, hit.highlights))
            self.stdout.write(f"{plain(hit.path)}, page {hit.page}\n  {plain(' '.join(text.split()))}\n\n")
        if not found.hits:
            self.say("Nothing was found.")
