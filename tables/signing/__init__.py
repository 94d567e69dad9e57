"""Signed versions of a table, their comparison, and the hand-over."""
