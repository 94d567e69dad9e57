"""Matches the rows of two tables: payments, order lines, or any columns."""
