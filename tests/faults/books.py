"""Two saved tables and their match, with people's decisions. Each round brings one of them a new document."""

from tests.faults.endpoint import LEDGER

FILES = {
    "left/1.txt": f"{LEDGER}\n\nItem1 costs 10.00 today.\n\nItem2 costs 20.00 today.",
    "right/1.txt": f"{LEDGER}\n\n" + "\n\n".join(f"Item{n} costs {n}0.00 now." for n in (1, 2, 3, 4)),
}
LATE = {"left/2.txt": f"{LEDGER}\n\nItem3 costs 30.00 today.\n\nItem4 costs 41.00 today."}
EXPECTED = {
    "rows": [("Item1", "checked"), ("Item2", "open"), ("Item3", "open"), ("Item4", "open")],
    "groups": [("differs", "Item4"), ("matched", "Item1"), ("matched", "Item3")],
    "alone": ["Item2", "Item2"],
    "pending": 0,
}


def _name(row):
    return row["cells"]["Description"]["value"]


class Books:
    def __init__(self, site):
        self.site = site
        site.api("POST", "collections/", json={"title": "Books", "name": "books"})
        self._add(FILES)
        site.until(site.is_idle, "the books are imported")
        self.left, right = (self._table(side) for side in ("left", "right"))
        sides = {"left": {"table": self.left}, "right": {"table": right}}
        self.match = f"matches/{site.api('POST', 'matches/', json={'kind': 'columns', **sides})['id']}/"
        rule = {"keys": [["Description", "Description"]], "compare": [["Amount", "Amount"]]}
        site.api("PATCH", self.match, json={"rule": rule})
        groups = {_name(each["left"][0]): each for each in site.api("GET", f"{self.match}result/")["groups"]}
        site.api(
            "POST", f"tables/{self.left}/edits/confirm/", json={"row": groups["Item1"]["left"][0]["key"]}
        )
        keys = {side: [groups["Item2"][side][0]["key"]] for side in sides}
        site.api("POST", f"{self.match}decisions/", json=keys | {"together": False})

    def _add(self, files):
        self.site.upload("books", files)
        self.site.let_read(None)

    def _table(self, folder):
        site = self.site
        made = site.api(
            "POST", f"table-templates/{site.template}/tables/", json={"places": [f"books/files.zip/{folder}"]}
        )
        site.until(site.is_idle, "a table is read")
        return made["id"]

    def begin(self):
        self._add(LATE)

    def outcome(self):
        rows = self.site.api("GET", f"tables/{self.left}/rows/")["rows"]
        result = self.site.api("GET", f"{self.match}result/")
        return {
            "rows": sorted((_name(row), row["review"]["state"]) for row in rows),
            "groups": sorted((group["status"], _name(group["left"][0])) for group in result["groups"]),
            "alone": [_name(row) for row in result["left_only"] + result["right_only"]],
            "pending": result["pending"],
        }

    def clear(self):
        [late] = self.site.api("GET", "documents/?collection=books&q=2.txt")["results"]
        self.site.api("DELETE", f"documents/{late['id']}/")
