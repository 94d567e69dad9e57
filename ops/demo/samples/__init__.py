"""Invented sample documents with their known rows, for the demo, tests and benchmarks."""

from ops.demo.samples.collection import PASSWORD, all_samples, generate_invoice, write_samples
from ops.demo.samples.layouts import LAYOUT_NAMES
from ops.demo.samples.sample import Sample
from ops.demo.samples.statement import bank_statement

__all__ = [
    "LAYOUT_NAMES",
    "PASSWORD",
    "Sample",
    "all_samples",
    "bank_statement",
    "generate_invoice",
    "write_samples",
]
