"""What the checks found in one reading of a document."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from extraction.records import Note, Reading


@dataclass(slots=True)
class Report:
    """Each problem has its place in `start`, `end` and `page`."""

    proofs: list[Note] = field(default_factory=list)
    problems: list[Note] = field(default_factory=list)
    # A printed total, balance or count shows that no row is missing and none is too many.
    complete: bool = False
    # The rows are complete, nothing speaks against them, and arithmetic bears out every amount and quantity.
    proved: bool = False
    # The stretches of text that look like records and gave none, for reading them again.
    left_over: list[tuple[int, int]] = field(default_factory=list)
    rows: int = 0
    filled_cells: int = 0
    # By index: the records that some arithmetic bears out, and those that a problem points to.
    confirmed: set[int] = field(default_factory=set)
    suspect: set[int] = field(default_factory=set)

    @property
    def rank(self) -> tuple[bool, bool, bool, int, int, int]:
        """Of two readings of the same text, the one with the greater rank is the better."""
        trouble = len(self.suspect) + len(self.left_over) + len(self.problems)
        support = self.rows + len(self.confirmed) - 2 * trouble
        sound = self.complete and not self.problems
        return self.rows > 0, sound, self.complete, support, self.filled_cells, len(self.proofs)


def add_reports(reading: Reading, reports: Sequence[Report]) -> None:
    """Puts the reports of a file's parts into its reading, which is proved only if all of them are."""
    reading.notes += [problem for report in reports for problem in report.problems]
    reading.proofs += [proof for report in reports for proof in report.proofs]
    reading.proved = bool(reports) and all(report.proved for report in reports)
