"""The routes for a saved table's edits, which are those of an answer's."""

from extraction.pipeline.visible_rows import Findings
from tables.api.base import SavedTableApi
from tables.results.edit_api import EditRoutes
from tables.results.models import Role


class TableEdits(EditRoutes, SavedTableApi):
    def findings(self) -> Findings:
        return self.opened(Role.READER if self.request.method == "GET" else Role.REVIEWER).findings
