"""A SharePoint library as a source: its changes, page by page, its files and their permissions."""

from typing import IO
from urllib.parse import quote, unquote, urlsplit

from knowledge.sources.graph.client import GraphClient, GraphError, Json
from knowledge.sources.graph.people import addresses_of
from knowledge.sources.graph.permissions import readers_in
from knowledge.sources.listings import SourceListing
from knowledge.sources.models import Item, Source
from knowledge.sources.problems import ItemProblem, SourceProblem
from parsing.formats.registry import check_size
from tenants.storable import with_gaps_marked

# The last one marks changes of permissions, and works only together with the other two.
PREFER = "deltashowremovedasdeleted, deltatraversepermissiongaps, deltashowsharingchanges"
_PROBLEMS = {401: "forbidden", 403: "forbidden", 404: "no_library"}


def _metadata(entry: Json) -> dict[str, str]:
    def person(facet: str) -> str | None:
        name: str | None = ((entry.get(facet) or {}).get("user") or {}).get("displayName")
        return name

    values = {
        "source": "sharepoint",
        "source_url": entry.get("webUrl"),
        "source_created": entry.get("createdDateTime"),
        "source_modified": entry.get("lastModifiedDateTime"),
        "source_created_by": person("createdBy"),
        "source_modified_by": person("lastModifiedBy"),
    }
    return {key: with_gaps_marked(str(value)) for key, value in values.items() if value}


def _item(entry: Json) -> Item:
    is_top = "root" in entry
    # Delta leaves out the cTag, and the eTag changes with a mere rename.
    digest = ((entry.get("file") or {}).get("hashes") or {}).get("quickXorHash")
    version = digest or entry.get("eTag") or f"{entry.get('size')}:{entry.get('lastModifiedDateTime')}"
    return Item(
        key=entry["id"],
        parent_key="" if is_top else entry["parentReference"]["id"],
        name="" if is_top else with_gaps_marked(entry["name"]),
        is_folder="file" not in entry,
        size=int(entry.get("size") or 0),
        version=version if "file" in entry else "",
        metadata=_metadata(entry),
    )


def _listing(page: Json) -> SourceListing:
    following = page.get("@odata.nextLink")
    listing = SourceListing(cursor=following or page["@odata.deltaLink"], is_last=not following)
    # An item may come several times, and its last entry holds.
    for key, entry in {entry["id"]: entry for entry in page["value"]}.items():
        if "deleted" in entry:
            listing.gone.append(key)
        else:
            listing.items.append(_item(entry))
    listing.reshared = {entry["id"] for entry in page["value"] if "@microsoft.graph.sharedChanged" in entry}
    return listing


class Library:
    def __init__(self, source: Source) -> None:
        self.source, self.client = source, GraphClient(source)

    def close(self) -> None:
        self.client.session.close()

    def _find_drive(self) -> None:
        address = urlsplit(self.source.location)
        path = quote(unquote(address.path))
        site = self.client.get(f"/sites/{address.hostname}" + (f":{path}" if path else ""))
        self.source.site_url = site["webUrl"].rstrip("/")
        if not (wanted := self.source.library.casefold()):
            self.source.drive_id = self.client.get(f"/sites/{site['id']}/drive")["id"]
            return
        for drive in self.client.values(f"/sites/{site['id']}/drives"):
            in_address = unquote(drive.get("webUrl", "")).rpartition("/")[2]
            if wanted in (drive["name"].casefold(), in_address.casefold()):
                self.source.drive_id = drive["id"]
                return
        raise SourceProblem("no_library")

    def _page(self) -> SourceListing:
        if not self.source.drive_id:
            self._find_drive()
        start = f"/drives/{self.source.drive_id}/root/delta"
        if self.source.cursor:
            try:
                return _listing(self.client.get(self.source.cursor, prefer=PREFER))
            except GraphError as declined:
                if declined.status != 410:
                    raise
                start = declined.location or start
        listing = _listing(self.client.get(start, prefer=PREFER))
        listing.starts_over = True
        return listing

    def listing(self, *, allow_empty: bool) -> SourceListing:
        """The next page. Whether all of them together were empty shows only after the last."""
        try:
            return self._page()
        except GraphError as declined:
            status = declined.status
            raise SourceProblem(_PROBLEMS.get(status, "bad_reply"), f"HTTP {status}") from None
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise SourceProblem("bad_reply", type(error).__name__) from None

    def _path(self, item: Item) -> str:
        return f"/drives/{self.source.drive_id}/items/{quote(item.key, safe='!')}"

    def download(self, item: Item, into: IO[bytes]) -> None:
        check_size(item.size)
        try:
            self.client.download(f"{self._path(item)}/content", into)
        except GraphError:
            raise ItemProblem("not_fetched") from None

    def permissions(self, item: Item) -> list[list[str]] | None:
        """Graph includes the inherited ones. None if it does not tell."""
        try:
            return readers_in(self.client.values(f"{self._path(item)}/permissions"))
        except GraphError:
            return None

    def addresses(self, principal: str) -> set[str]:
        return addresses_of(self.client, principal)
